"""The `scene` program."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from scenecli.cli.exit_status import INTERRUPTED
from scenecli.cli.streams import finish_output, prepare_streams


def main() -> NoReturn:
    # A script's background job starts with SIGINT ignored, and the dashboard could not cancel it.
    _on_interruption(signal.default_int_handler)
    # Listing 100,000 photos makes many tuples and no cycles. At the usual threshold, looking for cycles takes a third
    # of the time.
    gc.set_threshold(100_000)
    prepare_streams()
    try:
        status = _run()
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        _leave_at_once()
    # Searching the loaded libraries for garbage, just to exit, would take a tenth of a quick query's time.
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    from scenecli.cli.app import run_command
    from scenecli.cli.call import Session

    session = Session()
    status = run_command(sys.argv[1:], session)
    # All that was finished is committed, so from here on an interruption has nothing to tidy.
    _on_interruption(_leave_at_once)
    finish_output()
    if status != INTERRUPTED:
        for project in session.projects.values():
            project.close()
    return status


def _on_interruption(handler: Callable[[int, FrameType | None], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _leave_at_once(*_: object) -> NoReturn:
    """An ordinary exit would wait for worker threads, which may be deep in a long compiled call."""
    os._exit(INTERRUPTED)

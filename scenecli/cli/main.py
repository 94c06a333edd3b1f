"""The `scene` program."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

from scenecli.cli.exit_status import INTERRUPTED


def main() -> NoReturn:
    # A script's background job starts with SIGINT ignored, and the dashboard could not cancel it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Listing 100,000 photos makes many tuples and no cycles. At the usual threshold, looking for cycles takes a third
    # of the time.
    gc.set_threshold(100_000)
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            # File names pass through as the bytes that they are.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        from scenecli.cli.app import run_command
        from scenecli.cli.call import Session

        session = Session()
        status = run_command(sys.argv[1:], session)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        os._exit(1)
    if status == INTERRUPTED:
        # An ordinary exit would wait for worker threads, which may be deep in a long compiled call.
        os._exit(status)
    for project in session.projects.values():
        project.close()
    # Searching the loaded libraries for garbage, just to exit, would take a tenth of a quick query's time.
    gc.freeze()
    sys.exit(status)

"""Run one command line. A user's mistake becomes one line and an exit status, never a traceback."""

import functools
from collections.abc import Sequence
from typing import Any

import typer

from scenecli.cli.app import app
from scenecli.cli.call import Session, console
from scenecli.cli.main import INTERRUPTED
from scenecli.errors import SceneError, UsageError, explain
from store.errors import StoreError

FAILED = 1
USAGE = 2


@functools.cache
def root_command() -> Any:
    return typer.main.get_command(app)


def run_command(arguments: Sequence[str], session: Session) -> int:
    try:
        status = root_command().main(arguments, prog_name="scene", standalone_mode=False, obj=session) or 0
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        return _fail(f"{error.format_message()} See `{context.command_path if context else 'scene'} --help`.", USAGE)
    except typer.Abort:
        return _fail("Stopped; nothing was changed.", FAILED)
    except (SceneError, StoreError, OSError, MemoryError) as error:
        return _fail(explain(error), USAGE if isinstance(error, UsageError) else FAILED)
    if status == INTERRUPTED:
        _fail("Interrupted. Finished work is kept, and the same command resumes.", status)
    return status


def _fail(message: str, status: int) -> int:
    from scenecli.views.text import Unbroken, plain

    line = (
        plain(message) if status == INTERRUPTED else plain("Error: ", "bold red") + plain(message, "not bold default")
    )
    console(stderr=True).print(Unbroken(line), crop=False)
    return status

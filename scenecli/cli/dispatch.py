"""Run one command line. A user's mistake becomes one line and an exit status, never a traceback."""

import sys
from collections.abc import Sequence
from typing import Any

import typer

from scenecli.cli.call import Session, console
from scenecli.cli.exit_status import FAILED, INTERRUPTED, USAGE
from scenecli.errors import UsageError, explain
from scenecli.views.faults import EXPECTED


def dispatch(root: Any, arguments: Sequence[str], session: Session) -> int:
    if arguments and arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    try:
        status = root.main(arguments, prog_name="scene", standalone_mode=False, obj=session) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        return FAILED
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        message = error.format_message()
        stop = "" if message.endswith((".", "?", ")")) else "."
        return fail(
            UsageError(f"{message}{stop} See `{context.command_path if context else 'scene'} --help`."), typed=arguments
        )
    except typer.Abort:
        console(stderr=True).print("Nothing was changed.")
        return FAILED
    except EXPECTED as error:
        return fail(error, session.last_store, arguments)
    if status == INTERRUPTED:
        console(stderr=True).print("Interrupted. Finished work is kept, and the same command resumes.")
    return status


def fail(error: BaseException, store: str | None = None, typed: Sequence[str] = ()) -> int:
    """Print the error's line, and give its exit status."""
    from rich.text import Text

    from scenecli.cli.printing import print_view
    from scenecli.views.hints import hint

    print_view(console(stderr=True), Text.assemble(("Error: ", "bold red"), hint(explain(error))), store, typed)
    return USAGE if isinstance(error, UsageError) else FAILED

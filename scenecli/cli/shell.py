"""The interactive shell: the same commands, with the project and its models kept open between them."""

import signal
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import typer

from scenecli import command_line
from scenecli.cli.call import Call, Session, command, console
from scenecli.cli.completion.values import BUILT_IN, usable
from scenecli.cli.dispatch import dispatch, fail
from scenecli.cli.exit_status import SOME_UNREADABLE
from scenecli.cli.streams import piped_lines
from scenecli.cli.whole_imports import whole_imports
from scenecli.errors import SceneError, UsageError, unknown
from scenecli.views.faults import EXPECTED
from scenecli.wording import printable

if TYPE_CHECKING:
    from prompt_toolkit.formatted_text import StyleAndTextTuples

HELP = """\
Type any command without `scene`. Tab completes, and Ctrl-C cancels a command.
  use NAME   make a dataset or a run current; `use` alone returns to the latest
  cd FOLDER  go there, and use the store of the project that it is in
  ls, clear  list a folder, or clear the screen
  exit       leave, as Ctrl-D does"""


@command()
def shell(call: Call) -> None:
    """Type commands with completion, and keep models loaded. Piped input runs as a script."""
    call.session.store = call.store
    raise typer.Exit(run_shell(call.context.find_root().command, call.session))


def run_shell(root: Any, session: Session) -> int:
    """`root` is the `scene` command, which holds all the others."""
    return _interact(root, session) if sys.stdin.isatty() else _run_script(root, piped_lines(), session)


def _run_script(root: Any, lines: Iterable[str], session: Session) -> int:
    """It stops at the first failure, since later lines would act on the wrong run."""
    worst = 0
    for number, line in enumerate(lines, 1):
        if (status := _run_line(root, line, session)) is None:
            break
        if status not in (0, SOME_UNREADABLE):
            console(stderr=True).print(f"The script stopped at line {number}.")
            return status
        worst = worst or status
    return worst


def _interact(root: Any, session: Session) -> int:
    import platformdirs
    from prompt_toolkit import PromptSession
    from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
    from prompt_toolkit.history import FileHistory

    from scenecli.cli.completion.line_completer import LineCompleter

    history = platformdirs.user_state_path("scenecli", ensure_exists=True) / "history"
    history.touch(0o600)
    prompt: PromptSession[str] = PromptSession(
        history=FileHistory(history),
        auto_suggest=AutoSuggestFromHistory(),
        completer=LineCompleter(root, session.project),
        complete_while_typing=False,
    )
    # Elsewhere it acts as Ctrl-C, which here would only cancel the line.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    console().print("Type `help` for the commands, and `exit` to leave.", style="dim")
    while True:
        try:
            # The first prompt imports the store's libraries.
            with whole_imports():
                words = _prompt(session)
            line = prompt.prompt(words)
            with whole_imports():
                if _run_line(root, line, session) is None:
                    return 0
        except KeyboardInterrupt:
            continue
        except EOFError:
            return 0
        # A bug in one command should not cost the loaded models.
        except Exception:
            console(stderr=True).print_exception()


def _prompt(session: Session) -> "StyleAndTextTuples":
    from scenecli.cli.folders import store_title
    from store.errors import StoreError

    project = session.project()
    store = printable(store_title(project.store_path)) if project.exists else "no store"
    try:
        dataset = next((each.dataset for each in project.datasets()), None)
    except (SceneError, StoreError):
        dataset = None
    where = [f" {printable(dataset)}" if dataset else "", f" run {session.run}" if session.run else ""]
    return [("bold", "scene"), ("", f" [{store}]"), ("ansicyan", where[0]), ("ansigreen", where[1]), ("", "> ")]


def _run_line(root: Any, line: str, session: Session) -> int | None:
    """The exit status, or None to leave the shell."""

    if line.lstrip().startswith("#"):
        return 0
    try:
        words = [each for word in command_line.split(line) for each in command_line.expanded(word)]
    except ValueError as error:
        return fail(UsageError(f"{error}: {line.strip()}"))
    match words[1:] if words[:1] == ["scene"] else words:
        case [] | ["shell"]:
            return 0
        case ["exit" | "quit"]:
            return None
        case ["help" | "?", name] if name in BUILT_IN:
            console().print(HELP)
            return 0
        case ["help" | "?", *about]:
            status = dispatch(root, [*about, "--help"], session)
            if not about:
                console().print(HELP)
            return status
        case ["use" | "cd" | "ls" | "clear" as name, *rest]:
            try:
                _built_in(name, rest, session)
            except EXPECTED as error:
                return fail(error, session.store, rest)
            return 0
        case arguments:
            # A --store before the command is for this line alone, as one after it is.
            store = session.store
            try:
                return dispatch(root, arguments, session)
            finally:
                session.store = store


def _built_in(name: str, words: Sequence[str], session: Session) -> None:
    from scenecli.cli.folders import change_folder, list_files

    match name:
        case "use":
            _use(words, session)
        case "cd":
            change_folder(words, session)
        case "ls":
            list_files(words)
        case "clear":
            console().clear()


def _use(words: Sequence[str], session: Session) -> None:
    project = session.project()
    datasets = [each.dataset for each in project.datasets()]
    match words:
        case []:
            session.dataset = session.run = None
        case ["dataset" | "--dataset", name] | [name] if len(words) == 2 or name in datasets:
            if name not in datasets:
                raise unknown("dataset", name, datasets)
            session.dataset, session.run = name, None
        case ["run" | "--run", name] | [name]:
            try:
                run = project.show(name)
            except UsageError:
                # The error for a number or a repeat says why. Any other lists names, which not all suit `use`.
                if name.isdecimal() or name in project.experiment_kinds():
                    raise
                kinds = ["run"] if len(words) == 2 else ["dataset", "run"]
                names = [each for each, _ in usable(kinds, "", session.project)]
                raise unknown(" or ".join(kinds), name, names) from None
            session.dataset, session.run = run.dataset or session.dataset, run.run
        case _:
            raise UsageError("Type `use NAME`, `use dataset NAME` or `use run RUN`.")

"""The table of commands, in the order and the groups that --help shows."""

import functools
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from scenecli.cli import dash, datasets, demo, experiments, inspection, runs, scoring, shell, training
from scenecli.cli.call import Session
from scenecli.cli.checked_command import CheckedCommand, Program
from scenecli.cli.dispatch import dispatch, fail
from scenecli.errors import UsageError

GROUPS = {
    "Start here": [training.train, scoring.evaluate, scoring.classify, runs.runs, datasets.add],
    "Interactive": [dash.dash, shell.shell],
    "Photos and methods": [datasets.datasets, datasets.images, training.methods, training.extract],
    "Results": [runs.show, scoring.mistakes, scoring.compare],
    "Experiments": [experiments.sweep, experiments.repeat, inspection.view, experiments.report, inspection.verify],
    "Check and improve": [inspection.audit, datasets.label, inspection.explain, inspection.similar, inspection.search],
    "Keep house": [
        runs.status,
        datasets.split,
        runs.tag,
        runs.rename,
        runs.export,
        runs.import_,
        runs.rm,
        runs.gc,
        datasets.init,
        demo.demo,
    ],
}

app = typer.Typer(
    name="scene",
    cls=Program,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def scene(
    context: typer.Context,
    store: Annotated[
        str | None, typer.Option("--store", metavar="FILE", help="The store, if not the project's.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    install_completion: Annotated[
        bool, typer.Option("--install-completion", help="Set up Tab in this shell: bash, zsh or fish.")
    ] = False,
    show_completion: Annotated[bool, typer.Option("--show-completion", help="Print the script for Tab.")] = False,
) -> None:
    """Train scene classifiers on labelled photos, see where they fail, and label new photos.

    Begin with `scene train PHOTOS`, where PHOTOS has one folder per class.
    """
    if version:
        from importlib import metadata

        print(f"scene {metadata.version('scenecli')}")
        raise typer.Exit
    if install_completion or show_completion:
        from scenecli.cli.completion.install import current_shell, install, script

        if install_completion:
            print(f"Installed {install(current_shell())}. Open a new terminal to use it.")
        else:
            print(script(current_shell()), end="")
        raise typer.Exit
    session = context.ensure_object(Session)
    if store is not None and context.invoked_subcommand == "demo":
        raise UsageError("The demo keeps a store of its own. Give it --folder, not --store.")
    session.store = session.store if store is None else store
    if context.invoked_subcommand is None:
        if sys.stdin.isatty() and sys.stdout.isatty():
            raise typer.Exit(shell.run_shell(context.command, session))
        print(context.get_help())


for panel, commands in GROUPS.items():
    for each in commands:
        app.command(cls=CheckedCommand, rich_help_panel=panel)(each)


@functools.cache
def root_command() -> Any:
    root: Any = typer.main.get_command(app)
    for each in (root, *root.commands.values()):
        for parameter in each.params:
            if getattr(parameter, "is_flag", False):
                # Typer's help would print <bool>, as if the flag took a value.
                parameter.metavar = ""
    return root


def run_command(arguments: Sequence[str], session: Session) -> int:
    # A flag and not a variable, so that a version which does not know it refuses the line.
    if len(arguments) in (2, 3) and arguments[0] == "--complete":
        from scenecli.cli.completion.reply import print_reply

        print_reply(root_command(), session.project, *arguments[1:])
        return 0
    if "_SCENE_COMPLETE" in os.environ:
        # Typer's own script is asking, and Typer would answer that the shell is not supported.
        return fail(UsageError("Tab needs a newer script. Run `scene --install-completion`, and open a new terminal."))
    return dispatch(root_command(), arguments, session)

"""The shell's `cd` and `ls`, and the name that its prompt gives the store."""

import os
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len

from scenecli.cli.call import Session, console
from scenecli.config.scenes_toml import STORE_NAME
from scenecli.errors import SceneError, UsageError
from scenecli.sources.labels import natural_order
from scenecli.views.text import plain
from scenecli.wording import printable

GAP = 2


def change_folder(words: Sequence[str], session: Session) -> None:
    """Afterwards the store is the one that `scene` would find from there, unless one was named."""
    if len(words) > 1:
        raise UsageError("cd takes one folder. Put quotes around a name that has spaces.")
    folder = words[0] if words else str(Path.home())
    if folder == "-":
        folder = session.previous_folder or os.curdir
    if not os.path.isdir(folder):
        raise SceneError(f"There is no folder {folder}.")
    before = session.project().store_path
    session.move_to(folder)
    if (project := session.project()).store_path != before:
        state = "The store is now" if project.exists else "There is no store here. `train` or `add` will make"
        console().print(plain(f"{state} {project.store_path}", "dim"))


def store_title(store: Path) -> str:
    """A project's own store goes by the name of the project's folder."""
    if not store.match(str(STORE_NAME)):
        return store.name
    project = store.parents[len(Path(STORE_NAME).parts) - 1]
    return project.name or str(project)


def list_files(paths: Sequence[str]) -> None:
    """The named files, and then what each named folder holds, without its hidden files."""
    for path in paths:
        if not os.path.lexists(path):
            raise SceneError(f"There is no file or folder {path}." + " ls takes no flags." * path.startswith("-"))
    _print_names([path for path in paths if not os.path.isdir(path)])
    for folder in filter(os.path.isdir, paths or [os.curdir]):
        if len(paths) > 1:
            console().print(plain(f"{folder}:", "bold"))
        with os.scandir(folder) as entries:
            names = [entry.name + "/" * entry.is_dir() for entry in entries if not entry.name.startswith(".")]
        _print_names(natural_order(names))


def _print_names(names: Sequence[str]) -> None:
    """Down and then across on a terminal, and one a line in a pipe."""
    if not names:
        return
    output, shown = console(), list(map(printable, names))
    width = GAP + max(map(cell_len, shown))
    columns = max(1, output.width // width) if output.is_terminal else 1
    rows = -(-len(shown) // columns)
    lines = ("".join(name + " " * (width - cell_len(name)) for name in shown[row::rows]) for row in range(rows))
    output.out("\n".join(line.rstrip() for line in lines))

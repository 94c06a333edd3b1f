"""A data frame, or paths with labels, as the rows of a list. From then on it is read as any other list is."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from scenecli.errors import SceneError, UsageError, WrongType, unknown
from scenecli.images.formats import named_like_photo
from scenecli.sources.cells import cell_text
from scenecli.sources.entries import quoted
from scenecli.sources.reading import NONE, ONE_HOT, Reading, ReadingFlags

# The end of the name of the folder, beside the store, in which such lists are kept.
FOLDER = "python-tables"
_PROBED_ROWS = 50

# Text, which is empty for a missing value, or several labels.
Cell = str | list[str]


class DataFrame(Protocol):
    """A data frame."""

    @property
    def columns(self) -> Iterable[Any]: ...

    def __getitem__(self, name: Any, /) -> Any: ...


# A data frame, a dict of columns, paths that have their labels beside them, or pairs of a path and a label.
Table = DataFrame | Mapping[str, Sequence[Any]] | Sequence[str | os.PathLike[str] | tuple[str | os.PathLike[str], Any]]


@dataclass(frozen=True)
class GivenTable:
    # Absolute, or empty.
    paths: list[str]
    others: dict[str, list[Cell]]
    # None where there is a column for each class.
    label: str | None
    flags: ReadingFlags

    def lacks_label(self, row: int) -> bool:
        return self.label is not None and self.others[self.label][row] == ""

    def line(self, row: int, path: str) -> str:
        """One row as JSON, with its photo at `path`."""
        cells = {title: column[row] for title, column in self.others.items()}
        texts = {title: cell if isinstance(cell, str) else json.dumps(cell) for title, cell in cells.items()}
        return json.dumps({"path": path, **texts})


def is_given_table(path: str | Path) -> bool:
    return os.path.dirname(path).endswith(f".{FOLDER}")


def table_of(source: Any, labels: Sequence[Any] | None, flags: ReadingFlags) -> GivenTable:
    """`source` is a `Table`."""
    roles = dict(Reading().with_flags(flags).columns)
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        if labels is not None:
            raise UsageError('A table has its labels in a column. Name it with columns={"label": NAME}.')
        given = _columns_of(source)
    else:
        given = _paths_with_labels(source, labels)
        if roles:
            raise UsageError("Paths with labels have no columns. For splits or groups, give a dict of columns.")
        # Each is one name, whatever it looks like, unless the caller says that photos have several.
        roles = {"path": "path", "label" if flags.get("multi_label") else "class": "label"}
    if len({len(column) for column in given.values()}) > 1:
        lengths = ", ".join(f"{len(column):,} of {title}" for title, column in given.items())
        raise UsageError(f"Each photo needs one of each, and there are {lengths}.")
    if not any(map(len, given.values())):
        raise UsageError("There are no photos to train on: the table has no rows.")

    cells = {title: column for title, values in given.items() if (column := _cells(values)) is not None}
    roles = {
        role: name if name in (NONE, ONE_HOT) or role == "ignore" else _titled(name, given, cells)
        for role, name in roles.items()
    }
    paths = _absolute(cells.pop(roles.get("path") or _path_title(cells)))
    cells.pop("path", None)
    role = "class" if "class" in roles else "label"
    label = roles.pop(role, None) or _label_title(cells)
    _refuse_measurements(given.get(label, []))
    own = flags.copy()
    if label in cells and _has_several(cells[label]):
        if flags.get("multi_label") is False:
            raise UsageError("Some photos have several labels, or none. Leave out multi_label=False.")
        role, own["multi_label"] = "label", True
        cells[label] = [[cell] if cell and isinstance(cell, str) else cell for cell in cells[label]]
    elif label in cells:
        cells[label] = [cell[0] if isinstance(cell, list) else cell for cell in cells[label]]
    own["columns"] = roles | {"path": "path", role: label}
    return GivenTable(paths, cells, label if label in cells else None, own)


def _columns_of(frame: Any) -> dict[str, list[Any]]:
    names = list(frame if isinstance(frame, Mapping) else frame.columns)
    try:
        columns = {_title(name): list(frame[name]) for name in names}
    except TypeError:
        raise WrongType("This table gives no columns by name. Collect it as a pandas or polars DataFrame.") from None
    if len(columns) < len(names):
        raise UsageError("Two columns of the table have the same name. Rename one.")
    return columns


def _title(name: object) -> str:
    """To the reader of lists, a bare number is a column's place."""
    return f"column {name}" if str(name).isdecimal() else str(name)


def _paths_with_labels(paths: Any, labels: Sequence[Any] | None) -> dict[str, list[Any]]:
    if labels is None and paths and all(isinstance(each, tuple) for each in paths):
        paths, labels = zip(*paths, strict=True)
    if labels is None:
        raise UsageError("Give the paths their labels, as in train(paths, labels), or name one folder or list.")
    if paths is None or isinstance(paths, str | os.PathLike):
        raise UsageError("labels go with a list of paths, one for each. A folder, list or archive has its own.")
    if isinstance(paths, set) or isinstance(labels, set):
        raise WrongType("A set has no order, so its items cannot be paired. Give paths and labels as lists.")
    return {"path": list(paths), "label": list(labels)}


def _cells(values: Iterable[Any]) -> list[Cell] | None:
    """None for a column of pictures, vectors or the like, which has no place in a list."""
    cells: list[Cell] = []
    for value in map(_plain, values):
        if isinstance(value, list | tuple | set | frozenset):
            items = [_plain(item) for item in value]
            if not all(map(_could_be_label, items)):
                return None
            names = (cell_text(int(item) if isinstance(item, bool) else item) for item in items)
            cells.append(list(filter(None, names)))
        elif isinstance(value, bytes | Mapping) or hasattr(value, "getbands"):
            return None
        else:
            cells.append(cell_text(value))
    return cells


def _plain(value: Any) -> Any:
    """Without the types of NumPy, pandas, polars and torch."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    convert = getattr(value, "tolist", None) or getattr(value, "to_list", None)
    return convert() if convert else value


def _could_be_label(item: object) -> bool:
    if isinstance(item, float):
        return item.is_integer() or not cell_text(item)
    return item is None or isinstance(item, str | int)


def _titled(name: str, given: Mapping[str, object], cells: Mapping[str, object]) -> str:
    if (title := _title(name)) not in given:
        raise unknown("column", name, given)
    if title not in cells:
        raise WrongType(f"'{name}' must hold text, whole numbers or lists of them. To train, photos must be files.")
    return title


def _path_title(cells: Mapping[str, list[Cell]]) -> str:
    from scenecli.sources.sheet import PATH_TITLES, title_key

    found = [
        title
        for title, column in cells.items()
        if any(isinstance(cell, str) and named_like_photo(cell) for cell in _probed(column))
    ]
    titled = [title for title in found or cells if title_key(title) in PATH_TITLES]
    if len(found) > 1:
        found = [title for title in titled or found if _any_file(cells[title])] or titled
    if len(found := found or titled) != 1:
        raise UsageError(
            f"It is not clear which column has the photos' paths, of {quoted(cells)}. "
            'Name it with columns={"path": NAME}. To train, photos must be files.'
        )
    return found[0]


def _label_title(cells: Mapping[str, object]) -> str:
    from scenecli.sources.label_cells import TITLES_OF_SEVERAL
    from scenecli.sources.sheet import HEADERS, title_key

    titles = {title_key(title): title for title in cells}
    known = [titles[key] for key in (*HEADERS["label"], *TITLES_OF_SEVERAL) if key in titles]
    left = [title for key, title in titles.items() if key not in (*HEADERS["split"], *HEADERS["group"])]
    if not known and len(left) != 1:
        raise UsageError(
            f"It is not clear which column has the labels{f', of {quoted(left)}' if left else ''}. Name it with "
            'columns={"label": NAME}, or give "one-hot" as the name if each class has a column.'
        )
    return (known or left)[0]


def _probed(column: list[Cell]) -> list[Cell]:
    return column[:: 1 + len(column) // _PROBED_ROWS]


def _any_file(column: list[Cell]) -> bool:
    return any(isinstance(cell, str) and os.path.isfile(os.path.expanduser(cell)) for cell in column)


def _absolute(column: list[Cell]) -> list[str]:
    if not _any_file(column):
        raise SceneError(
            f"There is no file '{column[0]}', nor any of the other photos. "
            f"Give paths that are absolute, or relative to {os.getcwd()}."
        )
    return [os.path.abspath(os.path.expanduser(str(cell))) if cell else "" for cell in column]


def _refuse_measurements(labels: list[Any]) -> None:
    fractions = {value for value in map(_plain, labels) if isinstance(value, float) and not _could_be_label(value)}
    if 2 * len(fractions) > len(labels):
        raise UsageError(f"Labels such as {min(fractions):g} are measurements, not classes. Put them in ranges first.")


def _has_several(column: list[Cell]) -> bool:
    return any(isinstance(cell, list) and len(cell) != 1 for cell in column)

"""From a list file to rows of cells, with nothing yet known of what the columns mean."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.images.formats import PHOTO_SUFFIXES
from scenecli.sources.cells import unescape_cell
from scenecli.sources.entries import check_list_size, reason

_SEPARATORS = "\t;,|"
# A list has too few accented letters to tell one Latin code page from another, so only the commonest is offered.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
_SUFFIX = f"(?:{'|'.join(map(re.escape, PHOTO_SUFFIXES))})"
_NAMES_PHOTO = re.compile(rf"{_SUFFIX}\b", re.IGNORECASE)
_PATH_THEN_LABEL = re.compile(rf'\s*"?(.*?{_SUFFIX})"?(?:\s+"?(.*?)"?)?\s*', re.IGNORECASE)
_FILES_WORD = re.compile("files", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Table(NamedTuple):
    rows: list[Row]
    notes: list[str]


def read_table(path: Path) -> Table:
    """The rows that are not empty. An `.npz`, or `train_files.txt` with its labels, gets a header as line 0."""
    notes: list[str] = []
    try:
        if path.suffix.lower() == ".npz":
            from scenecli.sources.npz import read_npz

            rows = _headed([Row(line, cells) for line, cells in enumerate(read_npz(path), 1)])
        elif labels := labels_file(path):
            rows = _headed(_paired(path, labels, notes))
        else:
            rows = _parse(path, text_lines(path, notes))
    except OSError as error:
        raise SceneError(f"Cannot read {error.filename or path}: {reason(error)}. Check the file.") from error
    rows = [Row(line, [unescape_cell(cell.strip()) for cell in cells]) for line, cells in rows]
    return Table([row for row in rows if any(row.cells)], notes)


def labels_file(path: Path) -> Path | None:
    """The `train_labels.txt` that goes with a `train_files.txt`."""
    if path.suffix.lower() != ".txt" or not _FILES_WORD.search(path.name):
        return None
    wanted = _FILES_WORD.sub("labels", path.name).lower()
    return next((sibling for sibling in path.parent.iterdir() if sibling.name.lower() == wanted), None)


def _headed(rows: list[Row]) -> list[Row]:
    return [Row(0, ["path", "label"][: len(rows[0].cells)]), *rows] if rows else []


def _paired(files: Path, labels: Path, notes: list[str]) -> list[Row]:
    paths, classes = (
        [(number, line) for number, line in enumerate(text_lines(path, notes), 1) if line.strip()]
        for path in (files, labels)
    )
    if len(paths) != len(classes):
        raise SceneError(f"{files} has {len(paths)} lines but {labels.name} has {len(classes)}. Give one label a file.")
    return [Row(number, [path, label]) for (number, path), (_, label) in zip(paths, classes, strict=True)]


def text_lines(path: Path, notes: list[str]) -> list[str]:
    from charset_normalizer import from_bytes

    check_list_size(path, size=path.stat().st_size)
    data = path.read_bytes()
    check_list_size(path, rows=max(data.count(b"\n"), data.count(b"\r")))
    # Paths and labels are not prose, so no text is turned down for looking like a jumble.
    text = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if text is None:
        raise SceneError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
    if not text.encoding.startswith(("ascii", "utf")):
        notes.append(f"Read {path.name} as {text.encoding}. If names look wrong, save it as UTF-8.")
    return io.StringIO(str(text).replace("\0", ""), newline=None).readlines()


def _parse(path: Path, lines: list[str]) -> list[Row]:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        separator = sniffer.sniff(_plain_line(lines), _SEPARATORS).delimiter
    except csv.Error:
        return [Row(number, _path_and_label(line)) for number, line in enumerate(lines, 1)]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            rows.append(Row(start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise SceneError(f"{path}, line {start}: {error}. Look for a quote that is not closed.") from error
    return rows


def _plain_line(lines: list[str]) -> str:
    """One ordinary row for the sniffer, which titles, rows of uneven length and free text would mislead."""
    rows = [line for line in lines[:200] if _NAMES_PHOTO.search(line)] or [line for line in lines[:200] if line.strip()]
    rows.sort(key=lambda line: sum(separator in line for separator in _SEPARATORS))
    return rows[len(rows) // 4][:2000] if rows else ""


def _path_and_label(line: str) -> list[str]:
    """A `path label` line. Both may hold spaces, so it is cut where the photo's suffix ends."""
    match = _PATH_THEN_LABEL.fullmatch(line.strip()) if _NAMES_PHOTO.search(line) else None
    return list(match.groups("")) if match else line.split()

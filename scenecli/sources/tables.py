"""From a list file to rows of cells, with nothing yet known of what the columns mean."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scenecli.charsets import likeliest_text
from scenecli.errors import SceneError
from scenecli.images.formats import PHOTO_SUFFIXES, named_like_photo
from scenecli.sources.cells import cell_text, unescape_cell
from scenecli.sources.entries import check_list_size, reason

LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".xlsx", ".npz", ".mat")

_SEPARATORS = "\t;,|"
# A list has too few accented letters to tell one Latin code page from another, so only the commonest is offered.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "utf_16_le", "utf_16_be"]
_SUFFIX = f"(?:{'|'.join(map(re.escape, PHOTO_SUFFIXES))})"
_NAMES_PHOTO = re.compile(rf"{_SUFFIX}\b", re.IGNORECASE)
_AFTER_PHOTO = re.compile(rf'{_SUFFIX}"? *([{_SEPARATORS}])', re.IGNORECASE)
_PATH_THEN_LABEL = re.compile(rf'\s*"?(.*?{_SUFFIX})"?(?:\s+"?(.*?)"?)?\s*', re.IGNORECASE)
_FILES_WORD = re.compile("files", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FLAGS = re.compile(r"(-1|0|1)(\s+(-1|0|1)){2,}\s*")

_Decode = Callable[[Path, bytes], str]


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    # Those that are not empty.
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    # Of a text that is not Unicode: its rows with the odd bytes kept as they are, as in the names of files.
    undecoded: list[Row] | None = None
    # Why there are no `rows`, if only `undecoded` could be read.
    fault: str | None = None


class _UnknownEncoding(SceneError):
    pass


def read_table(path: Path) -> Table:
    """An `.npz` or `.mat`, JSON Lines, or `train_files.txt` with its labels, gets a header as line 0."""
    suffix = path.suffix.lower()
    try:
        check_list_size(path, size=path.stat().st_size)
        if suffix == ".npz":
            from scenecli.sources.npz import read_npz

            return Table(_tidy(map(Row, itertools.count(), read_npz(path))))
        if suffix == ".mat":
            from scenecli.sources.matlab import read_mat

            return Table(_tidy(map(Row, itertools.count(), read_mat(path))))
        if suffix == ".xlsx":
            from scenecli.sources.workbook import read_workbook

            return Table(_tidy(map(Row, itertools.count(1), read_workbook(path))))
        return _text_table(path)
    except OSError as error:
        raise SceneError(f"Cannot read {error.filename or path}: {reason(error)}. Check the file.") from error


def _text_table(path: Path) -> Table:
    notes: list[str] = []
    try:
        rows, fault = _text_rows(path, partial(_decoded, notes=notes)), None
    except _UnknownEncoding as error:
        rows, fault = [], str(error)
    undecoded = _text_rows(path, lambda _, data: data.decode(errors="surrogateescape")) if notes or fault else None
    return Table(rows, notes, undecoded, fault)


def _text_rows(path: Path, decode: _Decode) -> list[Row]:
    lines = _lines(path, decode)
    if path.suffix.lower() == ".jsonl":
        return _tidy(_records(path, lines))
    if labels := labels_file(path):
        return _tidy(_paired(path, lines, labels, _lines(labels, decode)))
    return _tidy(_parse(path, lines))


def _tidy(rows: Iterable[Row]) -> list[Row]:
    rows = (Row(line, [unescape_cell(cell.strip()) for cell in cells]) for line, cells in rows)
    return [row for row in rows if any(row.cells)]


def labels_file(path: Path) -> Path | None:
    """The `train_labels.txt` that goes with a `train_files.txt`."""
    if path.suffix.lower() != ".txt" or not _FILES_WORD.search(path.name):
        return None
    wanted = _FILES_WORD.sub("labels", path.name).lower()
    return next((sibling for sibling in path.parent.iterdir() if sibling.name.lower() == wanted), None)


def _paired(files: Path, file_lines: list[str], labels: Path, label_lines: list[str]) -> list[Row]:
    paths, classes = (
        [(number, line) for number, line in enumerate(lines, 1) if line.strip()] for lines in (file_lines, label_lines)
    )
    if len(paths) != len(classes):
        raise SceneError(f"{files} has {len(paths)} lines but {labels.name} has {len(classes)}. Give one label a file.")
    rows = [Row(number, [path, label]) for (number, path), (_, label) in zip(paths, classes, strict=True)]
    return [Row(0, ["path", "label"]), *rows]


def _records(path: Path, lines: list[str]) -> list[Row]:
    """JSON Lines, with a column for each key."""
    records = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records[number] = dict(_fields(json.loads(line)))
        except (ValueError, AttributeError, RecursionError) as error:
            raise SceneError(f"{path}, line {number}: this is not a JSON object. Give one on each line.") from error
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    check_list_size(path, size=len(keys) * len(records))
    return [Row(0, keys), *(Row(number, [record.get(key, "") for key in keys]) for number, record in records.items())]


def _fields(record: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The keys of an object inside another are joined to its own, as in `annotation.name`."""
    for key, value in record.items():
        inner = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(inner, dict):
            yield from _fields(inner, f"{prefix}{key}.")
        else:
            yield prefix + key, cell_text(value)


def text_lines(path: Path, notes: list[str]) -> list[str]:
    return _lines(path, partial(_decoded, notes=notes))


def _lines(path: Path, decode: _Decode) -> list[str]:
    check_list_size(path, size=path.stat().st_size)
    data = path.read_bytes()
    check_list_size(path, rows=max(data.count(b"\n"), data.count(b"\r")))
    return io.StringIO(decode(path, data).replace("\0", ""), newline="").readlines()


def _decoded(path: Path, data: bytes, notes: list[str]) -> str:
    text = likeliest_text(data, _ENCODINGS)
    if text is None:
        raise _UnknownEncoding(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
    if not text.encoding.startswith(("ascii", "utf")):
        notes.append(f"Read {path.name} as {text.encoding}. If names look wrong, save it as UTF-8.")
    return str(text)


def _parse(path: Path, lines: list[str]) -> list[Row]:
    if separator := _separator(_plain_line(lines)):
        return _separated(path, lines, separator)
    rows = [Row(number, _path_and_label(line)) for number, line in enumerate(lines, 1)]
    data = [row for row in rows if not is_comment(row.cell(0)) or named_like_photo(row.cell(0))]
    return _with_flag_columns(rows) or _with_number_columns(data)


def _separator(line: str) -> str | None:
    # In `1.jpg,forest;river` it is the one that ends the photo's name.
    if after := _AFTER_PHOTO.search(line):
        return after[1]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(line, _SEPARATORS).delimiter
    except csv.Error:
        return None


def _separated(path: Path, lines: list[str], separator: str) -> list[Row]:
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, rows, done = parse(lines), [], 0
    try:
        for cells in reader:
            if reader.line_num > done + 1:
                # A stray quote is harmless within a line. Over several, it would swallow the rows below it.
                list(parse(lines[done : reader.line_num], strict=True))
            rows.append(Row(done + 1, cells))
            done = reader.line_num
    except csv.Error as error:
        raise SceneError(f"{path}, line {done + 1}: {error}. Look for a quote that is not closed.") from error
    return rows


def is_comment(text: str) -> bool:
    """`#1 kitchen` is a name."""
    return text.startswith("#") and not text[1:2].isdecimal()


def _plain_line(lines: list[str]) -> str:
    """One ordinary row for the sniffer, which titles, rows of uneven length and free text would mislead."""
    rows = [line for line in lines[:200] if _NAMES_PHOTO.search(line)] or [line for line in lines[:200] if line.strip()]
    rows.sort(key=lambda line: sum(separator in line for separator in _SEPARATORS))
    return rows[len(rows) // 4][:2000] if rows else ""


def _path_and_label(line: str) -> list[str]:
    """A `path label` line. Both may hold spaces, so it is cut where the photo's suffix ends."""
    match = _PATH_THEN_LABEL.fullmatch(line.strip()) if _NAMES_PHOTO.search(line) else None
    return list(match.groups("")) if match else line.split(maxsplit=1)


def _with_flag_columns(rows: list[Row]) -> list[Row] | None:
    """Lines of a path and three or more flags, under a line that names the flags, and perhaps the paths."""
    rows = [row for row in rows if row.cells]
    is_data = [bool(_FLAGS.fullmatch(row.cell(1))) for row in rows]
    start = is_data.index(True) if any(is_data) else 0
    if not start or not all(is_data[start:]):
        return None
    body = [Row(row.line, [row.cell(0), *row.cell(1).split()]) for row in rows[start:]]
    titles = " ".join(rows[start - 1].cells).lstrip("#").split()
    titles = ["path", *titles] if len(titles) == len(body[0].cells) - 1 else titles
    return [Row(rows[start - 1].line, titles), *body] if {len(row.cells) for row in body} == {len(titles)} else None


def _with_number_columns(rows: list[Row]) -> list[Row]:
    """What follows the paths is one label, spaces and all, unless it is the same count of numbers on every line."""
    tails = [row.cell(1).split() for row in rows if row.cell(1)]
    if len(set(map(len, tails))) == 1 and all(_NUMBER.fullmatch(word) for tail in tails for word in tail):
        return [Row(row.line, [row.cell(0), *row.cell(1).split()]) for row in rows]
    return rows

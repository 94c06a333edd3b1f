"""A file that gives numbered classes their names."""

import re
from collections.abc import Collection, Sequence

from scenecli.errors import SceneError
from scenecli.sources.contents import Contents
from scenecli.sources.labels import as_number, words_of
from scenecli.sources.tables import Row, text_lines

_LARGEST_FILE = 5_000_000
_INITIAL = re.compile(r"^/?[^\W\d]/|^/")
_NUMBERED_LINES = (r"(?P<number>\d{1,9}):? (?P<name>.*\D.*)", r"(?P<name>.*\D.*) (?P<number>\d{1,9})")
_TITLE_WORDS = frozenset(
    {"name", "names", "class", "classes", "classname", "label", "labels", "category", "categories"}
    | {"id", "index", "idx", "number", "code"}
)
_COUNTS = frozenset({"count", "total", "images", "photos", "samples"})

# By number, spelled as a plain integer.
Names = dict[str, str]


def names_in_file(contents: Contents, file: str, used: Collection[str], first: int | None = None) -> Names:
    """Rows of a number and a name in either order, or a name on each line. Empty if the file is neither.

    Lines are counted from 0 or from 1. The numbers that are `used` must show which, unless the `first` is known.
    """
    try:
        if not (path := contents.root / file).is_file() or path.stat().st_size > _LARGEST_FILE:
            return {}
        rows = contents.table(file).rows
        has_header = bool(rows) and _is_header(rows[0])
        if path.suffix.lower() == ".txt" and not has_header:
            written = text_lines(path, notes=[])
            rows = [_with_its_commas(row, written) for row in rows]
    except SceneError:
        return {}
    lines = _under_header(rows[0], rows[1:]) if has_header else [" ".join(row.cells).strip() for row in rows]
    for pattern in _NUMBERED_LINES:
        numbered = [found for line in lines if len(line) < 500 and (found := re.fullmatch(pattern, line))]
        # One line may be a header in other words.
        if len(numbered) >= max(2, len(lines) - 1):
            names = {str(int(found["number"])): _INITIAL.sub("", found["name"]) for found in numbered}
            return names if len(set(names.values())) == len(numbered) else {}
    # Such a header would be taken for class 0, and give every class its neighbour's name.
    may_have_header = first is None and not has_header and path.suffix.lower() != ".txt"
    if may_have_header and str(len(lines) - 1) not in used:
        return {}
    return _by_line(lines, used, first)


def _with_its_commas(row: Row, written: Sequence[str]) -> Row:
    """`tench, Tinca tinca` is one name, though it reads as two cells."""
    is_one_name = sum(map(bool, row.cells)) > 1 and not any(map(str.isdecimal, row.cells))
    return Row(row.line, [" ".join(written[row.line - 1].split())]) if is_one_name else row


def _is_header(row: Row) -> bool:
    return row.line == 0 or (any(map(_is_title, row.cells)) and not any(map(str.isdecimal, row.cells)))


def _is_title(cell: str) -> bool:
    return bool(words := words_of(cell)) and _TITLE_WORDS.issuperset(words) and not any(map(str.isdecimal, cell))


def _under_header(header: Row, rows: Sequence[Row]) -> list[str]:
    """Each row's number, if it has one, and its name. Other columns hold counts, colours and the like."""
    columns = range(len(header.cells))
    numbers = [column for column in columns if all(row.cell(column).isdecimal() for row in rows)]
    words = [column for column in columns if column not in numbers]
    name = next((column for column in words if "name" in words_of(header.cells[column])), next(iter(words), None))
    numbers = [column for column in numbers if _COUNTS.isdisjoint(words_of(header.cells[column]))]
    number = next((column for column in numbers if _is_title(header.cells[column])), next(iter(numbers), None))
    return [f"{row.cell(number)} {row.cell(name)}".strip() for row in rows]


def _by_line(lines: Sequence[str], used: Collection[str], first: int | None) -> Names:
    starts = [start for start, telling in ((0, "0"), (1, str(len(lines)))) if telling in used]
    if len(starts) != 1 and first is not None:
        starts = [first]
    if len(starts) != 1 or len(set(lines)) < len(lines) or any(as_number(line) is not None for line in lines):
        return {}
    return {str(number): _INITIAL.sub("", line) for number, line in enumerate(lines, starts[0])}

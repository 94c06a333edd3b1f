"""Which column could be the label, where no header says so."""

import re

from scenecli.sources.label_cells import TITLES_OF_SEVERAL, names_in_cell, separator_of
from scenecli.sources.labels import class_key
from scenecli.sources.sheet import Sheet, title_key

# With fewer rows than this, a column's values say too little about what it is.
_TELLING_ROWS = 8
_NAME_AND_BOX = re.compile(r"[^\d\s]\S{0,40}( [\d.]+){4}$|^$")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_MEASUREMENTS = frozenset({"width", "height", "size", "bytes", "date", "time", "url", "license", "licence"})


def label_candidates(sheet: Sheet, columns: list[int], classes: frozenset[str]) -> list[int]:
    """Of the columns that are left over, those with the best claim. `classes` are the keys of the class folders."""
    if (column := _naming_own_folder(sheet, columns)) is not None:
        return [column]
    if named := [n for n in columns if classes.issuperset(map(class_key, filter(None, set(sheet.values(n)))))]:
        return named
    columns = [column for column in columns if not all(map(_NAME_AND_BOX.search, sheet.values(column)))]
    if len(sheet.photos) < _TELLING_ROWS:
        return [column for column in columns if not _numbers_rows(sheet, column)] or columns
    if len(columns) > 1:
        columns = [column for column in columns if len(set(sheet.values(column))) > 1]
    return [column for column in columns if _repeats(sheet, column)]


def _naming_own_folder(sheet: Sheet, columns: list[int]) -> int | None:
    """The column whose cell is, in nearly every row, a folder in that row's path."""
    if not columns:
        return None
    folders = [set(re.split(r"[/\\]", class_key(path))[:-1]) for path in sheet.values(sheet.path)]
    fitting = {
        n: sum(class_key(cell) in names for cell, names in zip(sheet.values(n), folders, strict=True)) for n in columns
    }
    best = max(columns, key=lambda column: fitting[column])
    if fitting[best] < 0.9 * len(folders):
        return None
    # A folder on the server that wrote the list, as in `upload/1/7.jpg`, may equal a cell by chance.
    row = sheet.photos[0]
    found = sheet.locator.find(row.cell(sheet.path))
    is_only_in_list = found and class_key(row.cell(best)) not in class_key(found.path).split("/")[:-1]
    return None if is_only_in_list and row.cell(best).isdecimal() else best


def _numbers_rows(sheet: Sheet, column: int) -> bool:
    return len(set(filter(str.isdecimal, sheet.values(column)))) == len(sheet.photos)


def _repeats(sheet: Sheet, column: int) -> bool:
    """As labels do, and ids, captions and measurements do not."""
    values = list(filter(None, sheet.values(column)))
    title = title_key(sheet.title_of(column))
    if title in TITLES_OF_SEVERAL:
        separator = separator_of(set(values), spaces_divide=True)
        values = [name for value in values for name in names_in_cell(value, separator)]
    distinct = set(values)
    fractions = sum(bool(re.fullmatch(r"-?\d*\.\d*[1-9]\d*", value)) for value in distinct)
    measured = title in _MEASUREMENTS or 2 * fractions > len(distinct) or all(map(_MOMENT.match, distinct))
    return not measured and (len(distinct) <= 0.8 * len(values) or len(values) < _TELLING_ROWS)

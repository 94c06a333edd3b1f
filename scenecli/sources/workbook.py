"""The rows of an `.xlsx` list."""

import warnings
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.sources.cells import cell_text
from scenecli.sources.entries import check_list_size, quoted

# A broken XML part raises a kind of SyntaxError.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, ValueError, LookupError, TypeError)
# What a cell counts for against the size limit, even an empty one that the file does not spell out.
_CELL_BYTES = 8


def read_workbook(path: Path) -> list[list[str]]:
    """Of the sheet that names photos, or else of the first. A formula gives the value that was last saved."""
    try:
        with zipfile.ZipFile(path) as zipped:
            check_list_size(path, size=sum(member.file_size for member in zipped.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets = {sheet.title: _rows(path, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except _DAMAGE as error:
        raise SceneError(f"{path} is not a usable workbook ({error}). Save it again, or as CSV.") from error
    lists = [title for title, rows in sheets.items() if any(named_like_photo(cell) for row in rows for cell in row)]
    if len(lists) > 1:
        raise SceneError(f"{path} names photos on several sheets: {quoted(lists)}. Save each as a file of its own.")
    return sheets[lists[0]] if lists else next(iter(sheets.values()), [])


def _rows(path: Path, sheet: Any) -> list[list[str]]:
    # Some programs write a wrong size, by which rows would be cut off.
    sheet.reset_dimensions()
    rows: list[list[str]] = []
    cells = 0
    for row in sheet.iter_rows():
        cells += len(row)
        check_list_size(path, size=cells * _CELL_BYTES, rows=len(rows))
        rows.append(list(map(_shown, row)))
    return rows


def _shown(cell: Any) -> str:
    """The id 1 in the format `0000` is 0001."""
    text = cell_text(cell.value)
    padded = text.isdecimal() and cell.data_type == "n" and set(cell.number_format) == {"0"}
    return text.zfill(len(cell.number_format)) if padded else text

"""CSV cells that stay text in a spreadsheet, and come back as they were."""

import json
import math
import re

# A cell that already looks escaped gets one more apostrophe, so that the escape can always be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    """The inverse of `escape_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def cell_text(value: object) -> str:
    """A value from JSON, a workbook or an array, as a CSV would hold it. Several values are a JSON list."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, list | dict):
        items = list(map(cell_text, value.values() if isinstance(value, dict) else value))
        return items[0] if len(items) == 1 and ";" not in items[0] else json.dumps(items, ensure_ascii=False)
    return "" if value is None else str(value)

"""Extracted descriptors in the terminal."""

from typing import Any

from rich.console import RenderableType

from scenecli.documents.captions import extraction
from scenecli.results.training import Extracted
from scenecli.views.text import facts, path_text
from scenecli.wording import counted, duration


def extracted_view(result: Extracted) -> RenderableType:
    work = extraction(result.computed, result.cached)
    rows: list[tuple[str, Any]] = [("Dataset", result.dataset), ("Method", result.method), ("Descriptors", work)]
    rows.append(("Time", duration(result.seconds)))
    rows += [("Skipped", counted(len(result.skipped), "file"))] if result.skipped else []
    return facts(rows + ([("Written to", path_text(result.out))] if result.out else []))

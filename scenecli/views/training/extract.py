"""Extracted descriptors in the terminal."""

from rich.console import RenderableType

from scenecli.documents.captions import extraction
from scenecli.results.training import Extracted
from scenecli.views.text import facts
from scenecli.wording import counted, duration, short_path


def extracted_view(result: Extracted) -> RenderableType:
    work = extraction(result.computed, result.cached)
    rows = [("Dataset", result.dataset), ("Method", result.method), ("Descriptors", work)]
    rows.append(("Time", duration(result.seconds)))
    rows += [("Skipped", counted(len(result.skipped), "file"))] if result.skipped else []
    return facts(rows + ([("Written to", short_path(result.out))] if result.out else []))

"""An exported model in the terminal."""

from rich.console import RenderableType
from rich.filesize import decimal

from scenecli.results.runs import Exported
from scenecli.views.text import plain
from scenecli.wording import short_path, some


def exported_view(exported: Exported) -> RenderableType:
    files = some([short_path(file) for file in exported.files], 12)
    return plain(f"Run {exported.run} is written to {files} ({decimal(exported.bytes)}).")

"""An exported model in the terminal."""

from rich.console import Group, RenderableType
from rich.filesize import decimal

from scenecli.results.runs import Agreement, Exported
from scenecli.views.text import prose, sentence
from scenecli.wording import counted, short_path, some


def exported_view(exported: Exported) -> RenderableType:
    files = some([short_path(file) for file in exported.files], 12)
    written = sentence(f"Run {exported.run} is written to", files, f"({decimal(exported.bytes)}).")
    return Group(written, prose(_agreement(exported.agreement))) if exported.agreement else written


def _agreement(agreement: Agreement) -> str:
    photos = counted(agreement.images, "held-out photo" if agreement.held_out else "drawn scene")
    return (
        f"{'' if agreement.held_out else 'No held-out photos are at hand. '}"
        f"Of {photos}, the file gives the model's label for {agreement.same_label}, and agrees on whether to accept it "
        f"for {agreement.same_accepted}. Probabilities differ by {agreement.probability_gap:.3f} on average."
    )

"""Why a run gave its answer: the photo with the regions that speak for it, beside the same in words."""

from pathlib import Path
from tempfile import TemporaryDirectory

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from scenecli.results.inspection import Explanation
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.widgets.photo import Photo, Tile

SIDE = 1024


class Evidence(Horizontal):
    app: ProjectApp

    def compose(self) -> ComposeResult:
        self.photo, self.facts = Photo(), Static()
        panel = VerticalScroll(self.facts, classes="panel", can_focus=False)
        panel.border_title = "Why"
        yield self.photo
        yield panel

    def on_mount(self) -> None:
        # A `Photo` draws files.
        self._folder = TemporaryDirectory(prefix="scene-", ignore_cleanup_errors=True)

    def on_unmount(self) -> None:
        self._folder.cleanup()

    def show(self, explanation: Explanation) -> None:
        file = Path(self._folder.name, f"run {explanation.run}.png")

        def draw() -> None:
            from scenecli.documents.explanation_picture import heat_overlay, photo_at

            photo = photo_at(explanation.path or "", SIDE, explanation)
            heat_overlay(photo, explanation, outline=1 + photo.width // 100).save(file, compress_level=1)

        def drawn(_: None) -> None:
            from scenecli.views.inspection.explain import explanation_facts

            self.facts.update(explanation_facts(explanation, with_path=False))
            self.photo.show(Tile(str(file), None, "", f"Orange speaks for {explanation.explained}"))
            self.photo.border_subtitle = ""

        self.app.read(self, draw, drawn)

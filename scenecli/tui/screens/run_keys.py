"""The keys that act on one run, wherever it shows: tag, export, report, and the plot of its sweep or repeat."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.console import Group, RenderableType
from textual.binding import Binding, BindingType

from scenecli.errors import UsageError
from scenecli.results.experiments import Reported
from scenecli.results.runs import Agreement, Exported, RunSummary
from scenecli.tui.screens.command_dialog import CommandDialog
from scenecli.tui.screens.dialogs import Choice, Picker, Prompt
from scenecli.tui.screens.page import Page
from scenecli.views.experiments.report import reported_view
from scenecli.views.runs.export import exported_view
from scenecli.views.text import plain


class Exporting(CommandDialog):
    def __init__(self, run: int, suffix: str) -> None:
        super().__init__(f"Export run {run}", f"run {run}", f"run-{run}{suffix}", "The file to write")
        self.run = run

    def arguments(self, text: str) -> list[str]:
        return ["export", "--json", "--", str(self.run), text]

    def view(self, result: dict[str, Any], notes: list[str]) -> RenderableType:
        exported = replace(Exported(**result), agreement=result["agreement"] and Agreement(**result["agreement"]))
        return Group(*map(plain, notes), exported_view(exported))


class Reporting(CommandDialog):
    def __init__(self, subject: str, names: list[str]) -> None:
        """`names` are of runs, sweeps or repeats."""
        file = f"report-{'-'.join(names)}.html" if all(map(str.isdecimal, names)) else "report.html"
        super().__init__(f"Report on {subject}", subject, file, "The page to write")
        self.names = names

    def arguments(self, text: str) -> list[str]:
        return ["report", "--json", f"--out={text}", "--", *self.names]

    def view(self, result: dict[str, Any], notes: list[str]) -> RenderableType:
        return Group(*map(plain, notes), reported_view(Reported(**result)))


class RunKeys(Page):
    """A screen that shows a run, or has one under its cursor."""

    # For each screen to bind after its own keys, which come first at its foot.
    KEYS: ClassVar[list[BindingType]] = [
        Binding("p", "plot", "plot", tooltip="the curve of its sweep or repeat"),
        Binding("number_sign", "tag", "tag", tooltip="give it a tag, or take one off"),
        Binding("X", "export", "export", tooltip="export it as a model file or ONNX"),
        Binding("R", "report", "report", tooltip="write an HTML report"),
    ]

    @property
    def chosen_run(self) -> RunSummary | None:
        raise NotImplementedError

    def _run(self) -> RunSummary:
        if (run := self.chosen_run) is None:
            raise UsageError("No run is chosen.")
        return run

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("plot", "tag", "export", "report"):
            return True
        return (run := self.chosen_run) is not None and (action != "plot" or run.experiment is not None)

    def action_plot(self) -> None:
        if (name := self._run().experiment) is not None:
            self.app.open_experiment(name)

    def action_tag(self) -> None:
        run, project = self._run(), self.app.project
        about = "A name such as prod, which commands take for the run. A tag that another run has moves here."
        prompt = partial(Prompt, f"Tag run {run.run}", "", about, partial(project.tag, run.run))

        def chosen(tag: str) -> None:
            if tag:
                self.app.write(partial(project.untag, tag), lambda _: self.notify(f"Took {tag} off run {run.run}."))
            else:
                self.app.ask(prompt(), lambda new: self.notify(f"{new} now stands for run {run.run}."))

        if run.tags:
            choices = [Choice("", "Add a tag…"), *(Choice(tag, f"Take off {tag}") for tag in run.tags)]
            self.app.ask(Picker(f"Tags of run {run.run}", choices), chosen)
        else:
            chosen("")

    def action_export(self) -> None:
        run = self._run().run
        kinds = [
            Choice(".scene", "Model file", "for classify's --model, and for Python"),
            Choice(".onnx", "ONNX", "for any ONNX runtime"),
        ]
        self.app.ask(Picker(f"Export run {run} as", kinds), lambda suffix: self.app.push_screen(Exporting(run, suffix)))

    def action_report(self) -> None:
        run = self._run().run
        self.app.push_screen(Reporting(f"run {run}", [str(run)]))

"""A form for `scene train`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from scenecli import command_line
from scenecli.config import methods
from scenecli.config.finetuning import FINETUNE
from scenecli.config.settings import format_value
from scenecli.documents.captions import brief
from scenecli.errors import SceneError
from scenecli.tui.form import Entry, Form
from scenecli.tui.launch import Launch
from scenecli.tui.screens.adding import add_photos
from scenecli.tui.screens.dialogs import Choice, Picker, Prompt
from scenecli.tui.screens.job_list import JobList
from scenecli.tui.screens.page import Page
from scenecli.tui.widgets.curves import Curves
from scenecli.tui.widgets.listing import Column, Listing
from scenecli.views.hints import command_for_store
from scenecli.views.text import plain
from scenecli.wording import counted, score

NEW_PHOTOS = "Add photos…"
JOIN = "Join…"
NOTE_SECONDS = 8


class Row(NamedTuple):
    name: str
    value: str
    shown: Text
    help: str
    # None where any text may be typed.
    choices: list[Choice[str]] | None
    answer: Callable[[str], object]
    # Refuses a bad value while its editor is still open.
    check: Callable[[str], object] | None = None


class Train(Page):
    HELP = """Enter edits a line, and the left and right arrows step through its choices. Values that differ from the
        default are in colour. Training runs as the command shown, in a process of its own that outlives the
        dashboard. If you are still here when it ends, the run opens."""
    AUTO_FOCUS = "#form"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "train", "train"),
        Binding("a", "add", "add photos"),
        Binding("backspace,delete", "reset", "default", key_display="⌫", tooltip="back to the default"),
        Binding("x", "app.cancel_job", "cancel job"),
        Binding("y", "copy", "copy", tooltip="copy the command"),
    ]

    class Lines(Listing[Row]):
        BINDINGS: ClassVar[list[BindingType]] = [
            Binding("enter", "choose", "edit"),
            Binding("left,h", "screen.step(-1)", "previous choice", show=False),
            Binding("right,l,space", "screen.step(1)", "next choice", show=False),
        ]

    def body(self) -> ComposeResult:
        columns: list[Column[Row]] = [
            Column("", lambda row: row.name),
            Column("", lambda row: row.shown),
            Column("", lambda row: plain(row.help, "dim"), 1),
        ]
        self.lines = self.Lines(columns, id="form", title="Train", empty="Mend scenes.toml, and come back.")
        self.about = Static(id="about")
        self.command = Static(id="command", classes="panel")
        self.command.border_title = "Command"
        self.curves, self.jobs = Curves(), JobList()
        self.form: Form | None = None
        self._entries: list[Entry] = []
        yield from (self.lines, self.about, self.command, self.curves, self.jobs)

    def on_screen_resume(self) -> None:
        if self.form is None:
            self.change(lambda form: form)

    def sync(self) -> None:
        self.jobs.show(self.app.jobs, brief=True)
        self.curves.follow(self.app.snapshot)
        if self.form is not None and self.form.dataset != self.app.dataset:
            self._take(self.form)
        if self.form is not None and self.changed("form", self.form, self._entries, self.app.snapshot.datasets):
            self.lines.fill([*self._main_rows(self.form), *(self._row(self.form, each) for each in self._entries)])
            self.explain()
            try:
                self.command.update(plain(command_for_store(self._command(self.form), self.app.named_store)))
            except SceneError as error:
                self.command.update(plain(error, "yellow"))

    def change(self, edit: Callable[[Form], Form]) -> None:
        with self.app.reporting():
            self._take(edit(self.form or Form.begin(self.app.project)))
        self.sync()

    def _take(self, form: Form) -> None:
        form = form.on(self.app.dataset)
        self.form, self._entries = form, form.entries()

    def _main_rows(self, form: Form) -> list[Row]:
        dataset = self.app.dataset
        known = [
            Choice(each.dataset, each.dataset, counted(each.images, "photo")) for each in self.app.snapshot.datasets
        ]
        if dataset is None:
            photos, about = "", "Press a to add a folder of class folders, a list or a zip"
        else:
            photos = dataset.dataset
            about = f"{counted(dataset.images, 'photo')} in {counted(len(dataset.classes), 'class')}"
            if dataset.multi_label:
                about = f"{counted(dataset.images, 'photo')} with {counted(len(dataset.classes), 'label')}"
        kinds = [Choice(name, name, methods.summary_of(name)) for name in methods.OFFERED]
        judges = [Choice(name, name, summary) for name, (_, summary) in methods.CLASSIFIERS.items()]
        rows = [
            ("Photos", photos, about, [*known, Choice("", NEW_PHOTOS, "A folder, a list or a zip")], self._use_photos),
            ("Method", form.method, methods.summary_of(form.method), [*kinds, Choice("", JOIN)], self._use_method),
            ("Classifier", form.classifier, methods.CLASSIFIERS[form.classifier][1], judges, self._use_classifier),
        ]
        return [Row(name, value, plain(value, "bold"), *rest) for name, value, *rest in rows]  # type: ignore[arg-type]

    def _row(self, form: Form, entry: Entry) -> Row:
        each = entry.setting
        return Row(
            f"--{each.key.replace('_', '-')}" if entry.is_flag or each.key == FINETUNE else f"  {each.key}",
            "" if entry.value is None and entry.is_flag else format_value(entry.value),
            plain(None if entry.value is None and entry.is_flag else brief(entry.value), "bold cyan" * entry.changed),
            each.help if each.choices or entry.is_flag else f"{each.help.rstrip('.')} ({each.accepts})",
            [Choice(choice, choice) for choice in each.choices] or None,
            lambda text: self.change(lambda form: form.answered(entry, text)),
            partial(form.answered, entry),
        )

    def _use_photos(self, dataset: str) -> None:
        if dataset:
            self.app.use_dataset(dataset)
        else:
            self.action_add()

    def _use_method(self, method: str) -> None:
        if method:
            self.change(lambda form: form.using(method))
            return
        about = "Their names with + between, such as color+sift"
        prompt = Prompt("Join methods", "", about, lambda joined: self.app.project.recipe(joined or None))
        self.app.ask(prompt, lambda joined: self._use_method(joined) if joined else None)

    def _use_classifier(self, classifier: str) -> None:
        self.change(lambda form: form.using(form.method, classifier))

    def _command(self, form: Form) -> str:
        return command_line.join(["scene", *form.arguments()])

    @on(Listing.Moved, "#form")
    def explain(self) -> None:
        self.about.update(plain(self.lines.current.help if self.lines.current else ""))
        self.lines.border_subtitle = f"{self.lines.cursor + 1} of {len(self.lines.rows)}"

    @on(Listing.Chosen, "#form")
    def edit(self) -> None:
        if (row := self.lines.current) is None:
            return
        name = row.name.strip()
        dialog = Picker(name, row.choices, row.value) if row.choices else Prompt(name, row.value, row.help, row.check)
        self.app.ask(dialog, row.answer)

    def action_step(self, by: int) -> None:
        row = self.lines.current
        if row is not None and (values := [choice.value for choice in row.choices or () if choice.value]):
            row.answer(values[(values.index(row.value) + by) % len(values) if row.value in values else 0])

    def action_reset(self) -> None:
        if (place := self.lines.cursor - (len(self.lines.rows) - len(self._entries))) >= 0 and self._entries:
            self.change(lambda form: form.answered(self._entries[place], ""))

    def action_add(self) -> None:
        add_photos(self.app)

    def action_copy(self) -> None:
        if self.form is not None:
            self.app.copy_command(self._command(self.form))

    def action_train(self) -> None:
        if (form := self.form) is not None:
            title = f"{form.method} on {self.app.dataset_name}"
            self.app.launch([*form.arguments(), "--json"], title, partial(self._heard, form.flags.name))

    def _heard(self, name: str | None, launch: Launch, printed: list[Any]) -> None:
        for trained in printed:
            if notes := launch.notes():
                more = f" {counted(len(notes) - 1, 'more note')}: press n on its job." if notes[1:] else ""
                self.notify(notes[-1] + more, title=f"Run {trained['run']}", severity="warning", timeout=NOTE_SECONDS)
            if self.form is not None and self.form.flags.name == name:
                # The name is taken now.
                self.change(lambda form: replace(form, flags=replace(form.flags, name=None)))
            if self.is_active:
                self.app.open_run(trained["run"])
            else:
                announce(self, trained)


def announce(page: Page, trained: dict[str, Any]) -> None:
    skipped = f" Skipped {counted(len(trained['skipped']), 'file')}." if trained["skipped"] else ""
    validation = score(trained["validation_accuracy"], trained["details"]["validation_images"])
    validation += " exact match" if "several_labels" in trained["details"] else ""
    result = f"{trained['method']} on {trained['dataset']}: {validation} on validation."
    page.app.notify(result + skipped, title=f"Run {trained['run']} is trained")

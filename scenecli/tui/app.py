"""The dashboard: its pages, its themes, and the keys that work everywhere."""

import pkgutil
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen

from scenecli.errors import SceneError
from scenecli.project import Project
from scenecli.tui import themes
from scenecli.tui.garbage import Collector
from scenecli.tui.graphics.picture_app import PictureApp
from scenecli.tui.screens.dialogs import Choice, Notice, Picker
from scenecli.tui.screens.help import help_view
from scenecli.tui.screens.job_list import cancel_any
from scenecli.tui.screens.page import Page
from scenecli.tui.widgets.bars import PAGES, keys_in_force
from scenecli.wording import counted

# The class that a screen has in the stylesheet, from each size up.
WIDTHS = [(0, "-tiny"), (70, "-narrow"), (120, "-wide")]
HEIGHTS = [(0, "-flat"), (18, "-short"), (36, "-tall")]


def _page(name: str) -> Screen[None]:
    """A screen is imported when it is first opened."""
    return pkgutil.resolve_name(f"scenecli.tui.screens.{name}:{name.title()}")()


class Dashboard(PictureApp):
    TITLE = "scene"
    CSS_PATH = "dashboard.tcss"
    MODES: ClassVar = {name: partial(_page, name) for name in PAGES}
    DEFAULT_MODE = PAGES[0]
    HORIZONTAL_BREAKPOINTS = WIDTHS
    VERTICAL_BREAKPOINTS = HEIGHTS
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"go('{name}')", f"go to {name}", show=False) for number, name in enumerate(PAGES, 1)),
        Binding("d", "choose_dataset", "dataset", tooltip="choose another dataset"),
        Binding("x", "cancel_job", "cancel job", show=False),
        Binding("u", "undo", "undo", show=False, tooltip="undo the last label or removal"),
        Binding("T", "toggle_theme", "light or dark theme", show=False),
        Binding("colon", "command_palette", "command palette", show=False),
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit", tooltip="quit; jobs go on"),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(self, project: Project, dataset: str | None = None, light: bool = False, blocks: bool = False) -> None:
        super().__init__(project, dataset, blocks)
        self._collector = Collector()
        self._reducing: list[LineFilter] = []
        if self.console.color_system == "256":
            from scenecli.tui.few_colours import In256Colours

            self._reducing.append(In256Colours())
        self.animation_level = "none"
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.ansi_theme_dark, self.ansi_theme_light = map(themes.named_colours, (themes.DARK, themes.LIGHT))
        self.theme = (themes.LIGHT if light else themes.DARK).name

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._reducing]

    def post_display_hook(self) -> None:
        self._collector.put_off()

    def redraw(self) -> None:
        """Screens that are out of sight catch up when they come back."""
        super().redraw()
        pages = [screen for screen in self.screen_stack if isinstance(screen, Page)]
        if pages and pages[-1].is_mounted:
            pages[-1].catch_up()

    def open_run(self, run: int) -> None:
        from scenecli.tui.screens.run import RunPage

        self.push_screen(RunPage(run))

    def open_experiment(self, name: str) -> None:
        from scenecli.tui.screens.experiment import ExperimentPage

        self.push_screen(ExperimentPage(name))

    def action_choose_dataset(self) -> None:
        if self.dataset is None:
            raise SceneError("There is no dataset yet. Press 1 and then a, to add your photos.")
        choices = [Choice(each.dataset, each.dataset, counted(each.images, "photo")) for each in self.snapshot.datasets]
        self.ask(Picker("Dataset", choices, self.dataset.dataset), self.use_dataset)

    def action_cancel_job(self) -> None:
        cancel_any(self)

    def action_undo(self) -> None:
        self.edits.undo()

    def action_toggle_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_help(self) -> None:
        self.push_screen(Notice("Help", help_view(self.screen)))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Whatever a key does here, the palette does too."""
        for node, binding, *_ in keys_in_force(screen):
            if (binding.show or node in (self, screen)) and "palette" not in binding.action:
                does, key = binding.tooltip or binding.description, self.get_key_display(binding)
                yield SystemCommand(f"{does.capitalize()} ({key})", "", partial(self.run_action, binding.action, node))

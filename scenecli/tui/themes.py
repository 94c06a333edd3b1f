"""The two themes, each with its own reading of the named colours that the views use."""

from rich.color import Color
from rich.terminal_theme import TerminalTheme
from textual.theme import Theme

DARK = Theme(
    name="scene-dark",
    primary="#6cb6ff",
    accent="#e3b341",
    success="#57c478",
    warning="#e3b341",
    error="#f47067",
    foreground="#d5dbe3",
    background="#15191f",
    surface="#1d232b",
    panel="#272f3a",
)
LIGHT = Theme(
    name="scene-light",
    primary="#0b62c4",
    accent="#b86e00",
    success="#1a7f37",
    warning="#b86e00",
    error="#c62b2b",
    foreground="#1f2630",
    background="#fcfcfa",
    surface="#f1f2f2",
    panel="#e1e5e9",
    dark=False,
)


def named_colours(theme: Theme) -> TerminalTheme:
    def rgb(colour: str | None) -> tuple[int, int, int]:
        return Color.parse(colour or "default").get_truecolor()

    # Black, red, green, yellow, blue, magenta, cyan and white.
    order = (theme.panel, theme.error, theme.success, theme.warning, theme.primary, "#b083f0", theme.primary)
    return TerminalTheme(rgb(theme.background), rgb(theme.foreground), [*map(rgb, order), rgb(theme.foreground)])

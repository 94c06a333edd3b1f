"""dash."""

import os
import sys
from typing import Annotated

from typer import Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.errors import SceneError
from scenecli.progress import Progress
from scenecli.wording import some

TRUE_COLOUR_TERMINALS = ("xterm-kitty", "xterm-ghostty", "alacritty", "contour", "foot", "wezterm")


@command()
def dash(
    call: Call,
    dataset: options.Dataset = None,
    light: Annotated[bool, Option("--light", help="Open in the light theme.")] = False,
    blocks: Annotated[bool, Option("--blocks", help="Draw photos in blocks, not with Sixel or Kitty.")] = False,
) -> None:
    """Open the dashboard: watch jobs, train, and browse runs and photos."""
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise SceneError("The dashboard needs a terminal. In a script, use `scene runs` or `scene show`.")
    os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", _colour_system())
    # The answer to a key takes two or three of Textual's frames, which at its usual 60 a second is mostly waiting.
    os.environ.setdefault("TEXTUAL_FPS", "120")
    from scenecli.tui.app import Dashboard

    project = call.project
    project.progress = Progress()
    app = Dashboard(project, dataset, light=light, blocks=blocks)
    app.run()
    if running := [f"{launch.kind} {launch.title}" for launch in app.launches if launch.status == "running"]:
        call.progress.note(f"Still running: {some(running)}. `scene dash` shows the progress again.")
    if app.return_code:
        raise SceneError("The dashboard stopped on the fault above. Jobs and results are unharmed.")


def _colour_system() -> str:
    """SSH does not pass COLORTERM on. Most names in TERM would then get 16 colours, in which no photo can be made out.

    tmux takes true colour without saying so, and reduces it for a terminal that cannot show it.
    """
    terminal = os.environ.get("TERM", "")
    if "TMUX" in os.environ or terminal.startswith(TRUE_COLOUR_TERMINALS):
        return "truecolor"
    return "256" if terminal.startswith(("xterm", "screen")) and not os.environ.get("COLORTERM") else "auto"

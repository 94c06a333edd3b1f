"""Make the README's picture of the dashboard, from the demo's drawn sample: python scripts/screenshot.py [FILE]

Four screens are drawn cell by cell, so that the picture needs no font but the reader's own monospace.
"""

import asyncio
import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

from textual.pilot import Pilot
from textual.strip import Strip

from scenecli import Project
from scenecli.cli.demo import SAMPLE_PER_CLASS
from scenecli.images.sample import write_sample
from scenecli.tui.app import Dashboard
from scenecli.tui.themes import DARK

COLUMNS, LINES = 80, 24
CELL_WIDTH, CELL_HEIGHT, GAP = 8, 16, 10
EIGHTHS = "▏▎▍▌▋▊▉█"
# From the middle of a cell.
STROKES = {
    "─": "m-4.5 0h8",
    "│": "m0 -8.5v16",
    "╭": "m0 8v-8h4",
    "╮": "m0 8v-8h-5",
    "╰": "m0 -9v9h4",
    "╯": "m0 -9v9h-5",
}
PATIENCE_SECONDS = 300


async def capture(pilot: Pilot[None], keys: list[str], *awaited: str) -> list[Strip]:
    await pilot.press(*keys)
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            lines = pilot.app.screen._compositor.render_strips()
            if all(any(text in line.text for line in lines) for text in awaited):
                return lines
            await asyncio.sleep(0.05)


async def screens(project: Project) -> list[list[Strip]]:
    app = Dashboard(project)
    async with app.run_test(size=(COLUMNS, LINES)) as pilot:
        await capture(pilot, ["3", "G"], "Run 1:")
        confusion = await capture(pilot, ["enter"], "of the class")
        # The last is where the grid's frame meets the preview's, in a line that the preview's photo fills.
        mistakes = await capture(pilot, ["m"], "→", "││ ▀")
        await capture(pilot, ["5", "f", *"new", "enter"], "10 photos")
        classified = await capture(pilot, ["G"], "▀", "mountain-101")
        training = app.launch(["train", "--method", "mlp", "--set", "epochs=80", "--json"], "mlp on sample")
        try:
            await capture(pilot, ["1"], "epoch")
            while len(next(iter(app.snapshot.epochs.values()))) < 16:
                await asyncio.sleep(0.05)
            overview = await capture(pilot, [], "epoch")
        finally:
            training.cancel()
            while training.status == "running":
                await asyncio.sleep(0.05)
    return [overview, confusion, mistakes, classified]


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<path d="M{x:g} {y:g}h{width:g}v{height:g}h-{width:g}z" fill="{colour}"/>'


def shapes(lines: list[Strip]) -> Iterator[str]:
    """Blocks and frames are shapes, since a font would leave seams between them."""
    yield rectangle(0, 0, COLUMNS * CELL_WIDTH, LINES * CELL_HEIGHT, DARK.background or "")
    for row, line in enumerate(lines):
        x, y = 0, row * CELL_HEIGHT
        for text, style, _ in line.simplify():
            assert style is not None
            ink, paper = (colour.get_truecolor().hex if colour else "none" for colour in (style.color, style.bgcolor))
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            if paper != DARK.background:
                yield rectangle(x, y, len(text) * CELL_WIDTH, CELL_HEIGHT, paper)
            letters = {}
            for letter in text:
                if letter == "▀":
                    yield rectangle(x, y, CELL_WIDTH, CELL_HEIGHT / 2, ink)
                elif letter in EIGHTHS:
                    yield rectangle(x, y + 2, (EIGHTHS.index(letter) + 1) * CELL_WIDTH / 8, CELL_HEIGHT - 4, ink)
                elif letter in STROKES:
                    yield f'<path d="M{x + 4.5} {y + 8.5}{STROKES[letter]}" stroke="{ink}" fill="none"/>'
                elif letter != " ":
                    letters[x] = letter
                x += CELL_WIDTH
            if letters:
                place = f'x="{" ".join(map(str, letters))}" y="{y + 12}"'
                weight = ' font-weight="bold"' if style.bold else ""
                yield f'<text {place} fill="{ink}"{weight}>{escape("".join(letters.values()))}</text>'


def picture(captured: list[list[Strip]]) -> str:
    width, height = COLUMNS * CELL_WIDTH + GAP, LINES * CELL_HEIGHT + GAP
    groups = "\n".join(
        f'<g transform="translate({place % 2 * width} {place // 2 * height})">{"".join(shapes(lines))}</g>'
        for place, lines in enumerate(captured)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * width - GAP} {2 * height - GAP}" font-size="13" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" shape-rendering="crispEdges">\n'
        f"<title>The dashboard, on a sample of drawn scenes</title>\n{groups}\n</svg>\n"
    )


def main() -> None:
    target = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parent.parent / "docs" / "dashboard.svg").absolute()
    os.environ["COLORTERM"] = "truecolor"
    os.environ.pop("NO_COLOR", None)
    # Paths are shown relative to the working folder, so none of this machine's appears.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), Project(store="scenes.db") as project:
        project.add(write_sample(Path("sample"), range(SAMPLE_PER_CLASS)))
        write_sample(Path("new"), [100, 101])
        project.evaluate(project.train(method="tiny", per_class=6).run)
        for method in ("tiny", "color", "spm"):
            project.evaluate(project.train(method=method).run)
        target.write_text(picture(asyncio.run(screens(project))), encoding="utf-8")


if __name__ == "__main__":
    main()

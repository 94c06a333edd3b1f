"""Drawn landscapes, for trying the program without photos. Accuracy on them says nothing about real ones."""

import os
import random
from collections.abc import Callable, Iterable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

from scenecli.files import replacing

WIDTH, HEIGHT = 160, 120
Colour = tuple[int, int, int]


class _Canvas:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.image = Image.new("RGB", (WIDTH, HEIGHT))
        self.pen = ImageDraw.Draw(self.image)
        self.horizon = self.random.randint(HEIGHT * 2 // 5, HEIGHT * 2 // 3)
        high, low = self.random.choice(
            [((70, 130, 210), (200, 225, 245)), ((150, 160, 175), (215, 215, 220)), ((70, 70, 140), (245, 170, 110))]
        )
        self.band(0, HEIGHT, high, low)

    def near(self, colour: Colour, spread: int = 22) -> tuple[int, ...]:
        return tuple(min(255, max(0, level + self.random.randint(-spread, spread))) for level in colour)

    def band(self, top: int, bottom: int, high: Colour, low: Colour) -> None:
        ends = list(zip(self.near(high), self.near(low), strict=True))
        for row in range(top, bottom):
            share = (row - top) / (bottom - top)
            self.pen.line([0, row, WIDTH, row], tuple(round(start + (end - start) * share) for start, end in ends))

    def ridge(self, base: int, rise: int, step: int, colour: Colour) -> None:
        crest = [(x, base - self.random.randint(0, rise)) for x in range(0, WIDTH + step, step)]
        self.pen.polygon([*crest, (WIDTH + step, HEIGHT), (0, HEIGHT)], self.near(colour))

    def trees(self, most: int) -> None:
        for foot in sorted(
            self.random.randint(self.horizon, HEIGHT + 10) for _ in range(self.random.randint(most // 4, most))
        ):
            x, tall = self.random.randrange(WIDTH), self.random.randint(20, 50)
            self.pen.line([x, foot, x, foot - tall], self.near((80, 55, 35)), 2)
            self.pen.polygon(
                [(x, foot - tall), (x - tall // 4, foot - 6), (x + tall // 4, foot - 6)], self.near((35, 100, 50))
            )


def _beach(canvas: _Canvas) -> None:
    canvas.band(canvas.horizon, HEIGHT, (20, 90, 150), (70, 180, 190))
    for _ in range(25):
        x, y = canvas.random.randrange(WIDTH), canvas.random.randint(canvas.horizon, HEIGHT)
        canvas.pen.line([x, y, x + canvas.random.randint(4, 22), y], canvas.near((225, 235, 240)))
    canvas.ridge(canvas.random.randint(canvas.horizon + 12, HEIGHT), 8, 40, (225, 200, 150))


def _city(canvas: _Canvas) -> None:
    for _ in range(canvas.random.randint(4, 12)):
        left, wide, top = (
            canvas.random.randrange(-10, WIDTH),
            canvas.random.randint(14, 30),
            canvas.random.randint(10, 80),
        )
        canvas.pen.rectangle([left, top, left + wide, HEIGHT], canvas.near((95, 95, 105)))
        for y in range(top + 3, HEIGHT, 7):
            for x in range(left + 3, left + wide - 2, 5):
                canvas.pen.rectangle([x, y, x + 1, y + 2], canvas.near((220, 210, 160)))
    canvas.band(HEIGHT - 14, HEIGHT, (70, 70, 72), (50, 50, 52))


def _desert(canvas: _Canvas) -> None:
    for base in range(canvas.horizon, HEIGHT + 15, 16):
        canvas.ridge(base, 14, 36, (215, 170, 110))


def _forest(canvas: _Canvas) -> None:
    canvas.ridge(canvas.horizon, 18, 30, (70, 115, 60))
    canvas.trees(40)


def _mountain(canvas: _Canvas) -> None:
    canvas.ridge(canvas.horizon, 48, 16, (205, 210, 225))
    canvas.ridge(canvas.horizon + 18, 36, 12, (100, 105, 120))
    canvas.ridge(HEIGHT, 24, 24, (75, 110, 65))
    canvas.trees(10)


PAINTERS: dict[str, Callable[[_Canvas], None]] = {
    "beach": _beach,
    "city": _city,
    "desert": _desert,
    "forest": _forest,
    "mountain": _mountain,
}


def draw_scene(kind: str, number: int) -> Image.Image:
    """The same picture for the same kind and number."""
    canvas = _Canvas(f"{kind} {number}")
    PAINTERS[kind](canvas)
    return canvas.image.filter(ImageFilter.GaussianBlur(canvas.random.uniform(0.3, 1.1)))


def write_sample(folder: Path, numbers: Iterable[int], kinds: Iterable[str] = PAINTERS) -> Path:
    """One folder per kind of scene, with one JPEG per number."""
    numbers = list(numbers)
    for kind in kinds:
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for number in numbers:
            if not os.path.lexists(path := folder / kind / f"{kind}-{number:03}.jpg"):
                with replacing(path) as file:
                    draw_scene(kind, number).save(file, "JPEG", quality=90)
    return folder

"""Large sets of photos, derived from real ones. Each file has content of its own."""

import random
from functools import cache
from pathlib import Path

from PIL import Image, ImageColor

from scenecli.parallel import parallel_map

TINTS = ["white", "red", "lime", "blue", "yellow", "cyan", "magenta"]


def derive(scene15: Path, folder: Path, count: int, classes: int, size: tuple[int, int] = (96, 96)) -> Path:
    """`count` random crops in class folders. A class is one kind of scene in one tint, so it can be learned."""
    scenes = [sorted(scene15.glob(f"*/{kind.name}/*.jpg")) for kind in sorted((scene15 / "train").iterdir())]

    @cache
    def original(path: Path) -> Image.Image:
        with Image.open(path) as image:
            return image.convert("L")

    def write(number: int) -> None:
        draw, label = random.Random(number), number % classes
        source = original(draw.choice(scenes[label % len(scenes)]))
        margins = [draw.uniform(0, 0.2) * side for side in source.size * 2]
        box = (margins[0], margins[1], source.width - margins[2], source.height - margins[3])
        crop = source.resize(size, Image.Resampling.BILINEAR, box)
        tinted = Image.merge(
            "RGB", [crop if level else crop.point(lambda value: value // 2) for level in tints[label // len(scenes)]]
        )
        tinted.save(folder / f"class{label}" / f"{number}.jpg", quality=85)

    tints = [ImageColor.getrgb(name) for name in TINTS]
    if not (done := folder / ".complete").exists():
        for label in range(classes):
            (folder / f"class{label}").mkdir(parents=True, exist_ok=True)
        for _ in parallel_map(write, range(count)):
            pass
        done.touch()
    return folder

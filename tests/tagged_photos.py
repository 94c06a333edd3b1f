"""Drawn photos with several labels each: a patch of each colour that a photo is labelled with, on grey noise."""

import csv
import itertools

import numpy as np
from PIL import Image

COLOURS = {"blue": (30, 60, 230), "green": (30, 200, 50), "red": (230, 30, 30)}
SETS = [names for size in range(3) for names in itertools.combinations(COLOURS, size)]


def draw(path, names, seed):
    rng = np.random.default_rng(seed)
    blotches = Image.fromarray(rng.integers(70, 180, (8, 8), np.uint8)).resize((64, 64)).convert("RGB")
    for name in names:
        left, top = 21 * list(COLOURS).index(name), int(rng.integers(0, 24))
        blotches.paste(COLOURS[name], (left, top, left + int(rng.integers(10, 20)), top + int(rng.integers(25, 40))))
    path.parent.mkdir(parents=True, exist_ok=True)
    blotches.save(path)
    return path


def write_list(path, rows):
    """Each row has a photo, its names and its split."""
    with path.open("w", newline="") as file:
        cells = ([photo, ";".join(names) or "(none)", split] for photo, names, split in rows)
        csv.writer(file).writerows([["path", "labels", "split"], *cells])
    return path


def write_tagged(folder, train=84, test=28):
    """A folder with a list. The last test photo shows red alone, and is listed as blue and red."""
    rows = []
    for number, names in zip(range(train + test), itertools.cycle(SETS)):
        draw(folder / f"{number:03}.png", names, number)
        rows.append((f"{number:03}.png", names, "train" if number < train else "test"))
    rows.append((draw(folder / "mislabelled.png", ["red"], 999).name, ["blue", "red"], "test"))
    write_list(folder / "labels.csv", rows)
    return folder

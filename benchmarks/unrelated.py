"""Pictures that are plainly no scene. The faces and scans are samples from scikit-image and Matplotlib."""

import numpy as np
import skimage.data
from matplotlib import cbook
from PIL import Image, ImageDraw, ImageFont, ImageOps

EACH = 25
SIDE = 256


def unrelated_pictures(seed=0):
    """Half of each kind is grey, as scene15 is, so that colour alone gives none of them away."""
    rng = np.random.default_rng(seed)
    kinds = {
        "text": [
            *map(Image.fromarray, (skimage.data.page(), skimage.data.text())),
            *(_text(rng) for _ in range(EACH - 2)),
        ],
        "faces": _faces(rng),
        "noise": [_noise(rng) for _ in range(EACH)],
        "blanks": [Image.new("RGB", (SIDE, SIDE), colour) for colour in ("black", "white", *_colours(rng, EACH - 2))],
    }
    return {
        kind: [ImageOps.grayscale(each) if place % 2 else each for place, each in enumerate(pictures)]
        for kind, pictures in kinds.items()
    }


def _colours(rng, count):
    return [tuple(map(int, levels)) for levels in rng.integers(256, size=(count, 3))]


def _text(rng):
    paper, ink = rng.permutation(["white", "black"])
    page, size = Image.new("RGB", (2 * SIDE, 2 * SIDE), str(paper)), int(rng.integers(12, 60))
    lines = ("".join(rng.choice(list("etaoinshrdlcumwfgypb    "), 90)) for _ in range(rng.integers(3, 40)))
    ImageDraw.Draw(page).multiline_text((10, 10), "\n".join(lines), str(ink), ImageFont.load_default(size))
    return page


def _faces(rng):
    """Two portraits, framed in several ways, and small faces from Labeled Faces in the Wild."""
    hopper = Image.open(cbook.get_sample_data("grace_hopper.jpg")).convert("RGB")
    portraits = [(Image.fromarray(skimage.data.astronaut()), 225, 120, 70), (hopper, 265, 200, 130)]
    framed = [
        image.crop((x - half * zoom, y - half * zoom, x + half * zoom, y + half * zoom))
        for image, x, y, half in portraits
        for zoom in np.linspace(1, 1.5, 5)
    ]
    small = skimage.data.lfw_subset()[rng.choice(100, EACH - len(framed), replace=False)]
    return framed + [Image.fromarray((255 * face).astype(np.uint8)).resize((SIDE, SIDE)) for face in small]


def _noise(rng):
    side = int(rng.choice([32, 64, 128, 256, 512]))
    return Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).resize((2 * SIDE, 2 * SIDE))

"""Dense SIFT beside VLFeat, on one core: python -m benchmarks.dense_sift DATA"""

import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import vlfeat
from benchmarks.timing import race, report
from scenecli.features.handmade.dense_sift import dense_sift
from scenecli.features.handmade.sift_grid import LENGTH

SIDE = 256
BIN_SIZE = 4


def compare(photos: list[np.ndarray], step: int, fast: bool) -> None:
    with closing(vlfeat.DenseSift((SIDE, SIDE), step, BIN_SIZE, fast)) as peer:

        def ours(grey: np.ndarray) -> np.ndarray:
            return dense_sift(grey, step, BIN_SIZE, fast).descriptors.reshape(-1, LENGTH)

        cosine = np.median([(ours(grey) * peer(grey)).sum(axis=1) for grey in photos])
        seconds = race(
            {
                "scene": lambda: [len(ours(grey)) for grey in photos],
                "VLFeat": lambda: [len(peer(grey)) for grey in photos],
            },
            clock=time.thread_time,
        )
    window = "flat" if fast else "Gaussian"
    report(f"Dense SIFT, {window} window, step {step} (median cosine {cosine:.5f})", seconds, len(photos))


def main(data: Path) -> None:
    if vlfeat.LIBRARY is None:
        sys.exit("VLFeat is not installed. On Debian: apt install libvlfeat-dev")
    paths = [min(folder.glob("*.jpg")) for folder in sorted((data / "scene15" / "train").iterdir())]
    photos = [np.asarray(Image.open(path).convert("L").resize((SIDE, SIDE)), np.float32) / 255 for path in paths]
    for fast in (True, False):
        for step in (8, 4, 2):
            compare(photos, step, fast)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""The `color` histograms against OpenCV's and NumPy's, on one core, from decoded pixels.

python -m benchmarks.color DATA
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.timing import race, report
from scenecli.config.runtime import Runtime
from scenecli.features.handmade.color import Color, ColorSettings
from scenecli.reference import color as reference

SIZE = (360, 240)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds backgrounds5")
    paths = sorted((parser.parse_args().data / "backgrounds5" / "train").glob("*/*.JPEG"))[::70]
    photos = [np.asarray(Image.open(path).convert("RGB").resize(SIZE)) for path in paths]
    cv2.setNumThreads(1)
    color = Color(ColorSettings(), Runtime())
    blocks = color.blocks(*SIZE)

    def opencv(rgb: np.ndarray) -> np.ndarray:
        crops = [rgb[top:bottom, left:right] for left, top, right, bottom in blocks]
        return np.array([cv2.calcHist([crop], [0, 1, 2], None, [4] * 3, [0, 256] * 3).ravel() for crop in crops])

    contenders = {
        "scene": lambda: [color.colour_counts(rgb) for rgb in photos],
        "cv2.calcHist": lambda: [opencv(rgb) for rgb in photos],
        "np.histogramdd": lambda: [reference.colour_counts(rgb, color.settings) for rgb in photos],
    }
    report("color, 360×240", race(contenders, clock=time.process_time), len(photos))
    ours, *peers = (run() for run in contenders.values())
    print(f"  counts equal to both peers': {all(np.array_equal(ours, theirs) for theirs in peers)}")


if __name__ == "__main__":
    main()

"""The `spm` word map against OpenCV's filters and faiss, on one core.

python -m benchmarks.word_map DATA
"""

import argparse
import time
from pathlib import Path

import cv2
import faiss
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.timing import race, report
from scenecli.config.runtime import Runtime
from scenecli.features.handmade.spm import Spm, SpmSettings
from scenecli.progress import Progress
from scenecli.reference import spm as reference

SIZE = (500, 375)


def opencv_faiss(rgb: np.ndarray, scales: tuple[float, ...], spread: np.ndarray, index: faiss.Index) -> np.ndarray:
    lab = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)

    def separable(across: np.ndarray, down: np.ndarray) -> np.ndarray:
        return cv2.sepFilter2D(lab, -1, across, down, borderType=cv2.BORDER_REFLECT)

    planes = []
    for sigma in scales:
        radius = int(4 * sigma + 0.5)
        x = np.arange(-radius, radius + 1)
        g = cv2.getGaussianKernel(len(x), sigma).ravel()
        slope, curve = g * x / sigma**2, g * (x**2 - sigma**2) / sigma**4
        planes += [separable(g, g), separable(curve, g) + separable(g, curve), separable(slope, g), separable(g, slope)]
    responses = cv2.merge(planes).reshape(-1, len(spread))
    responses /= spread
    return index.search(responses, 1)[1].reshape(rgb.shape[:2])


def compare(spm: Spm, training: list[Image.Image], photos: list[Image.Image]) -> None:
    rng = np.random.default_rng(0)
    codebook = spm.learn(np.vstack([spm.sample(image, len(training), rng) for image in training]), 0, Progress())
    index = faiss.IndexFlatL2(len(codebook["spread"]))
    index.add(codebook["vocabulary"])
    scales = spm.settings.scales
    contenders = {
        "scene": lambda: [spm.word_map(photo, codebook) for photo in photos],
        "OpenCV + faiss": lambda: [opencv_faiss(np.asarray(p), scales, codebook["spread"], index) for p in photos],
    }
    with threadpool_limits(1):
        seconds = race(contenders, rounds=3, clock=time.process_time)
    report(f"word map, standardize={str(spm.settings.standardize).lower()}", seconds, len(photos))
    literal = [reference.word_map(reference.responses(photo, scales), codebook) for photo in photos]
    for name, run in contenders.items():
        print(f"  {name}: {np.mean(np.equal(run(), literal)):.4%} of words equal to SciPy's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sun8")
    folder = parser.parse_args().data / "sun8"
    cv2.setNumThreads(1)
    names = np.random.default_rng(0).permutation(np.load(folder / "train_data.npz")["files"])
    images = [Image.open(folder / name).convert("RGB").resize(SIZE) for name in names[:206]]
    for standardize in (True, False):
        compare(Spm(SpmSettings(standardize=standardize), Runtime()), images[6:], images[:6])


if __name__ == "__main__":
    main()

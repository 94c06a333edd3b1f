"""Tuning plus the final fit of each classifier, beside stock scikit-learn on the same vectors and folds.

python -m benchmarks.classifiers DATA [--keep FOLDER] [--only sift spm]    on the 1,500 training photos of scene15
python -m benchmarks.classifiers --large                                   time and peak memory on synthetic vectors
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from benchmarks.timing import race, report
from scenecli.classifiers.base import Holdout, Task, Training
from scenecli.classifiers.knn.classifier import K_CHOICES
from scenecli.classifiers.svm.one_vs_rest import C_CHOICES
from scenecli.config import methods
from scenecli.config.runtime import Runtime
from scenecli.progress import Progress

CASES = [
    ("dinov2", "logistic"),
    ("dinov2", "svm"),
    ("dinov2", "knn"),
    ("sift", "svm"),
    ("sift", "logistic"),
    ("spm", "svm-intersection"),
    ("fisher", "svm"),
]
LARGE_CASES = [
    ("svm-intersection", 20_000, 4200, 15),
    ("logistic", 10_000, 768, 100),
    ("logistic", 100_000, 768, 100),
]


def extracted(photos, method, folder):
    file = folder / f"{method}.npz"
    if not file.exists():
        scene = [Path(sys.executable).with_name("scene"), "--store", folder / "scenes.db"]
        subprocess.run([*scene, "add", photos, "--split", "train"], check=True, stdout=sys.stderr)
        subprocess.run([*scene, "extract", "--method", method, "--out", file], check=True, stdout=sys.stderr)
    with np.load(file) as arrays:
        return arrays["features"], np.unique(arrays["labels"], return_inverse=True)[1]


def training_of(vectors, labels, kind):
    folds = [Holdout(*rows) for rows in StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels)]
    task = Task([str(label) for label in np.unique(labels)], kind, vectors.shape[1:], len(labels))
    return Training(task, vectors, labels, np.arange(len(labels)), folds, seed=0)


def ours(name, training):
    """Tune and fit. Returns the accuracy on the folds."""
    classifier = methods.classifier_type(name)
    fit = classifier(classifier.Settings(), training.task, Runtime()).fit(training, Progress())
    return np.mean(fit.held_scores.argmax(axis=1) == training.labels[training.held])


def stock(name, training):
    """The same search in scikit-learn. Where vectors are long, its user would precompute the kernel."""
    vectors, labels = training.vectors, training.labels
    options = {"cv": [(holdout.fit, holdout.held) for holdout in training.holdouts], "n_jobs": -1}
    if name == "logistic":
        costs = [0.1, 1, 10, 100, 1000, 10_000]
        return LogisticRegressionCV(Cs=costs, scoring="neg_log_loss", max_iter=1000, **options).fit(vectors, labels)
    if name == "knn":
        return GridSearchCV(KNeighborsClassifier(), {"n_neighbors": K_CHOICES}, **options).fit(vectors, labels)
    if name == "svm-intersection":
        # For histograms that sum to 1, Σ min(a, b) = 1 − ‖a − b‖₁/2.
        model, vectors = OneVsRestClassifier(SVC(kernel="precomputed")), 1 - squareform(pdist(vectors, "cityblock")) / 2
    elif vectors.shape[1] > len(vectors):
        model, vectors = OneVsRestClassifier(SVC(kernel="precomputed")), vectors @ vectors.T
    else:
        return GridSearchCV(LinearSVC(), {"C": C_CHOICES}, **options).fit(vectors, labels)
    return GridSearchCV(model, {"estimator__C": C_CHOICES}, **options).fit(vectors, labels)


def compare(photos, folder, method, name, rounds):
    vectors, labels = extracted(photos, method, folder)
    kind = methods.feature_type(method).kind
    if kind == "histogram" and name in ("svm", "logistic"):
        vectors = np.sqrt(vectors)
    training = training_of(vectors, labels, kind)
    seconds = race({"scene": lambda: ours(name, training), "scikit-learn": lambda: stock(name, training)}, rounds)
    report(f"{name} on {method}, {len(vectors):,} × {vectors.shape[1]:,}", seconds)


def synthetic(count, length, classes, kind):
    """Overlapping classes, with variances that fall off as those of real features do."""
    rng = np.random.default_rng(0)
    labels = np.arange(count) % classes
    spread = np.arange(10, 10 + length, dtype=np.float32) ** -0.5
    centres = rng.standard_normal((classes, length), np.float32) * np.sqrt(spread)
    vectors = rng.standard_normal((count, length), np.float32)
    for vector, label in zip(vectors, labels, strict=True):
        vector += centres[label] * 0.6
        if kind == "histogram":
            np.exp(vector, out=vector)
        else:
            vector *= spread
        vector /= np.linalg.norm(vector, 1 if kind == "histogram" else 2)
    return vectors, labels


def large(name, count, length, classes):
    kind = "histogram" if name == "svm-intersection" else "signed"
    training = training_of(*synthetic(count, length, classes, kind), kind)
    start = time.perf_counter()
    accuracy = ours(name, training)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    work = f"{name}, {count:,} × {length:,}, {classes} classes"
    print(f"{work}: {seconds:.1f} s, peak {peak / 1e9:.2f} GB, {accuracy:.1%} right on the folds", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds scene15")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the features between runs")
    parser.add_argument("--only", nargs="+", default=[], help="only the cases with these features or classifiers")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    if not arguments.large and not arguments.data:
        parser.error("name the data folder, or pass --large")
    cases = LARGE_CASES if arguments.large else CASES
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in cases if not arguments.only or set(case) & set(arguments.only)):
            if arguments.large:
                # A process of its own, so that the peak is this case's alone.
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    pool.apply(large, case)
            else:
                compare(arguments.data / "scene15/train", arguments.keep or Path(scratch), *case, arguments.rounds)


if __name__ == "__main__":
    main()

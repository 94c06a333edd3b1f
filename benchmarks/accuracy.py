"""Train and evaluate each method through the `scene` command, and print the rows of docs/measurements.md.

    python -m benchmarks.accuracy DATA [--only TEXT]... [--keep DIR]

DATA holds scene15, sun8, backgrounds5, places100, aerial21 and tags5. Each row starts from an empty store, unless
--keep names a project to share.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.commands import scene

SEEDS = 3
FEW_PHOTOS = {"places100": ["--per-class 1", "--per-class 5", ""], "aerial21": ["--per-class 1", ""]}
ROWS = [
    ("scene15", "tiny --set k=1 --set normalize=false"),
    ("scene15", "sift --classifier knn --set k=1 --set levels=0"),
    ("scene15", "sift --set words=200 --set levels=0"),
    ("scene15", "sift"),
    ("scene15", "fisher"),
    ("scene15", "dinov2"),
    ("scene15", "clip+dinov2"),
    ("scene15", "best"),
    ("sun8", "spm --classifier knn --set k=1"),
    ("sun8", "spm"),
    ("sun8", "vgg16 --classifier knn --set k=1"),
    ("backgrounds5", "color"),
    ("backgrounds5", "mlp"),
    ("backgrounds5", "cnn"),
    ("places100", "clip --classifier zero-shot"),
    *(
        (dataset, f"{method} {photos}".strip())
        for dataset, sizes in FEW_PHOTOS.items()
        for photos in sizes
        for method in ("dinov2", "clip+dinov2")
    ),
    ("places100", "clip+dinov2 --set name_weight=0"),
    ("places100", "best"),
    ("tags5", "clip+dinov2"),
]


def row(data: Path, dataset: str, method: str, folder: Path) -> str:
    """With `--per-class`, the mean of SEEDS draws, and their range in place of an interval."""
    # The papers on 15-Scene quote the mean over classes, whose test sets differ in size.
    figure, interval = (
        ("mean_class_accuracy", "mean_class_interval") if dataset == "scene15" else ("accuracy", "accuracy_interval")
    )
    results = []
    for seed in range(SEEDS if "--per-class" in method else 1):
        trained = scene(folder, "train", data / dataset, "--method", *method.split(), "--seed", seed, "--json")
        scored = scene(folder, "evaluate", trained.json["run"], "--json")
        results.append(scored.json)
    if "exact_match" in results[0]:
        return multi_label_row(dataset, method, results[0], f"{trained.seconds:.0f} s + {scored.seconds:.0f} s")
    figures = [result[figure] for result in results]
    bounds = results[0][interval] if len(results) == 1 else (min(figures), max(figures))
    errors = [result["calibration_error"] for result in results]
    cells = [
        dataset,
        f"`{method}`",
        f"{mean(figures) * 100:.2f}",
        " to ".join(f"{bound * 100:.1f}" for bound in bounds),
        "no confidence" if None in errors else f"calibration error {mean(errors):.3f}",
        f"{results[-1]['excluded']} excluded",
        f"{trained.seconds:.0f} s + {scored.seconds:.0f} s",
        f"{trained.json['computed']} computed",
    ]
    return f"| {' | '.join(cells)} |"


def multi_label_row(dataset: str, method: str, result: dict, seconds: str) -> str:
    cells = [
        f"{result[key] * 100:.2f} ({' to '.join(f'{bound * 100:.1f}' for bound in result[f'{key}_interval'])})"
        for key in ("mean_average_precision", "macro_f1", "exact_match")
    ]
    return f"| {dataset} | `{method}` | {' | '.join(cells)} | {result['excluded']} excluded | {seconds} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", help="rows whose 'dataset method…' ends with this")
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    for dataset, method in ROWS:
        if not arguments.only or f"{dataset} {method}".endswith(tuple(arguments.only)):
            with tempfile.TemporaryDirectory() as empty:
                print(row(arguments.data.resolve(), dataset, method, arguments.keep or Path(empty)), flush=True)


if __name__ == "__main__":
    main()

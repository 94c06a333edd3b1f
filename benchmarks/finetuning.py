"""`train --finetune` against the frozen model, and against training every layer with timm.

python -m benchmarks.finetuning DATA accuracy aerial21 [--method dinov2] [--per-class N] [--seeds 0 1 2]
python -m benchmarks.finetuning DATA speed aerial21 [--epochs 1 2 3 4 6 8]

`speed` never opens the test photos. It validates on two fifths of train, and gives the peer more epochs until it is
as accurate as `scene`. Only the peer's last try counts as its time.
"""

import argparse
import resource
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.commands import Measured, measure, scene
from benchmarks.end_to_end import peer
from scenecli import Project

STRANGERS = 200


def accuracy(folder: Path, scratch: Path, arguments: argparse.Namespace) -> None:
    """Photos of another set stand for strangers, which should be unknown."""
    other = folder.with_name("places100" if folder.name == "aerial21" else "aerial21")
    photos = sorted(other.glob("train/*/*"))
    strangers = photos[:: len(photos) // STRANGERS][:STRANGERS]
    errors: dict[bool, list[float]] = {False: [], True: []}
    with Project(scratch) as project:
        project.add(folder)
        for seed in arguments.seeds:
            for finetune in errors:
                started = time.process_time()
                trained = project.train(
                    method=arguments.method, per_class=arguments.per_class, seed=seed, finetune=finetune
                )
                seconds, scored = time.process_time() - started, project.evaluate(trained.run)
                turned_away = np.mean([answer.unfamiliar for answer in project.classify(strangers, run=trained.run)])
                errors[finetune].append(1 - scored.accuracy)
                print(
                    f"seed {seed}, {'tuned' if finetune else 'frozen'}: {scored.accuracy:.2%} of {scored.images} in "
                    f"{seconds:.0f} CPU s; unknown: {scored.unfamiliar / scored.images:.1%} of them and "
                    f"{turned_away:.1%} of strangers; {trained.details.get('finetuning', '')}",
                    flush=True,
                )
    frozen, tuned = np.mean(errors[False]), np.mean(errors[True])
    print(f"frozen {1 - frozen:.2%}, tuned {1 - tuned:.2%}: {1 - tuned / frozen:.0%} fewer errors")


def speed(folder: Path, scratch: Path, arguments: argparse.Namespace) -> None:
    for own in sorted((folder / "train").iterdir()):
        photos = sorted(own.iterdir())
        for place, row in enumerate(np.random.default_rng(1).permutation(len(photos))):
            split = scratch / "photos" / ("val" if place % 5 < 2 else "train") / own.name
            split.mkdir(parents=True, exist_ok=True)
            shutil.copy(photos[row], split)
    spent = 0.0

    def record(name: str, run: Measured) -> tuple[float, float]:
        nonlocal spent
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu, spent = usage.ru_utime + usage.ru_stime - spent, usage.ru_utime + usage.ru_stime
        figures = f"{run.seconds:.0f} s, {cpu:.0f} CPU s, {run.megabytes:.0f} MB"
        print(f"{name}: {run.json['validation_accuracy']:.2%} in {figures}", flush=True)
        return run.seconds, cpu

    ours = scene(scratch, "train", "photos", "--method", "dinov2", "--finetune", "--json")
    our_times = record("scene", ours)
    for epochs in arguments.epochs:
        theirs = measure(peer("stock_finetune.py", "photos", epochs), scratch)
        wall, cpu = np.divide(record(f"timm, {epochs} epochs", theirs), our_times)
        if theirs.json["validation_accuracy"] >= ours.json["validation_accuracy"]:
            print(f"To the same accuracy: {wall:.1f}× as fast, and {cpu:.1f}× in CPU time")
            return
    print(f"timm fell short, after {wall:.1f}× the time and {cpu:.1f}× the CPU time")


def main() -> None:
    checks = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("check", choices=checks)
    parser.add_argument("photos", help="a set in DATA")
    parser.add_argument("--method", default="dinov2")
    parser.add_argument("--per-class", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--epochs", type=int, nargs="+", default=[1, 2, 3, 4, 6, 8])
    parser.add_argument("--project", type=Path, help="a folder to work in, whose cached descriptors are used again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.data.resolve() / arguments.photos
        checks[arguments.check](folder, arguments.project or Path(scratch), arguments)


if __name__ == "__main__":
    main()

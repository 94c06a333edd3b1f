"""Whole commands against the scripts that people write without `scene`, with the weights on disk and an empty store.

python -m benchmarks.end_to_end DATA train     `train` and `evaluate` on 15-Scene, against the stock timm script
python -m benchmarks.end_to_end DATA builtin   built-in scenes for 1,000 photos, against open_clip
python -m benchmarks.end_to_end DATA cold      `classify` of one photo in a new process, against `import timm`
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.commands import measure, scene
from benchmarks.timing import race, report
from scenecli.config.methods import DEFAULT_METHOD
from scenecli.config.runtime import Runtime
from scenecli.features.backbones.clip import Clip, ClipSettings
from scenecli.model.builtin import scene_groups
from scenecli.progress import Progress


def peer(script: str, *arguments: object) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name(script)), *map(str, arguments)]


def small_model(scene15: Path, scratch: Path) -> None:
    """Leaves the default's networks converted, as they are after a user's first command, and writes model.scene."""
    for photo in sorted(scene15.glob("train/*/*"))[::20]:
        (folder := scratch / "few" / photo.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder)
    scene(scratch, "train", "few", "--store", "few.db")
    scene(scratch, "export", 1, "model.scene", "--store", "few.db")


def train(scene15: Path, scratch: Path, rounds: int) -> None:
    small_model(scene15, scratch)
    times = defaultdict(list)

    def record(name: str, seconds: float, scores: dict, megabytes: float) -> None:
        times[name].append(seconds)
        print(f"{name}: {seconds:.1f} s, {scores['mean_class_accuracy']:.2%}, {megabytes:.0f} MB", flush=True)

    for number in range(rounds):
        for method in (DEFAULT_METHOD, "dinov2"):
            (folder := scratch / f"{method}-{number}").mkdir()
            trained, scored = scene(folder, "train", scene15, "--method", method), scene(folder, "evaluate", "--json")
            record(method, trained.seconds + scored.seconds, scored.json, trained.megabytes)
        stock = measure(peer("stock_timm.py", scene15), scratch)
        record("stock", stock.seconds, stock.json, stock.megabytes)
    for method in (DEFAULT_METHOD, "dinov2"):
        report("train and evaluate", {name: statistics.median(times[name]) for name in (method, "stock")})
    for classifier in ("logistic", "svm", "knn"):
        runs = [scene(scratch / f"{DEFAULT_METHOD}-0", "train", "--classifier", classifier, "--json") for _ in range(3)]
        seconds = statistics.median(run.seconds for run in runs)
        print(f"{classifier} on cached descriptors: {seconds:.1f} s, {runs[0].json['computed']} computed", flush=True)


def builtin(scene15: Path, scratch: Path, rounds: int) -> None:
    """Each side has its names' vectors from the unmeasured first round."""
    (photos := scratch / "photos").mkdir()
    for number, photo in enumerate(sorted(scene15.glob("train/*/*"))[:1000]):
        shutil.copy(photo, photos / f"{number}.jpg")
    (scratch / "names.json").write_text(json.dumps(list(scene_groups())))
    weights = Clip(ClipSettings(), Runtime()).weights.file(Progress())
    # Outside a project, the descriptors would come from the user's cache. So each round has an empty store.
    projects = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(rounds + 1)]
    for project in projects:
        scene(project, "init")
    contenders = {
        "scene classify": lambda: scene(projects.pop(), "classify", photos, "--json"),
        "open_clip": lambda: measure(peer("stock_open_clip.py", weights, "names.json", photos), scratch),
    }
    report("built-in scenes for 1,000 photos", race(contenders, rounds))


def cold(scene15: Path, scratch: Path, rounds: int) -> None:
    small_model(scene15, scratch)
    photo = min(scene15.glob("test/*/*"))
    contenders = {
        # A model file has no cache, so the networks run every time.
        "scene classify": lambda: scene(scratch, "classify", photo, "--model", "model.scene"),
        "import timm": lambda: measure([sys.executable, "-c", "import timm"], scratch),
    }
    report("cold classify of one photo", race(contenders, rounds))


def main() -> None:
    checks = {"train": train, "builtin": builtin, "cold": cold}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        checks[arguments.check](arguments.data.resolve() / "scene15", Path(scratch), arguments.rounds)


if __name__ == "__main__":
    main()

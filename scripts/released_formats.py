"""Keep small stores and model files of the current formats in tests/formats, with the answers that they give.

Run it once for each new format, before the release: python scripts/released_formats.py
Earlier files there are never made again, since the upgrade test depends on their being as they were released.
"""

import json
import lzma
import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from scenecli import Project
from scenecli.images.sample import write_sample
from scenecli.model.model_file import VERSION
from scenecli.results import as_json
from store.database import REVISION

FORMATS = Path(__file__).parents[1] / "tests" / "formats"


@dataclass(frozen=True)
class Fixture:
    suffix: str
    precision: str
    # The method, classifier and settings of each run.
    runs: list[tuple[str, str | None, dict]]
    # The run that each model file holds.
    models: dict[str, int]


# Between them, every kind of codebook, transform, classifier and engine.
FIXTURES = [
    Fixture(
        suffix="",
        precision="float32",
        runs=[
            ("spm", None, {"words": 8, "scales": [1], "alpha": 20, "levels": 1, "idf": True}),
            ("sift+color", "svm", {"sift.words": 8, "step": 16, "levels": 0, "bins": 2}),
            ("tiny", "knn", {"size": 4}),
            ("dinov2", None, {"size": 28}),
            ("cnn", None, {"size": 8, "epochs": 2, "width": 4, "depth": 1}),
        ],
        models={"model.scene": 2},
    ),
    Fixture(
        suffix="-int8",
        precision="auto",
        runs=[
            ("fisher", None, {"components": 4, "dimensions": 8, "scales": 2, "color_components": 2}),
            ("mlp", None, {"size": 4, "width": 8, "epochs": 5}),
            ("dinov2", None, {}),
            ("siglip", "zero-shot", {}),
            ("clip+dinov2", None, {}),
        ],
        models={"fisher.scene": 1, "mlp.scene": 2, "dinov2.scene": 3, "zero-shot.scene": 4},
    ),
]


def write(fixture: Fixture, target: Path) -> None:
    """Works in the current folder, which must be empty."""
    write_sample(Path("photos"), range(13), ["beach", "city"])
    write_sample(Path("probes"), [99], ["beach", "city", "forest"])
    probes = sorted(Path("probes").glob("*/*"))
    with Project(device="cpu", precision=fixture.precision) as project:
        project.add("photos")
        for method, classifier, settings in fixture.runs:
            project.evaluate(project.train(method=method, classifier=classifier, settings=settings).run)
        project.tag(1, "prod")
        for name, run in fixture.models.items():
            project.export(run, name)
        answers = {
            "precision": fixture.precision,
            "models": fixture.models,
            "runs": project.runs(),
            "images": [(os.path.relpath(each.path), each.label, each.split) for each in project.images()],
            "confusion": {run.run: project.show(run.run).evaluations[0].confusion for run in project.runs()},
            "classify": {run.run: project.model(run.run).classify(probes) for run in project.runs()},
        }
    with closing(sqlite3.connect(".scenes/scenes.db")) as connection:
        connection.execute("VACUUM")
    shutil.copytree("probes", target / "probes")
    for name in fixture.models:
        shutil.copy(name, target)
    (target / "scenes.db.xz").write_bytes(lzma.compress(Path(".scenes/scenes.db").read_bytes()))
    (target / "answers.json").write_text(json.dumps(as_json(answers), indent=1) + "\n")


def main() -> None:
    for fixture in FIXTURES:
        target = FORMATS / f"store-{REVISION}-model-{VERSION}{fixture.suffix}"
        if target.exists():
            print(f"{target} exists, and is left as it is.")
            continue
        # The tests must find these caches on any CPU, so they come from the engine that every CPU has.
        portable = mock.patch("scenecli.features.engines.engine.has_vnni", lambda: False)
        with tempfile.TemporaryDirectory() as folder, chdir(folder), portable:
            write(fixture, target)


if __name__ == "__main__":
    main()

"""Keep a small store and model file of the current formats in tests/formats, with the answers that they give.

Run it once for each new format, before the release: python scripts/released_formats.py
Earlier files there are never made again, since the upgrade test depends on their being as they were released.
"""

import json
import lzma
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from scenecli import Project
from scenecli.images.sample import write_sample
from scenecli.model.model_file import VERSION
from scenecli.results import as_json
from store.database import REVISION

FORMATS = Path(__file__).parents[1] / "tests" / "formats"
# Between them, every kind of codebook, transform and classifier.
RUNS = [
    ("spm", None, {"words": 8, "scales": [1], "alpha": 20, "levels": 1, "idf": True}),
    ("sift+color", "svm", {"sift.words": 8, "step": 16, "levels": 0, "bins": 2}),
    ("tiny", "knn", {"size": 4}),
    ("dinov2", None, {"size": 28}),
    ("cnn", None, {"size": 8, "epochs": 2, "width": 4, "depth": 1}),
]


def main() -> None:
    target = FORMATS / f"store-{REVISION}-model-{VERSION}"
    if target.exists():
        sys.exit(f"{target} exists. Raise the format's version first.")
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        write_sample(Path("photos"), range(13), ["beach", "city"])
        write_sample(Path("probes"), [99], ["beach", "city", "forest"])
        with Project(precision="float32") as project:
            project.add("photos")
            for method, classifier, settings in RUNS:
                project.evaluate(project.train(method=method, classifier=classifier, settings=settings).run)
            project.tag(1, "prod")
            project.export(2, "model.scene")
            answers = {
                "runs": project.runs(),
                "images": [(os.path.relpath(each.path), each.label, each.split) for each in project.images()],
                "confusion": {run.run: project.show(run.run).evaluations[0].confusion for run in project.runs()},
                "classify": {
                    run.run: project.model(run.run).classify(sorted(Path("probes").glob("*/*")))
                    for run in project.runs()
                },
            }
        with closing(sqlite3.connect(".scenes/scenes.db")) as connection:
            connection.execute("VACUUM")
        target.mkdir(parents=True)
        shutil.copytree("probes", target / "probes")
        shutil.copy("model.scene", target)
        (target / "scenes.db.xz").write_bytes(lzma.compress(Path(".scenes/scenes.db").read_bytes()))
        (target / "answers.json").write_text(json.dumps(as_json(answers), indent=1) + "\n")
        os.chdir(target)


if __name__ == "__main__":
    main()

"""Keep a store with labels of every origin in tests/formats, with what it showed after each change.

Run it once for each new format, before the release: python scripts/released_labels.py
"""

import json
import lzma
import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from scenecli import Project
from scenecli.images.sample import draw_scene
from store.database import REVISION

TARGET = Path(__file__).parents[1] / "tests" / "formats" / f"labels-{REVISION}"


def shown(project: Project) -> dict[str, list[str | None]]:
    return {Path(os.path.relpath(row.path)).as_posix(): [row.label, row.split] for row in project.images()}


def write() -> None:
    for number in range(18):
        kind = ["beach", "city", "forest"][number % 3]
        (folder := Path("pool/2024" if number >= 15 else f"photos/{kind}")).mkdir(parents=True, exist_ok=True)
        draw_scene(kind, number).resize((48, 36)).save(folder / f"{number}.jpg")
    Path("guesses.csv").write_text("path,label,label_origin\npool/2024/15.jpg,beach,suggested\n")
    with Project() as project:
        project.add("photos")
        project.add("pool", dataset="photos", unlabelled=True)
        project.add("guesses.csv", dataset="photos")
        project.split({"test": 40}, seed=3)
        project.remove_images(["photos/city/13.jpg"])
        changes = [
            lambda: project.label("photos/beach/0.jpg", "city"),
            lambda: project.label("pool/2024/16.jpg", "dunes"),
            lambda: project.label("pool/2024/17.jpg", "forest", suggested=True),
            lambda: project.label("photos/city/1.jpg", "forest", suggested=True),
            lambda: project.merge_classes(["beach", "forest"], "nature"),
            lambda: project.merge_classes(["nature"], "outdoors"),
            lambda: project.label("photos/forest/2.jpg", "park"),
        ]
        history = [shown(project)]
        for change in changes:
            change()
            history.append(shown(project))
    shutil.copytree(".", TARGET, ignore=shutil.ignore_patterns(".scenes"))
    (TARGET / "scenes.db.xz").write_bytes(lzma.compress(Path(".scenes/scenes.db").read_bytes()))
    (TARGET / "history.json").write_text(json.dumps(history) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write()

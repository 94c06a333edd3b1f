"""Keep the store that release 0.1 makes on Windows, where it holds a photo once for each way of writing its path.

Run it with that release, on Windows or under Wine: python scripts/released_windows.py
"""

import lzma
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from scenecli import Project

FORMATS = Path(__file__).parents[1] / "tests" / "formats"
TARGET = FORMATS / "windows-0001"
LISTS = {
    "fixes.csv": "path,label\nphotos\\beach\\0.jpg,city\nphotos/city/1.jpg,forest\nPHOTOS\\Forest\\2.JPG,beach\n",
    "lists/more.csv": (
        "path,label\n..\\photos\\beach\\3.jpg,forest\n..\\photos\\beach\\6.jpg,city\n..\\photos\\city\\4.jpg,beach\n"
    ),
}


def write() -> None:
    shutil.copytree(FORMATS / "labels-0001" / "photos", "photos")
    for folder in (Path(), TARGET):
        (folder / "lists").mkdir(parents=True, exist_ok=True)
        for name, text in LISTS.items():
            (folder / name).write_bytes(text.encode())
    with Project() as project:
        project.add("photos")
        for name in LISTS:
            project.add(name, dataset="photos")
        # These are the only photos that it can find by path.
        project.label("photos\\beach\\6.jpg", "dunes")
        project.remove_images(["photos\\city\\4.jpg"])
        project.train(method="tiny")
        project.evaluate()
    (TARGET / "scenes.db.xz").write_bytes(lzma.compress(Path(".scenes/scenes.db").read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write()

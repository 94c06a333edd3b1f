from pathlib import Path

import pytest

from scenecli.images.sample import draw_scene

# Twelve photos, by name. The last has none of the labels.
SETS = [["beach"], ["city"], ["forest"], ["beach", "city"], ["beach", "forest"], ["city", "forest"]]
TRUTH = {f"{100 + n}.jpg": names for n, names in enumerate([*SETS, *SETS[:5], []])}


def put_photo(path, number):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    draw_scene(["beach", "city", "forest"][number % 3], number).resize((64, 48)).save(path)


def put_list(path, truth, header="path,labels"):
    rows = [f"img/{name},{';'.join(names) or '(none)'}" for name, names in truth.items()]
    Path(path).write_text("\n".join([header, *rows]) + "\n")


def labels_in(project, **filters):
    return {Path(row.path).name: row.label for row in project.images(**filters)}


@pytest.fixture
def loose():
    """The photos of TRUTH, in ds/img."""
    for number, name in enumerate(TRUTH):
        put_photo(f"ds/img/{name}", number)


@pytest.fixture
def tagged(loose, project):
    """A project whose dataset `ds` is TRUTH, read from ds/labels.csv."""
    put_list("ds/labels.csv", TRUTH)
    project.add("ds")
    return project

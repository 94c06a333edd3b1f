import os
from pathlib import Path

import pytest

from scenecli.errors import SceneError, UsageError
from scenecli.jobs.datasets import catching_up
from scenecli.sources import keyword_labels
from tests.keywords.styles import sidecar
from tests.label_sets.conftest import TRUTH, labels_in, put_photo

# With no keyword, a photo is not labelled.
EXPECTED = {name: names or None for name, names in TRUTH.items()}


def tag(name, *keywords):
    flat = [keyword.split("|")[-1] for keyword in keywords]
    Path(f"ds/img/{name}.xmp").write_text(sidecar(flat=flat, hierarchy=keywords), "utf-8")


@pytest.fixture
def library(loose):
    for name, names in TRUTH.items():
        tag(name, "Auto scenes|Built-in|desert", *(f"Scenes|{each}" for each in names))


def test_a_persons_keywords_are_labels_and_ours_are_not(library, scene, project):
    added = scene("add", "ds", "--keywords", "--json")
    assert (added.json["multi_label"], added.json["unlabelled"]) == (True, 1)
    assert ".xmp" not in added.err
    assert labels_in(project) == EXPECTED


@pytest.mark.parametrize("edit", [lambda: tag("100.jpg", "Scenes|forest"), lambda: os.remove("ds/img/100.jpg.xmp")])
def test_a_quick_label_outlasts_an_earlier_edit_of_its_keywords(library, project, edit):
    photo = os.path.abspath("ds/img/100.jpg")
    project.add("ds", keywords=True)
    project.catch_up([photo])
    edit()
    project.catch_up([photo])
    project.label_each({photo: ["city"]}, rescan=False)
    project.add("ds")
    assert labels_in(project)["100.jpg"] == ["city"]


def test_keywords_that_nobody_has_touched_are_not_read_before_each_label(library, project, monkeypatch):
    monkeypatch.setattr(catching_up, "_COARSEST_TIME", 0)
    project.add("ds", keywords=True)
    project.catch_up(["ds/img/100.jpg"])
    jobs = project.jobs()
    project.catch_up(["ds/img/101.jpg"])
    assert project.jobs() == jobs


def test_only_changed_files_are_read_again(library, project, monkeypatch):
    project.add("ds", keywords=True)
    read, real = [], keyword_labels.persons_keywords
    monkeypatch.setattr(keyword_labels, "persons_keywords", lambda *args: read.append(args[0]) or real(*args))
    project.label("ds/img/100.jpg", "city")
    tag("100.jpg", "Scenes|beach", "Scenes|forest")
    tag("101.jpg")
    os.remove("ds/img/102.jpg.xmp")
    project.label("ds/img/111.jpg", [])
    assert sorted(Path(path).name for path in read) == ["100.jpg", "101.jpg", "102.jpg"]
    changed = {"100.jpg": ["beach", "forest"], "101.jpg": None, "102.jpg": None, "111.jpg": []}
    assert labels_in(project) == EXPECTED | changed


def test_one_branch(library, project):
    tag("100.jpg", "Scenes|beach", "People|Ada")
    tag("111.jpg", "People|Ada")
    assert "Ada" in project.add("ds", keywords=True).classes
    project.add("ds", keyword_branch="scenes")
    assert labels_in(project) == EXPECTED
    with pytest.raises(SceneError, match="The branches are 'People', 'Scenes'"):
        project.add("ds", keyword_branch="Places")
    assert "Ada" in project.add("ds", keyword_branch="auto").classes


def test_levels(loose, project):
    tag("100.jpg", "Water|Sea")
    tag("101.jpg", "Water")
    tag("102.jpg", "People|Paris", "Places|France|Paris")
    project.add("ds", keywords=True)
    assert list(labels_in(project).values())[:3] == [
        ["Sea", "Water"],
        ["Water"],
        ["People/Paris", "Places/France/Paris"],
    ]


def test_rare_keywords_are_left_out(library, project):
    tag("100.jpg", "Scenes|beach", "birthday")
    tag("111.jpg", "wedding")
    project.add("ds", keywords=True)
    assert labels_in(project) == TRUTH
    assert project.progress.said("Left out 2 keywords")


def test_a_sidecar_that_does_not_parse_gives_no_partial_label(library, project):
    Path("ds/img/103.jpg.xmp").write_text("<x:xmpmeta")
    (skipped,) = project.add("ds", keywords=True).skipped
    assert "103.jpg.xmp" in skipped.reason
    assert "103.jpg" not in labels_in(project)


def test_refusals(project):
    put_photo("ds/1.jpg", 1)
    with pytest.raises(SceneError, match="has a keyword of yours"):
        project.add("ds", keywords=True)
    with pytest.raises(UsageError, match="--single-label"):
        project.add("ds", keywords=True, multi_label=False)

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scenecli import Project
from scenecli.jobs import identify, stamps
from scenecli.keywords.fields import HIERARCHY
from scenecli.keywords.packet import Packet
from scenecli.model.extractor import Extractor
from tests.images.test_rendering import dng
from tests.keywords.styles import STYLES, all_else, sidecar

BEACH = Path("library/beach-000.jpg")
KILLED_AT_THE_THIRD = """
import os, signal, sys
from scenecli import Project

def fsync(descriptor, calls=[]):
    calls.append(descriptor)
    if len(calls) == 3:
        os.ftruncate(descriptor, 200)
        os.kill(os.getpid(), signal.SIGKILL)

os.fsync = fsync
Project().classify_to_sidecars("library", model=sys.argv[1], min_confidence=0, unfamiliar=False)
"""


@pytest.fixture(scope="module")
def model(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    with Project(folder) as project:
        project.export(project.train(sample, method="color").run, folder / "colour.scene")
    return folder / "colour.scene"


@pytest.fixture
def library(sample):
    Path("library").mkdir()
    for photo in sample.glob("*/*-00[01].jpg"):
        shutil.copy(photo, "library")
    return Path("library")


@pytest.fixture
def described(monkeypatch):
    """The method of each descriptor that is computed."""
    methods, describe = [], Extractor.describe_batch

    def counting(self, sources, view=0):
        methods.extend([self.method] * len(sources))
        return describe(self, sources, view)

    monkeypatch.setattr(Extractor, "describe_batch", counting)
    return methods


def state(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def keywords(photo):
    return Packet(Path(f"{photo}.xmp").read_bytes()).items(HIERARCHY)


def test_a_rerun_reads_computes_and_writes_only_what_is_new(scene, model, library, sample, described, monkeypatch):
    monkeypatch.setattr(stamps, "TICK_NS", 0)
    Image.new("RGB", (120, 90), "magenta").save(library / "stranger.png")
    photos = state(library)
    command = ("classify", library, "--xmp", "--model", model)
    assert "Sidecars to write: 6 (6 new)" in scene(*command, "--dry-run").out
    assert state(library) == photos
    for row in scene(*command, "--json").json:
        kind = Path(row["path"]).name.split("-")[0]
        assert row["keywords"] == ([] if "stranger" in kind else [f"Auto scenes|Custom|{kind}"])
        assert [Packet(Path(path).read_bytes()).items(HIERARCHY)[0] for path in row["sidecars"]] == row["keywords"]
    first = state(library)
    assert photos.items() <= first.items() and len(first) == 13

    read, read_file = [], identify.read_file
    monkeypatch.setattr(identify, "read_file", lambda path: read.append(path) or read_file(path))
    described.clear()
    shutil.copy(sample / "city/city-002.jpg", library)
    assert "Sidecars written: 1 (1 new). Unchanged: 6. Left alone: 0." in scene(*command).out
    assert (read, described) == ([os.path.join(library, "city-002.jpg")], ["color"])
    assert first.items() <= state(library).items()
    assert os.listdir() == ["library"]


def test_a_photo_that_changes_or_turns_doubtful_loses_its_keyword(scene, model, library, sample, monkeypatch):
    monkeypatch.setattr(stamps, "TICK_NS", 0)
    scene("classify", library, "--xmp", "--model", model)
    shutil.copy(sample / "city/city-002.jpg", BEACH)
    scene("classify", *library.iterdir(), BEACH.absolute(), "--xmp", "--model", model)
    assert keywords(BEACH) == ["Auto scenes|Custom|city"]
    (row,) = scene("classify", BEACH, "--xmp", "--model", model, "--min-confidence", 1, "--json").json
    assert (row["accepted"], row["action"], keywords(BEACH)) == (False, "update", [])


def test_what_is_left_alone_is_named_and_sets_the_status(scene, model, library):
    Path(f"{BEACH}.xmp").write_text("<x:xmpmeta")
    out = scene("classify", library, "--xmp", "--model", model, status=3).out
    assert "beach-000.jpg.xmp: not well-formed XML" in out and "written: 5" in out


def test_an_unreadable_photo_keeps_its_sidecar(scene, model, library):
    scene("classify", library, "--xmp", "--model", model)
    BEACH.write_bytes(b"")
    scene("classify", library, "--xmp", "--model", model, "--csv", status=3)
    assert keywords(BEACH) == ["Auto scenes|Custom|beach"]


def test_a_raw_gets_the_short_name_and_an_apple_library_nothing(project, model, library):
    (library / "shot.dng").write_bytes(dng(np.asarray(Image.open(BEACH))))
    shutil.copy(BEACH, library / "shot.jpg")
    (originals := library / "Photos.photoslibrary/originals").mkdir(parents=True)
    shutil.copy(BEACH, originals)
    project.classify_to_sidecars(library, model=model)
    assert sorted(path.name for path in library.glob("shot*.xmp")) == ["shot.jpg.xmp", "shot.xmp"]
    assert os.listdir(originals) == [BEACH.name]
    assert {each.action for each in project.classify_to_sidecars(library, model=model)} == {"keep"}


def test_a_kill_part_way_loses_nothing(project, model, library):
    sidecars = [Path(f"{photo}.xmp") for photo in sorted(library.iterdir())]
    before = [style.encode() for style in STYLES.values()] * 2
    for path, data in zip(sidecars, before, strict=True):
        path.write_bytes(data)
    assert subprocess.run([sys.executable, "-c", KILLED_AT_THE_THIRD, model]).returncode == -signal.SIGKILL
    assert [path.read_bytes() == data for path, data in zip(sidecars, before, strict=True)] == [False] * 2 + [True] * 4
    assert len(os.listdir(library)) == 13
    results = project.classify_to_sidecars(library, model=model)
    assert [each.action for each in results] == ["keep"] * 2 + ["update"] * 4
    assert [all_else(path.read_bytes()) for path in sidecars] == list(map(all_else, before))
    assert len(os.listdir(library)) == 12


def test_a_photo_gets_each_of_several_labels(project, sample, library):
    outdoors = {"beach": "beach;nature", "forest": "forest;nature", "city": "city"}
    rows = [f"{photo},{outdoors[photo.parent.name]}" for photo in sorted(sample.glob("*/*.jpg"))]
    Path("tags.csv").write_text("\n".join(["path,labels", *rows]))
    project.train("tags.csv", method="color", multi_label=True)
    project.classify_to_sidecars(library)
    assert sorted(keywords(BEACH)) == ["Auto scenes|Custom|beach", "Auto scenes|Custom|nature"]


def test_a_model_with_no_confidence_must_be_told_to_go_ahead(scene, sample, library):
    scene("train", sample, "--method", "color", "--per-class", 2)
    assert "--min-confidence 0" in scene("classify", library, "--xmp", status=2).err
    assert not list(library.glob("*.xmp"))
    scene("classify", library, "--xmp", "--min-confidence", 0)
    assert list(library.glob("*.xmp"))


def test_builtin_scenes_and_a_run_share_descriptors_and_keep_to_their_branches(project, sample, library, described):
    run = project.train(sample, method="clip", per_class=2).run
    Image.open(BEACH).rotate(3).save(BEACH)
    described.clear()
    every = {"min_confidence": 0, "unfamiliar": False}
    (both,) = project.classify_to_sidecars(BEACH, run=run, builtin=True, **every)
    scene = f"Auto scenes|Built-in|{both.builtin.group}|{both.builtin.label}"
    assert (keywords(BEACH), described) == (["Auto scenes|Custom|beach", scene], ["clip"])
    project.classify_to_sidecars(BEACH, labels=["sea shore", "kitchen"], **every)
    assert keywords(BEACH) == [scene, "Auto scenes|Custom|sea shore"]
    project.classify_to_sidecars(BEACH, builtin=True, min_confidence=1)
    assert keywords(BEACH) == ["Auto scenes|Custom|sea shore"]
    (neither,) = project.classify_to_sidecars(BEACH, labels=["bowling alley", "kitchen"])
    assert (neither.unfamiliar, keywords(BEACH)) == (True, [])


def test_a_near_synonym_is_no_rival_of_a_word(project, data):
    aquarium = shutil.copy(min(data.glob("sun8/aquarium/*.jpg")), "tank.jpg")
    (tagged,) = project.classify_to_sidecars(aquarium, labels=["fish tank", "kitchen"], builtin=True)
    assert tagged.keywords == ["Auto scenes|Custom|fish tank", "Auto scenes|Built-in|culture|aquarium"]


def test_a_photo_whose_xmp_cannot_be_read_is_named_and_gets_no_sidecar(scene, model, library):
    Image.open(BEACH).save(BEACH, xmp=sidecar(flat=["mine"]).encode()[:-60])
    out = scene("classify", library, "--xmp", "--model", model, status=3).out
    assert "inside the photo is damaged" in " ".join(out.split()) and not Path(f"{BEACH}.xmp").exists()


def test_the_manuals_commands_embed_keywords_whatever_became_of_the_sidecar(scene, model, library, exiftool):
    page = (Path(__file__).parents[2] / "docs/keywords.md").read_text("utf-8")
    ours, theirs = re.search(r"^scene (.*--exiftool-args.*)\nexiftool (.*)", page, re.MULTILINE).groups()
    command = (*ours.replace("Pictures", "library").split(), "--model", model)
    exiftool("-overwrite_original", "-XMP:Subject=mine", BEACH)
    Path(f"{BEACH}.xmp").write_text("<x:xmpmeta")
    scene(*command, status=3)
    exiftool(*theirs.split())
    (beach,) = exiftool("-j", "-XMP:all", BEACH)
    assert (beach["Subject"], beach["HierarchicalSubject"]) == (["mine", "beach"], "Auto scenes|Custom|beach")
    before = state(library)
    scene(*command, status=3)
    assert exiftool(*theirs.split()).strip() == b"No JPEG needs to change."
    assert state(library) == before
    assert "not both" in scene(*command, "--dry-run", status=2).err


def test_arguments_for_exiftool_pass_over_a_photo_that_has_changed(scene, model, library, exiftool):
    scene("classify", BEACH, "--xmp", "--model", model, "--exiftool-args", "keywords.args")
    exiftool("-overwrite_original", "-P", "-XMP:Subject=beach", BEACH)
    before = state(library)
    assert b"failed condition" in subprocess.run(["exiftool", "-@", "keywords.args"], capture_output=True).stdout
    assert state(library) == before

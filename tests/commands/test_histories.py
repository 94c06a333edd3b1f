"""Any sequence of ordinary acts keeps two promises: a person's label stays with its picture, and no run is scored on a
relative of what it was fitted on."""

import contextlib
import hashlib
import io
import itertools
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from PIL import Image

from scenecli import Project, SceneError
from store import runs

CLASSES = ["beach", "city", "forest"]
SCENES = 28
any_number = st.integers(0, 999)


@cache
def frame(scene, shot):
    """The frames of one scene differ by a small shift, as in a burst."""
    rng = np.random.default_rng(scene)
    layers = [Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8)) for side in (6, 16)]
    still = Image.blend(*(layer.resize((100, 100), Image.Resampling.BICUBIC) for layer in layers), 0.4)
    still.crop((2 * shot, 0, 2 * shot + 96, 96)).save(data := io.BytesIO(), "JPEG")
    return data.getvalue()


@dataclass(eq=False)
class Picture:
    scene: int
    content: bytes
    path: Path
    away: bool = False
    # Its label in the list.
    row: str | None = None
    # What a person last said that it shows, and whether they said so by moving it to that class's folder.
    chosen: str | None = None
    by_folder: bool = False


class Histories(RuleBasedStateMachine):
    """A folder of classes, a pool in folders of years, and a list, as three sources of one dataset."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp()).resolve()
        self.project = Project(self.root)
        self.numbers = itertools.count()
        self.pictures, self.acts, self.runs, self.scene_of, self.given = [], [], [], {}, {}
        for scene, shot in itertools.product(range(SCENES), range(2)):
            folder = f"pool/{2023 + shot}" if scene % 4 == 3 else f"photos/{CLASSES[scene % 4]}"
            self.new_picture(scene, self.root / folder / self.new_name(), shot)
        for picture in self.pictures[:16]:
            picture.row = CLASSES[picture.scene % 2]
        self.write_list()
        self.project.add(self.root / "photos")
        self.project.add(self.root / "pool", dataset="photos", unlabelled=True)
        self.project.add(self.root / "list.csv", dataset="photos")
        for number in range(0, 4 * SCENES, 10):
            self.label(number)
        self.train(None)

    def teardown(self):
        self.project.close()
        shutil.rmtree(self.root)

    def new_name(self):
        return f"IMG_{next(self.numbers)}.jpg"

    def new_picture(self, scene, path, shot=0):
        self.pictures.append(Picture(scene, frame(scene, shot), path))
        self.write(self.pictures[-1])

    def write(self, picture):
        picture.path.parent.mkdir(parents=True, exist_ok=True)
        picture.path.write_bytes(picture.content)
        self.scene_of[hashlib.sha256(picture.content).hexdigest()] = picture.scene

    def write_list(self):
        rows = [f"{each.path},{each.row}\n" for each in self.pictures if each.row and not each.away]
        (self.root / "list.csv").write_text("path,label\n" + "".join(rows))

    def rescan(self):
        self.write_list()
        self.project.add(self.root / "pool")

    def pick(self, number, wanted=lambda picture: True):
        """Half of the time, one that a person has labelled."""
        there = [each for each in self.pictures if not each.away and wanted(each)]
        candidates = (number % 2 and [each for each in there if each.chosen]) or there
        return candidates[number // 2 % len(candidates)]

    def labels(self):
        return {Path(row.path): row.label for row in self.project.images()}

    def class_folders(self):
        return sorted((self.root / "photos").iterdir())

    def choose(self, picture, label, by_folder=False):
        if (shown := self.labels()[picture.path]) != label:
            self.acts.append((picture, shown if picture.chosen else None, picture.by_folder))
        picture.chosen, picture.by_folder = label, by_folder
        self.given.setdefault(picture, set()).add(label)

    @rule(number=any_number)
    def label(self, number):
        picture, label = self.pick(number), f"mine-{next(self.numbers)}"
        self.choose(picture, label)
        self.project.label(picture.path, label)

    @rule(number=any_number)
    def move_to_another_class(self, number):
        folders = self.class_folders()
        picture = self.pick(number, lambda each: each.path.parent in folders)
        target = folders[(folders.index(picture.path.parent) + 1) % len(folders)]
        self.choose(picture, target.name, by_folder=True)
        picture.path = picture.path.rename(target / self.new_name())
        self.rescan()

    @rule(number=any_number)
    def edit_a_row(self, number):
        picture = self.pick(number, lambda each: each.row in CLASSES)
        if sum(each.row == picture.row and not each.away for each in self.pictures) > 3:
            picture.row = f"mine-{next(self.numbers)}"
            self.choose(picture, picture.row)
            self.rescan()

    @precondition(lambda self: self.acts)
    @rule()
    def undo(self):
        picture, picture.chosen, picture.by_folder = self.acts.pop()
        self.project.undo_label()
        # The file may no longer be where the restored label came from, so the label is not followed further.
        picture.chosen = None if picture.by_folder else picture.chosen

    @rule(number=any_number)
    def rename_a_class(self, number):
        folder = self.class_folders()[number % len(CLASSES)]
        renamed = folder.rename(folder.with_name(f"class{next(self.numbers)}"))
        for picture in self.pictures:
            if picture.path.parent == folder:
                picture.path = renamed / picture.path.name
                if picture.by_folder and picture.chosen == folder.name:
                    picture.chosen = renamed.name
        self.rescan()

    @rule(number=any_number, retag=st.booleans(), rename=st.booleans())
    def retag_or_rename(self, number, retag, rename):
        picture = self.pick(number)
        picture.path.unlink()
        picture.path = picture.path.with_name(self.new_name()) if rename else picture.path
        picture.content = b"\xff\xd8\xff\xfe\x00\x06note" + picture.content[2:] if retag else picture.content
        self.write(picture)
        self.rescan()

    @rule(number=any_number)
    def swap_names(self, number):
        one = self.pick(number)
        other = self.pick(number // 3, lambda each: each.path.parent == one.path.parent)
        one.path, other.path = other.path, one.path
        self.write(one)
        self.write(other)
        self.rescan()

    @rule(number=any_number, name_reused=st.booleans())
    def take_away(self, number, name_reused):
        picture = self.pick(number)
        picture.path.unlink()
        picture.away = True
        if name_reused:
            self.new_picture(SCENES + next(self.numbers), picture.path)
        self.rescan()

    @precondition(lambda self: any(each.away for each in self.pictures))
    @rule()
    def bring_back(self):
        picture = next(each for each in self.pictures if each.away)
        picture.path, picture.away = picture.path.with_name(self.new_name()), False
        self.write(picture)
        self.rescan()

    @rule(source=st.sampled_from(["photos", "pool", "list.csv"]))
    def unmount_for_one_command(self, source):
        (self.root / source).rename(self.root / "unmounted")
        with contextlib.suppress(SceneError):
            self.project.extract(method="tiny")
        (self.root / "unmounted").rename(self.root / source)
        self.rescan()

    @rule(seed=any_number, val=st.sampled_from([0, 30]))
    def split(self, seed, val):
        self.project.split({"test": 30, "val": val}, seed=seed)
        sides = {(self.scene_of[row.hash], row.split) for row in self.project.images() if row.split}
        assert len(sides) == len({scene for scene, _ in sides})

    @rule(source=st.sampled_from([None, "pool", "photos"]))
    def train(self, source):
        self.runs.append(self.project.train(source and self.root / source, method="tiny", settings={"k": 1}).run)

    @invariant()
    def every_label_that_a_person_set_is_with_its_picture(self):
        labels = self.labels()
        for picture in (each for each in self.pictures if not each.away):
            label = labels[picture.path]
            assert label == (picture.chosen or label)
            assert not (label or "").startswith("mine") or label in self.given.get(picture, ())

    @invariant()
    def no_run_is_scored_on_a_relative_of_what_it_was_fitted_on(self):
        for run, split in itertools.product(self.runs[:1], ["val", "test"]):
            used = runs.images_of(self.project.open_store(), run)
            fitted = {self.scene_of[image.hash] for image in used if image.role == "train"}
            try:
                scored = self.project.predictions(run, split=split)
            except SceneError as error:
                assert "or a relative" in str(error) or f"no {split} photos" in str(error)
            else:
                assert not fitted & {self.scene_of[each.hash] for each in scored}


TestHistories = Histories.TestCase
# Shrinking a failure would take minutes.
TestHistories.settings = settings(max_examples=12, stateful_step_count=25, phases=[Phase.generate])

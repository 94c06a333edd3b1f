import io
import random
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from scenecli import Progress
from scenecli.analysis import relatives as search
from scenecli.images.decode import content_hash, preview
from scenecli.images.sample import PAINTERS, draw_scene
from scenecli.jobs.datasets.relatives import families
from store import cleaning, images, relatives
from store.database import Store
from store.images import Picture

NOBODY = Progress()


@pytest.fixture
def store(tmp_path):
    opened = Store(tmp_path / "scenes.db")
    yield opened
    opened.close()


def landscape(seed, width=200, height=150):
    """Noise at several scales, which has shapes and detail as a photo does."""
    rng = np.random.default_rng(seed)
    layers = [
        Image.fromarray(rng.normal(0, grain**0.5, (height // grain, width // grain)).astype(np.float32))
        for grain in (4, 10, 25)
    ]
    levels = sum(np.asarray(layer.resize((width, height), Image.Resampling.BICUBIC)) for layer in layers)
    return Image.fromarray((120 + 6 * levels).clip(0, 255).astype(np.uint8)).convert("RGB")


def noisy(photo, seed):
    levels = np.asarray(photo) + np.random.default_rng(seed).normal(0, 3, (photo.height, photo.width, 1))
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def jpeg(photo, **options):
    photo.save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def stored(store, photos, **options):
    files = [jpeg(photo, **options) for photo in photos]
    pictures = [Picture(content_hash(data), 200, 150, preview(data).thumbnail) for data in files]
    images.save_pictures(store, pictures)
    return [picture.hash for picture in pictures]


def grouped(store, hashes):
    """The places in `hashes` of each family's members."""
    found, groups = families(store, hashes, NOBODY), defaultdict(list)
    for place, content in enumerate(hashes):
        groups[found[content]].append(place)
    return list(groups.values())


def pan(frames, step):
    strip = landscape(0, width=200 + frames * step)
    return [strip.crop((left, 0, left + 200, 150)) for left in range(0, frames * step, step)]


def with_subject(photo, left):
    frame = photo.copy()
    frame.paste(landscape(99, 30, 50), (left, 50))
    return frame


CHANGES = {
    "resized": lambda photo: (photo, photo.resize((70, 52))),
    "recompressed": lambda photo: (photo, Image.open(io.BytesIO(jpeg(photo, quality=15)))),
    "mirrored": lambda photo: (photo, ImageOps.mirror(photo)),
    "burst": lambda photo: (photo.crop((10, 0, 200, 142)), photo.crop((0, 8, 190, 150)).point(lambda v: v * 1.15)),
    "cropped in a corner": lambda photo: (photo, photo.crop((30, 0, 200, 128))),
    "cropped and mirrored": lambda photo: (photo, ImageOps.mirror(photo.crop((5, 20, 175, 148)))),
    "turned": lambda photo: (photo.crop((8, 8, 192, 142)), photo.rotate(3).crop((8, 8, 192, 142))),
    "moving subject": lambda photo: (with_subject(photo, 60), with_subject(photo, 80)),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("earlier", [None, 0, 1])
def test_relatives_are_joined_whichever_came_first(store, change, earlier):
    pairs = [CHANGES[change](landscape(seed)) for seed in range(6)]
    if earlier is not None:
        families(store, stored(store, [pair[earlier] for pair in pairs]), NOBODY)
    hashes = stored(store, [photo for pair in pairs for photo in pair])
    assert grouped(store, hashes) == [[place, place + 1] for place in range(0, 12, 2)]


def sky(seed):
    top = random.Random(seed).randint(90, 110)
    return noisy(Image.linear_gradient("L").resize((200, 150)).point(lambda v: top + v / 3).convert("RGB"), seed)


def stamped_sky(seed):
    ImageDraw.Draw(photo := sky(seed)).text((120, 130), "2024-05-01", fill="orange")
    return photo


def runway(seed):
    pen = ImageDraw.Draw(lines := Image.new("RGB", (300, 300), "grey"))
    for row in range(80, 220, 7):
        pen.line([0, row, 300, row], random.Random(row).choice(["white", "black", "grey"]), 4)
    stretch = lines.rotate(35, Image.Resampling.BICUBIC).crop((50, 55 + seed, 250, 205 + seed))
    return Image.blend(stretch, landscape(seed), 0.3)


LOOKALIKES = {
    "drawn": lambda seed: draw_scene(list(PAINTERS)[seed % 5], seed),
    "deserts": lambda seed: draw_scene("desert", seed),
    "skies": sky,
    "stamped skies": stamped_sky,
    "framed": lambda seed: ImageOps.expand(landscape(seed), 30, "white"),
    "plain": lambda seed: Image.new("RGB", (40, 30), (4 * seed, 90, 90)),
}


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_photos_that_only_look_alike_stay_apart(store, kind):
    assert len(grouped(store, stored(store, map(LOOKALIKES[kind], range(40))))) == 40


def test_stretches_of_one_runway_do_not_form_a_chain(store):
    """They share every line, so a stray link is allowed."""
    assert len(grouped(store, stored(store, map(runway, range(40))))) >= 38


def test_a_plain_picture_is_joined_to_its_retagged_self(store):
    plain = [Image.new("RGB", (40, 30), "navy")]
    families(store, first := stored(store, plain), NOBODY)
    assert grouped(store, first + stored(store, plain, comment="holiday")) == [[0, 1]]


def test_a_pan_that_pauses_is_one_family(store):
    """Each frame's nearest are all of its own pause."""
    frames = [noisy(view, seed) for view in pan(12, step=8) for seed in range(12)]
    assert len(grouped(store, stored(store, frames))) == 1


def test_a_still_video_costs_a_few_comparisons_a_frame(store, monkeypatch):
    compared, prove, view = [], search._proven, landscape(0)
    monkeypatch.setattr(search, "_proven", lambda pairs, **rest: compared.append(len(pairs)) or prove(pairs, **rest))
    assert len(grouped(store, stored(store, [noisy(view, seed) for seed in range(300)]))) == 1
    assert 299 <= sum(compared) < 2 * 300


def test_a_late_frame_joins_two_families_under_their_least_hash(store):
    frames = pan(11, step=8)
    ends = stored(store, frames[:2] + frames[-2:])
    assert grouped(store, ends) == [[0, 1], [2, 3]]
    hashes = stored(store, frames)
    assert families(store, hashes, NOBODY) == dict.fromkeys(hashes, min(hashes))


def test_unknown_hashes_are_left_out_and_a_damaged_thumbnail_stops_nothing(store):
    images.save_pictures(store, [Picture("damaged", 1, 1, b"not a picture")])
    assert families(store, [], NOBODY) == {}
    assert families(store, ["unknown", "damaged"], NOBODY) == {"damaged": "damaged"}


class Meanwhile(Progress):
    """Does something once, in the middle of a search."""

    def __init__(self, action):
        self.actions = [action]

    def stage(self, name, total=None):
        if name == "Looking for relatives" and self.actions:
            self.actions.pop()()


def test_a_search_keeps_what_another_command_found_meanwhile(store):
    frames = pan(11, step=8)
    ends = stored(store, frames[:2] + frames[-2:])
    found = families(store, ends, Meanwhile(lambda: families(store, stored(store, frames), NOBODY)))
    assert len(set(found.values())) == 1


def test_an_interrupted_search_is_done_again(store):
    def interrupt():
        raise KeyboardInterrupt

    hashes = stored(store, pan(3, step=5))
    with pytest.raises(KeyboardInterrupt):
        families(store, hashes, Meanwhile(interrupt))
    assert grouped(store, hashes) == [[0, 1, 2]]


def test_gc_takes_the_rows_with_their_pictures_even_during_a_search(store):
    families(store, stored(store, [landscape(1)]), NOBODY)
    assert families(store, stored(store, pan(3, step=5)), Meanwhile(lambda: cleaning.collect(store))) == {}
    assert relatives.snapshot(store) == ([], [])


def test_a_search_loads_nothing_heavy(store):
    hashes = stored(store, pan(3, step=5))
    program = f"""
import sys, pathlib, scenecli, store.database
from scenecli.jobs.datasets.relatives import families
found = families(store.database.Store(pathlib.Path({str(store.path)!r})), {hashes}, scenecli.Progress())
print(len(set(found.values())), *{{"numba", "scipy", "torch"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "1\n"

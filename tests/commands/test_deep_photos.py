"""A model's bands and range, through the commands, the cache and the model file."""

import json
import sqlite3
import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import scenecli
from scenecli.config.runtime import Runtime
from scenecli.features.handmade.tiny import Tiny, TinySettings
from scenecli.images.sample import draw_scene
from scenecli.model.extractor import BATCH_PIXELS, Extractor
from scenecli.parallel import Budget
from store import runs
from store.chunks import checksum

KINDS = ["beach", "city", "forest"]
SPM = ["--method", "spm", "--set", "words=10", "--set", "scales=1", "--set", "alpha=20"]


def twelve_bits(rgb):
    return rgb.astype("u2") * 16


def five_bands(rgb):
    return twelve_bits(np.dstack([rgb[..., :1] // 9, rgb[..., ::-1], rgb[..., :1]]))


def write(root, convert=None, numbers=range(8)):
    for kind in KINDS:
        Path(root, kind).mkdir(parents=True, exist_ok=True)
        for number in numbers:
            image = draw_scene(kind, number)
            if convert is None:
                image.save(f"{root}/{kind}/{number}.png")
            else:
                values = convert(np.asarray(image))
                tifffile.imwrite(f"{root}/{kind}/{number}.tif", values, photometric="rgb", planarconfig="contig")


def vectors(scene, source, *flags):
    scene("add", source, "--split", "train", *flags)
    scene("extract", "--method", "color", "--out", f"{source}.npz")
    return np.load(f"{source}.npz")["features"]


def test_deep_many_band_and_mixed_datasets_give_the_vectors_of_their_twin(scene):
    write("plain")
    write("deep", twelve_bits)
    write("bands", five_bands)
    write("mixed", twelve_bits, range(0, 8, 2))
    write("mixed", None, range(1, 8, 2))
    plain = vectors(scene, "plain")
    for source, *flags in ["deep"], ["bands", "--bands", "4,3,2"], ["mixed"]:
        np.testing.assert_array_equal(vectors(scene, source, *flags), plain)


def test_many_bands_are_refused_until_three_that_exist_are_named(scene):
    write("bands", five_bands)
    assert "--bands" in scene("train", "bands", "--method", "tiny", status=2).err
    assert "has only 5" in scene("add", "bands", "--bands", "1,2,6", status=2).err
    scene("add", "bands", "--bands", "4,3,2")
    assert scene("train", "bands", "--method", "tiny", "--json").json["computed"] > 0
    write("more", five_bands, [9])
    assert "one choice" in scene("add", "more", "--dataset", "bands", "--bands", "1,2,3", status=2).err
    scene("add", "bands", "--bands", "1,2,3")
    assert scene("train", "--method", "tiny", "--json").json["cached"] == 0


def test_the_range_is_from_training_photos_and_renews_only_deep_descriptors(scene):
    write("set/train", twelve_bits)
    write("set/train", None, [8])
    write("set/test", lambda rgb: twelve_bits(rgb) * 2, [9])

    def trained():
        done = scene("train", "set", "--method", "tiny", "--json").json
        seen = scene("explain", "set/train/city/0.tif", "--json").json["rendering"]
        return done["computed"], seen["integers"]

    assert trained() == (27, [0, 4096])
    write("set/train", twelve_bits, [10])
    assert trained() == (3, [0, 4096])
    write("set/train", lambda rgb: twelve_bits(rgb) * 4, [11])
    assert trained() == (30, [0, 16384])


def test_an_exported_model_and_every_command_see_new_tiles_as_training_did(scene):
    write("bands", five_bands)
    write("new", five_bands, [20])
    write("twin", None, [20])
    tile, twin = "new/city/20.tif", "twin/city/20.png"
    scene("add", "bands", "--bands", "4,3,2")
    scene("train", *SPM)
    scene("export", 1, "model.scene")
    for found in scenecli.load("model.scene").classify([tile, twin]), scenecli.Project().classify([tile, twin]):
        assert found[0].top == found[1].top
    heats = [scene("explain", path, "--json").json["heat"] for path in (tile, twin)]
    words = [scene("view", "histogram", path, "--json").json["data"] for path in (tile, twin)]
    assert (heats[0], words[0]) == (heats[1], words[1])
    for features in [], ["--method", "color"]:
        matches = [scene("similar", path, *features, "--json").json for path in (tile, twin)]
        assert matches[0] == matches[1]


def test_what_cannot_be_used_is_named_and_counted(scene, photos):
    scene("train", "photos", "--method", "tiny")
    write("new", twelve_bits, [0])
    write("new", None, [1])
    Path("new/layers.psd").write_bytes(b"8BPS")
    classified = scene("classify", "new", status=3)
    assert "unsupported samples" in " ".join(classified.out.split())
    for said in classified.err, scene("similar", "new/city/1.png", "new").err:
        assert "Could not read 3 files" in said
        assert "unsupported formats: 1 .psd" in said


def test_an_older_run_keeps_its_black_descriptors_and_a_new_one_takes_none_of_them(scene):
    write("deep", twelve_bits)
    scene("add", "deep", "--split", "train")
    scene("train", "--method", "color")

    def sql(script):
        with sqlite3.connect(".scenes/scenes.db") as connection:
            connection.executescript(script)
        connection.close()

    def answers():
        return scene("classify", "deep", "--run", 1, "--json").json

    # The store as an upgrade leaves it, with the descriptors and thumbnails that Pillow's upper eight bits give.
    spec, arrays = runs.model(scenecli.Project().open_store(), 1)
    older = json.dumps({key: value for key, value in spec.items() if key != "rendering"})
    sql(f"UPDATE runs SET model = '{older}', checksum = {checksum(arrays, older.encode())}; DELETE FROM descriptors")
    before = answers()
    assert len({each["label"] for each in before}) == 1
    sql("DELETE FROM encodings; UPDATE images SET ctime_ns = 0")
    sql("UPDATE pictures SET thumbnail = (SELECT min(thumbnail) FROM pictures)")

    again = scene("train", "--method", "color", "--json").json
    assert (again["cached"], again["training_error"]) == (0, 0)
    assert answers() == before
    hashes = [photo["hash"] for photo in scene("images", "--json").json]
    assert len(set(scenecli.Project().thumbnails(hashes).values())) == 24


def test_a_batch_of_large_photos_is_described_a_few_at_a_time():
    class Counting(Tiny):
        def describe(self, images, codebook):
            batches.append(len(images))
            return super().describe(images, codebook)

    batches, side = [], round((0.6 * BATCH_PIXELS) ** 0.5)
    photos = [Image.new("L", (side, side), level) for level in range(5)]
    described = Extractor("tiny", Counting(TinySettings(), Runtime()), {}, None).describe_batch([*photos, b""])
    assert batches == [2, 2, 1]
    assert [each[0] for each in described[:5]] == list(range(5))
    assert described[5] == "empty file"


@pytest.mark.parametrize("size", [5, 50])
def test_a_budget_makes_a_thread_wait_for_bytes(size):
    budget, entered = Budget(10), threading.Event()

    def second():
        with budget.holding(size):
            entered.set()

    with budget.holding(6):
        threading.Thread(target=second).start()
        assert not entered.wait(0.05)
    assert entered.wait(30)


def test_a_model_is_scored_only_with_its_own_bands(scene):
    write("bands", five_bands)
    write("new", five_bands, [20])
    scene("train", "bands", "--method", "tiny", "--bands", "4,3,2")
    scene("evaluate", "--on", "new", "--bands", "4,3,2")
    for command in "evaluate", "mistakes":
        assert "4,3,2" in scene(command, "--on", "new", "--bands", "1,1,1", status=2).err

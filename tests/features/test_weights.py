import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError
from scenecli.features.backbones.dinov2 import Dinov2, Dinov2Settings
from scenecli.features.backbones.timm_model import TimmModel, TimmSettings
from scenecli.features.backbones.weights import Weights
from scenecli.progress import Progress
from scenecli.user_cache import remembered

CONTENT = bytes(3_000_000)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_weight_files_make_a_weights_folder(tmp_path):
    from_hub = Dinov2(Dinov2Settings(), Runtime())
    for place, content in from_hub.weight_files().items():
        (tmp_path / place).parent.mkdir(parents=True)
        (tmp_path / place).write_bytes(content)
    from_folder = Dinov2(Dinov2Settings(), Runtime(weights=tmp_path))
    assert from_folder.weights_id(Progress()) == from_hub.weights_id(Progress())


def test_the_hash_is_kept_until_the_file_changes(tmp_path, monkeypatch):
    path = tmp_path / "some/model/model.safetensors"
    path.parent.mkdir(parents=True)
    for content in (b"one", b"other"):
        path.write_bytes(content)
        assert Weights("some/model", tmp_path).sha256(Progress()) == hashlib.sha256(content).hexdigest()
    monkeypatch.delattr(hashlib, "file_digest")
    assert Weights("some/model", tmp_path).sha256(Progress()) == hashlib.sha256(b"other").hexdigest()


@pytest.mark.parametrize("precision", ["auto", "float32"])
@pytest.mark.parametrize("content", [b"", b"<html>", save({"other": np.ones(3)})], ids=["empty", "html", "foreign"])
def test_damaged_or_foreign_weights_are_refused(tmp_path, content, precision):
    path = tmp_path / Dinov2.repository / "model.safetensors"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    with pytest.raises(SceneError, match="damaged"):
        Dinov2(Dinov2Settings(size=28), Runtime("cpu", precision, tmp_path)).load(Progress())


@pytest.mark.parametrize(
    "change",
    [
        lambda tensors: {f"module.{name}": values for name, values in tensors.items()},
        lambda tensors: {name: values for name, values in tensors.items() if name != "layer3.1.bn2.running_var"},
        lambda tensors: tensors | {"layer1.2.conv1.weight": tensors["layer1.1.conv1.weight"]},
    ],
    ids=["renamed", "one missing", "a deeper network"],
)
def test_timm_refuses_weights_that_do_not_fit(tmp_path, change):
    stock = TimmModel(TimmSettings(), Runtime())
    path = tmp_path / stock.repository / "model.safetensors"
    path.parent.mkdir(parents=True)
    path.write_bytes(save(change(load_file(stock.weights.file(Progress())))))
    with pytest.raises(SceneError, match=r"it lacks|the model has no layer1\.2"):
        TimmModel(TimmSettings(), Runtime("cpu", weights=tmp_path)).load(Progress())


def test_racing_writers_leave_one_whole_file_and_a_damaged_one_is_made_again(cache):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: remembered("kind", 1, lambda: CONTENT), range(8))) == {CONTENT}
    (path,) = (cache / "kind").iterdir()
    assert remembered("kind", 1, lambda: b"new") == CONTENT
    path.write_bytes(path.read_bytes()[:1000])
    assert remembered("kind", 1, lambda: b"new") == b"new"


def test_a_cache_that_cannot_be_written_is_no_obstacle(cache):
    cache.write_text("a file in the folder's place")
    assert remembered("kind", 1, lambda: b"made") == b"made"

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save

from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError
from scenecli.features.backbones import weights
from scenecli.features.backbones.dinov2 import Dinov2, Dinov2Settings
from scenecli.features.backbones.timm_model import TimmModel, TimmSettings
from scenecli.features.backbones.weights import Weights
from scenecli.progress import Progress
from scenecli.user_cache import remembered

CONTENT = bytes(3_000_000)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on loopback that has `some/model` and never answers for `silent/model`. Gives its list of requests."""
    requests, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            if self.path.startswith("/silent/"):
                over.wait()
                return
            self.send_response(200 if self.path.startswith("/some/model/") else 404)
            self.send_header("ETag", f'"{SHA256}"')
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(CONTENT)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield requests
        over.set()
        server.shutdown()


class Counter(Progress):
    total, done, said = None, 0, ""

    def note(self, text):
        self.said = text

    def stage(self, name, total=None):
        self.total = total

    def advance(self, steps=1):
        self.done += steps


def test_weights_are_downloaded_once_with_progress_and_then_need_no_request(hub):
    progress = Counter()
    assert Weights("some/model").sha256(progress) == SHA256
    assert (progress.total, progress.done) == (3, 3)
    assert progress.said == "Downloading some/model/model.safetensors once: 3 MB."
    hub.clear()
    assert Weights("some/model").file(progress).read_bytes() == CONTENT
    assert hub == []


def test_weights_are_still_found_after_the_repository_moves_on(hub, tmp_path):
    path = Weights("some/model").file(Progress())
    (tmp_path / "hub/models--some--model/refs/main").write_text("b" * 40)
    assert Weights("some/model").on_disk("model.safetensors") == path


@pytest.mark.parametrize(("name", "offline"), [("silent/model", False), ("no/model", False), ("some/model", True)])
def test_a_failed_download_names_the_remedies_in_one_line(hub, monkeypatch, name, offline):
    monkeypatch.setattr(weights, "_PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    with pytest.raises(SceneError, match=rf"^Could not download {name}.*--weights.*fisher, spm.*$"):
        Weights(name).file(Progress())


def test_a_folder_is_the_only_place_looked_in(hub, tmp_path):
    with pytest.raises(SceneError, match=r"hf download some/model model\.safetensors"):
        Weights("some/model", tmp_path).file(Progress())
    assert hub == []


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

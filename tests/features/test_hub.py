import hashlib
import os
import shutil
import socket
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save

from scenecli import Project, load
from scenecli.errors import SceneError
from scenecli.features.backbones import hub as hub_module
from scenecli.features.backbones.weights import PINS, Weights
from scenecli.progress import Progress
from tests.features.stand_in_hub import Hub

MODEL, RESNET = "some/model", "timm/resnet18.a1_in1k"
OLD, NEW = bytes(3_000_000), b"new"
TIMM = {"method": "timm", "per_class": 4}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def point_at(monkeypatch, address):
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")


@pytest.fixture(scope="module")
def resnets():
    """The real weights, and a later upload."""
    path = Weights(RESNET).file(Progress())
    tensors = load_file(path)
    return path.read_bytes(), save(tensors | {"conv1.weight": -tensors["conv1.weight"]})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        point_at(monkeypatch, server.address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: None))
        monkeypatch.setattr(hub_module, "_PAUSE_SECONDS", 0)
        server.first = server.upload(MODEL, OLD)
        yield server
        server.shutdown()


class Counter(Progress):
    def __init__(self):
        self.total, self.done, self.said = None, 0, []

    def note(self, text):
        self.said.append(text)

    def stage(self, name, total=None):
        self.total = total

    def advance(self, steps=1):
        self.done += steps


def test_weights_are_downloaded_once_with_progress_and_then_need_no_request(hub):
    progress = Counter()
    assert Weights(MODEL).sha256(progress) == sha256(OLD)
    assert (progress.total, progress.done) == (3, 3)
    assert progress.said == ["Downloading some/model/model.safetensors once: 3 MB."]
    hub.upload(MODEL, NEW)
    hub.requests.clear()
    for weights in Weights(MODEL), Weights(MODEL, wanted=sha256(OLD)):
        assert weights.file(progress).read_bytes() == OLD
    assert hub.requests == []


def test_weights_are_still_found_after_the_repository_moves_on(hub, tmp_path):
    path = Weights(MODEL).file(Progress())
    (tmp_path / "hub/models--some--model/refs/main").write_text("b" * 40)
    assert Weights(MODEL).on_disk("model.safetensors") == path


def test_a_pin_outranks_a_later_upload_on_the_hub_and_in_the_cache(hub, monkeypatch):
    hub.upload(MODEL, NEW)
    with monkeypatch.context() as patch:
        patch.setitem(PINS, MODEL, hub.first)
        assert Weights(MODEL).sha256(Progress()) == sha256(OLD)
        assert Weights(MODEL, wanted=sha256(NEW)).file(Progress()).read_bytes() == NEW
        assert Weights(MODEL).sha256(Progress()) == sha256(OLD)
    assert Weights(MODEL).sha256(Progress()) == sha256(NEW)


@pytest.mark.parametrize("faults", [[], [(403,)]], ids=["missing", "forbidden"])
def test_a_hub_that_lacks_the_pinned_revision_gives_its_latest_with_a_note(hub, monkeypatch, faults):
    monkeypatch.setitem(PINS, MODEL, "f" * 40)
    hub.faults["HEAD"] += faults
    assert Weights(MODEL).sha256(progress := Counter()) == sha256(OLD)
    assert "does not serve revision fffffff" in progress.said[0]


def test_a_hash_is_found_in_the_history_and_no_other_file_is_downloaded(hub, tmp_path):
    for content in (NEW, None):
        hub.upload(MODEL, content)
    assert Weights(MODEL, wanted=sha256(OLD)).file(Progress()).read_bytes() == OLD
    with pytest.raises(SceneError, match=r"weights here differ.*--weights"):
        Weights(MODEL, wanted=sha256(b"never uploaded")).file(Progress())
    assert [path.parent.name for path in tmp_path.glob("hub/*/snapshots/*/*")] == [hub.first]


def test_a_copy_that_was_damaged_in_the_cache_is_named(hub):
    (path := Weights(MODEL).file(Progress()).resolve()).write_bytes(b"cut short")
    with pytest.raises(SceneError, match=f"{path} is damaged"):
        Weights(MODEL, wanted=sha256(OLD)).file(Progress())
    path.unlink()
    assert Weights(MODEL, wanted=sha256(OLD)).file(Progress()).read_bytes() == OLD


@pytest.mark.parametrize("wanted", [None, sha256(OLD)])
@pytest.mark.parametrize(("method", "faults"), [("HEAD", [(503,)] * 3), ("GET", [(503,)]), ("HEAD", [(None,)])])
def test_a_passing_fault_does_not_fail_a_download(hub, method, faults, wanted):
    if wanted:
        hub.upload(MODEL, NEW)
    hub.faults[method] += faults
    assert Weights(MODEL, wanted=wanted).file(Progress()).read_bytes() == OLD
    assert hub.faults[method] == []


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ((401, "GatedRepo"), "gated.*Accept its terms"),
        ((403, "GatedRepo"), "gated.*hf auth login"),
        ((401, "RepoNotFound"), "no such model, or it is private"),
        ((404, "EntryNotFound"), "no such file"),
        ((403,), "refuses it"),
        ((503,), "503.*Try again later"),
    ],
)
def test_a_refusal_is_named_in_one_line_and_not_taken_for_a_lost_connection(hub, monkeypatch, fault, words):
    monkeypatch.setitem(PINS, MODEL, hub.first)
    hub.faults["HEAD"] += [fault] * 20
    with pytest.raises(SceneError, match=rf"^Could not download {MODEL}.*{words}.*--weights.*fisher, spm.*$") as raised:
        Weights(MODEL).file(Progress())
    assert "Connect" not in str(raised.value)


def test_only_a_lack_of_connection_says_to_connect(hub, monkeypatch, tmp_path):
    (tmp_path / "hub").write_text("a file in the folder's place")
    with pytest.raises(SceneError, match="Set HF_HOME"):
        Weights(MODEL).file(Progress())
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(SceneError, match="Connect to the Hugging Face hub"):
            Weights(MODEL).file(Progress())
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(SceneError, match="HF_HUB_OFFLINE"):
            Weights(MODEL).file(Progress())


def test_the_two_bars_of_xet_count_once():
    reporting = pytest.importorskip("huggingface_hub.utils._xet_progress_reporting")
    progress, size, shown = Counter(), 10**7, []
    bar = hub_module._megabyte_bar(progress, size)
    with reporting.XetDownloadProgressReporter(reconstruction_desc="", total=size, log_level=0, tqdm_class=bar) as xet:
        for received, written in (4, 0), (8, 5), (11, 10):
            rates = {"total_bytes_completion_rate": None, "total_transfer_bytes_completion_rate": None}
            done = {"total_transfer_bytes_completed": received * 10**6, "total_bytes_completed": written * 10**6}
            xet.update_progress(SimpleNamespace(total_bytes=size, **done, **rates))
            shown.append(progress.done)
    assert shown == [4, 8, 10]


def test_an_interrupted_download_is_not_said_to_resume_and_leaves_no_weights(hub):
    class Interrupting(Counter):
        def advance(self, steps=1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Weights(MODEL).file(progress := Interrupting())
    assert "start again" in progress.said[-1]
    assert Weights(MODEL).on_disk("model.safetensors") is None


def test_a_folder_is_the_only_place_looked_in(hub, tmp_path):
    with pytest.raises(SceneError, match=r"hf download some/model model\.safetensors"):
        Weights(MODEL, tmp_path).file(Progress())
    assert hub.requests == []


def test_a_new_upload_strands_no_run_and_no_model_file(resnets, hub, project, sample, monkeypatch, tmp_path):
    monkeypatch.delitem(PINS, RESNET)
    photo = sample / "city" / "city-000.jpg"
    hub.upload(RESNET, resnets[0])
    project.train(sample, **TIMM)
    project.export(1, "model.scene")
    (before,) = project.classify(photo)

    hub.upload(RESNET, resnets[1])
    shutil.rmtree(tmp_path / "hub")
    assert project.train(sample, **TIMM).details["weights"] == {RESNET: sha256(resnets[1])}
    (after,) = load("model.scene").classify(photo)
    assert after.score == pytest.approx(before.score, abs=1e-4)
    hub.requests.clear()
    with Project() as reopened:
        assert next(iter(reopened.classify(photo, run=1))).score == before.score
        assert next(iter(reopened.classify(photo, run=2))).score != before.score
    assert hub.requests == []


def test_a_resumed_sweep_keeps_to_its_first_weights(resnets, hub, project, sample, monkeypatch, tmp_path):
    def stop_at_the_second_trial(name, total=None):
        if name.startswith("Trial 2/"):
            raise KeyboardInterrupt

    monkeypatch.delitem(PINS, RESNET)
    hub.upload(RESNET, resnets[0])
    project.add(sample)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(project.progress, "stage", stop_at_the_second_trial)
        project.sweep({"C": [1, 2]}, **TIMM)
    hub.upload(RESNET, resnets[1])
    shutil.rmtree(tmp_path / "hub")
    assert Weights(RESNET).sha256(Progress()) == sha256(resnets[1])
    trials = project.sweep({"C": [1, 2]}, **TIMM).trials
    assert [project.model(each.run).weight_hashes for each in trials] == [{RESNET: sha256(resnets[0])}] * 2


def test_the_hubs_own_variables_choose_the_hub_and_the_cache(hub, tmp_path):
    script = f"""
from scenecli import Progress
from scenecli.features.backbones.weights import Weights
print(Weights({MODEL!r}, wanted={sha256(OLD)!r}).file(Progress()))
"""
    hub.upload(MODEL, NEW)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub.address, "HF_HOME": str(tmp_path / "home")}
    path = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip()
    assert path == str(tmp_path / "home/hub/models--some--model/snapshots" / hub.first / "model.safetensors")

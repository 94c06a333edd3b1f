import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

from scenecli import Project, load
from scenecli.config import hardware
from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError, UsageError
from scenecli.features.backbones import base as backbone
from scenecli.features.backbones.dinov2 import Dinov2, Dinov2Settings
from scenecli.features.backbones.timm_model import TimmModel, TimmSettings
from scenecli.features.engines.engine import OnnxEngine, TorchEngine, VnniEngine
from scenecli.features.unit import unit_rows
from scenecli.parallel import parallel_map
from scenecli.progress import Progress
from scenecli.reference import dinov2 as reference

CPU, FLOAT32 = Runtime("cpu"), Runtime("cpu", "float32")
ONNX = Runtime("cpu", own_kernels=False)


@pytest.fixture(scope="module")
def images(sample):
    return [Image.open(min(folder.iterdir())).convert("RGB") for folder in sorted(sample.iterdir())]


def cosines(ours, theirs):
    return (unit_rows(ours) * unit_rows(theirs)).sum(axis=1)


@pytest.mark.parametrize("runtime", [CPU, ONNX, FLOAT32], ids=["int8", "onnx", "float32"])
def test_dinov2_matches_the_stock_model(images, runtime):
    (difference,) = reference.check(images[0], runtime)
    assert difference.passed


def test_int8_keeps_what_tells_real_photos_apart(data):
    photos = [Image.open(path).convert("RGB") for path in sorted(data.glob("scene15/train/*/*"))[::200]]
    feature = Dinov2(Dinov2Settings(), CPU)
    exact = reference.stock_descriptors(feature, photos)
    mean = exact.mean(axis=0)
    assert cosines(feature.describe(photos, {}) - mean, exact - mean).min() > 0.99


@pytest.mark.parametrize("runtime", [CPU, ONNX], ids=["int8", "onnx"])
@pytest.mark.parametrize("size", [28, 168])
def test_a_descriptor_depends_on_neither_batch_nor_order_nor_thread(images, size, runtime):
    assert_independent(Dinov2(Dinov2Settings(size), runtime), images)


def assert_independent(feature, images):
    photos = [*images, Image.new("RGB", (1, 1)), Image.new("RGB", (1, 5000), "white"), images[0].rotate(90)]
    alone = np.array(list(parallel_map(lambda photo: feature.describe([photo], {})[0], photos)))
    assert alone.shape == (len(photos), feature.length())
    for count in (2, 3, 5, 7):
        order = np.random.default_rng(count).integers(len(photos), size=count)
        np.testing.assert_array_equal(feature.describe([photos[place] for place in order], {}), alone[order])


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_the_short_formats_of_other_hardware_stay_close_to_float32(images, monkeypatch, precision):
    features = [Dinov2(Dinov2Settings(size=28), CPU), TimmModel(TimmSettings(), CPU)]
    if precision == "float16":
        # Emulated float16 convolutions take minutes.
        features.pop()
    exact = [type(feature)(feature.settings, FLOAT32).describe(images[:1], {}) for feature in features]
    monkeypatch.setattr(backbone, "choose_engine", lambda network, _: TorchEngine(network, "cpu", precision))
    for feature, theirs in zip(features, exact, strict=True):
        ours = feature.describe(images[:1], {})
        assert feature.descriptor_key()["precision"] == precision
        assert ours.dtype == np.float32
        assert not np.allclose(ours, theirs, atol=1e-5)
        assert cosines(ours, theirs).min() > 0.99


def test_the_default_method_starts_without_torch_or_a_network_client():
    Dinov2(Dinov2Settings(), CPU).load(Progress())
    assert TimmModel(TimmSettings(), CPU).weights_id(Progress())
    script = """
import sys
from PIL import Image
from scenecli.features.backbones.dinov2 import Dinov2, Dinov2Settings, Runtime
from scenecli.features.backbones.timm_model import TimmModel, TimmSettings
Dinov2(Dinov2Settings(), Runtime("cpu")).describe([Image.new("RGB", (9, 9))], {})
resnet = TimmModel(TimmSettings(), Runtime("cpu"))
resnet.length(), resnet.descriptor_key(), resnet.weights_id(None)
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "timm", "onnx", "huggingface_hub.file_download"} & set(loaded)


def test_the_transform_centres_and_normalises():
    feature = Dinov2(Dinov2Settings(), CPU)
    descriptors = np.array([[1, 1], [4, 5], [7, 9]], np.float32)
    vectors = feature.transform(descriptors, feature.fit(descriptors))
    np.testing.assert_allclose(vectors, [[-0.6, -0.8], [0, 0], [0.6, 0.8]])
    assert descriptors[0].tolist() == [1, 1]


def test_a_size_between_patches_is_refused():
    with pytest.raises(UsageError, match="such as 196"):
        Dinov2(Dinov2Settings(size=200), CPU)


def test_a_timm_model_uses_its_own_preprocessing(images):
    import timm

    stock = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(stock))
    photos = [images[0], images[1].resize((90, 400))]
    with torch.inference_mode():
        theirs = stock(torch.stack([transform(photo) for photo in photos]))
    feature = TimmModel(TimmSettings("resnet18"), FLOAT32)
    assert feature.length() == 512
    np.testing.assert_allclose(feature.describe(photos, {}), theirs, atol=2e-4)
    assert feature.describe([Image.new("RGB", (1, 50_000))], {}).shape == (1, 512)


def test_describing_leaves_torchs_threads_alone(images):
    before = torch.get_num_threads()
    TimmModel(TimmSettings(), FLOAT32).describe(images[:1], {})
    assert torch.get_num_threads() == before == next(parallel_map(lambda _: torch.get_num_threads(), [0]))


@pytest.mark.parametrize("name", ["resnet81", "resnet18.nothing", "hf-hub:some/model", "local-dir:.", "../x", ""])
def test_only_timms_own_names_are_accepted(name):
    with pytest.raises(UsageError, match="Unknown timm model"):
        TimmModel(TimmSettings(name), CPU).length()


def test_a_model_too_large_for_memory_is_refused_before_loading(monkeypatch):
    monkeypatch.setattr(backbone, "_loaded", {})
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**6))
    monkeypatch.setattr("psutil.swap_memory", lambda: SimpleNamespace(free=0))
    with pytest.raises(SceneError, match="Too little memory"):
        TimmModel(TimmSettings(), CPU).load(Progress())


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (lambda _: torch.empty(2**58), "Too little memory"),
        (lambda _: np.empty(2**58), "Too little memory"),
        (lambda _: np.array([[np.inf]]), "--precision float32"),
    ],
)
def test_a_failing_network_is_explained(images, monkeypatch, network, message):
    monkeypatch.setattr(backbone, "_loaded", {})
    feature = Dinov2(Dinov2Settings(), CPU)
    monkeypatch.setattr(type(feature.engine), "start", lambda *_: network)
    with pytest.raises(SceneError, match=message):
        feature.describe(images[:1], {})


@pytest.mark.skipif(hardware.device_name(Runtime()) == "cpu", reason="needs a GPU")
@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_a_gpu_agrees_with_the_cpu(images, precision):
    for kind in (Dinov2, TimmModel):
        on_gpu = kind(kind.Settings(), Runtime(precision=precision)).describe(images, {})
        assert cosines(on_gpu, kind(kind.Settings(), FLOAT32).describe(images, {})).min() > 0.99


def test_a_bug_while_loading_is_not_blamed_on_the_weights(monkeypatch):
    monkeypatch.setattr(backbone, "_loaded", {})
    monkeypatch.setattr("timm.create_model", lambda *_, **__: torch.ones(2) @ torch.ones(3))
    monkeypatch.setattr(Dinov2, "_transformer", lambda *_: {}["typo"])
    with pytest.raises(RuntimeError):
        Dinov2(Dinov2Settings(), FLOAT32).load(Progress())
    with pytest.raises(KeyError, match="typo"):
        Dinov2(Dinov2Settings(size=42), CPU).load(Progress())


def test_a_new_engine_version_renews_the_caches_and_keeps_stored_models(project, sample, monkeypatch):
    def train():
        project.progress.stages.clear()
        run = project.train(sample, method="dinov2", per_class=8, settings={"size": 28}).run
        return next(each.computed for each in project.runs() if each.run == run)

    photo = sample / "city" / "city-000.jpg"
    with Project(device="cpu", progress=project.progress) as project:
        computed = train()
        project.export(1, "model.scene")
        (before,) = project.classify(photo)
        monkeypatch.setattr(TorchEngine, "version", TorchEngine.version + 1)
        assert train() == 0

        for engine in (OnnxEngine, VnniEngine):
            monkeypatch.setattr(engine, "version", engine.version + 10)
        assert train() == computed > 0
        assert any(stage.startswith("Preparing") for stage in project.progress.stages)
    with Project(device="cpu") as reopened:
        for model in (reopened.model(1), load("model.scene", device="cpu")):
            (after,) = model.classify(photo)
            assert (after.label, after.confidence) == (before.label, pytest.approx(before.confidence))

"""GPUs, with stand-ins for torch's failures. The messages are torch's own."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
import torch

from scenecli import Project
from scenecli.classifiers.networks import training
from scenecli.config import hardware
from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError
from scenecli.features.backbones import base as backbone
from scenecli.features.backbones.dinov2 import Dinov2, Dinov2Settings
from scenecli.features.backbones.timm_model import TimmModel, TimmSettings
from scenecli.features.engines import torch_device
from scenecli.features.engines.device_faults import explained
from scenecli.features.engines.engine import TorchEngine, choose_engine
from scenecli.features.engines.torch_network import TorchNetwork
from scenecli.model.model import FEW_PHOTOS

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
NO_MEMORY = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB."),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("MPS backend out of memory (MPS allocated: 7.23 GB, max allowed: 9.07 GB)."),
    RuntimeError("Invalid buffer size: 19.45 GB"),
]
SMALL = {"method": "dinov2", "settings": {"size": 56}}


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.fixture
def machine(monkeypatch):
    """Call it to give this machine a GPU on which the first kernel does as `kernel` does."""

    def fit(gpu, kernel=lambda _: None, available=lambda: True):
        monkeypatch.setattr(hardware, "has_driver", lambda kind: kind == gpu)
        hardware._fault.cache_clear()
        # Only for the test of the GPU, whose result is kept: torch's optimisers would believe it too.
        with monkeypatch.context() as patch:
            for backend in (torch.cuda, torch.backends.mps):
                patch.setattr(backend, "is_available", available)
            patch.setattr(hardware, "_run_kernels", kernel)
            hardware.device_name(Runtime())

    yield fit
    hardware._fault.cache_clear()


@pytest.fixture
def tf32():
    """torch's two switches, turned on as a program might."""
    switches = torch.backends.cuda.matmul, torch.backends.cudnn.conv
    before = [each.fp32_precision for each in switches]
    for each in switches:
        each.fp32_precision = "tf32"
    yield lambda: {each.fp32_precision for each in switches}
    for each, value in zip(switches, before, strict=True):
        each.fp32_precision = value


@pytest.mark.parametrize(
    ("gpu", "bfloat16", "transformer", "others"),
    [
        (None, False, "int8", "float32"),
        (None, True, "int8", "bfloat16"),
        ("cuda", True, "bfloat16", "bfloat16"),
        ("cuda", False, "float16", "float16"),
        ("mps", False, "float16", "float16"),
    ],
)
def test_each_machine_gets_its_fast_format(machine, monkeypatch, gpu, bfloat16, transformer, others):
    machine(gpu)
    monkeypatch.setattr(hardware, "_has_bfloat16", lambda _: bfloat16)
    assert hardware.device_name(Runtime()) == (gpu or "cpu")
    assert hardware.fallback_note(Runtime()) is None
    assert Dinov2(Dinov2Settings(), Runtime()).descriptor_key()["precision"] == transformer
    assert TimmModel(TimmSettings(), Runtime()).engine.precision == others
    assert Dinov2(Dinov2Settings(), Runtime(precision="float32")).engine.precision == "float32"
    with pytest.raises(SceneError, match="--device cpu"):
        hardware.device_name(Runtime("mps" if gpu == "cuda" else "cuda"))


def test_the_trial_kernels_are_sound():
    assert hardware._run_kernels("cpu") is None
    with pytest.raises(RuntimeError, match="meta"):
        hardware._run_kernels("meta")


@pytest.mark.parametrize("method", [["dinov2", "--set", "size=56"], ["mlp", "--set", "epochs=1"]], ids=lambda m: m[0])
def test_a_gpu_that_cannot_run_a_kernel_gives_way_to_the_cpu_unless_it_is_named(machine, scene, sample, method):
    machine("cuda", failing(torch.AcceleratorError(f"{NO_KERNEL}\nCUDA kernel errors might be reported later.")))
    said = " ".join(scene("train", sample, "-m", *method).err.split())
    assert said.count(f"Using the CPU, because the CUDA GPU does not work ({NO_KERNEL}).") == 1
    refusal = scene("train", sample, "-m", *method, "--device", "cuda", status=1).err
    assert f"No CUDA GPU is usable ({NO_KERNEL}). Use --device cpu." in refusal
    assert "delete" not in refusal


def test_an_old_driver_is_named_and_a_hidden_gpu_is_not(machine):
    old = "CUDA initialization: The NVIDIA driver on your system is too old (found version 11040)"
    machine("cuda", available=lambda: warnings.warn(f"{old}. Please update it.", stacklevel=1))
    assert old in hardware.fallback_note(Runtime())
    machine("cuda", available=lambda: False)
    assert (hardware.device_name(Runtime()), hardware.fallback_note(Runtime())) == ("cpu", None)


@pytest.mark.parametrize("error", NO_MEMORY)
def test_a_batch_that_does_not_fit_is_halved_down_to_one_photo(error):
    def network(room):
        def forward(_, batch):
            return batch.mean(dim=(2, 3)) if len(batch) <= room else failing(error)()

        return TorchNetwork(torch.nn.Identity(), forward, "cpu", "float32")

    pixels = np.random.default_rng(0).random((7, 4, 4, 3), np.float32)
    np.testing.assert_allclose(network(room=1)(pixels), pixels.mean(axis=(1, 2)), rtol=1e-6)
    with pytest.raises(SceneError, match=r"memory on the GPU.*--device cpu"), explained("cuda", "this", "less"):
        network(room=0)(pixels)


@pytest.mark.parametrize("step", ["_passes", "predict"])
def test_a_network_that_runs_out_of_memory_names_the_batch_size(project, sample, monkeypatch, step):
    order = {"method": "mlp", "settings": {"epochs": 1}}
    project.train(sample, **order)
    monkeypatch.setattr(training, "_inputs", failing(NO_MEMORY[2]))
    with pytest.raises(SceneError, match=r"Too little memory.*batch_size"):
        project.evaluate() if step == "predict" else project.train(sample, **order)


def test_a_gpu_that_fails_later_is_blamed_and_a_bug_is_not():
    with pytest.raises(SceneError, match=f"GPU failed in training .{NO_KERNEL}"), explained("cuda", "training", ""):
        raise torch.AcceleratorError(NO_KERNEL)
    with pytest.raises(RuntimeError, match="size"), explained("cuda", "training", ""):
        torch.ones(2) @ torch.ones(3)


def test_nothing_on_mps_has_its_channels_last(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", lambda self, *_, **__: self)
    pixels = np.zeros((2, 4, 4, 3), np.uint8)
    assert training._inputs(pixels, torch.device("mps")).is_contiguous()
    assert training._inputs(pixels, torch.device("cuda")).is_contiguous(memory_format=torch.channels_last)
    monkeypatch.undo()
    move = torch.nn.Module.to
    monkeypatch.setattr(torch.nn.Module, "to", lambda self, to, **rest: move(self, to, **rest) if rest else self)
    for device in ("mps", "cuda"):
        TorchNetwork(layer := torch.nn.Conv2d(3, 8, 3), lambda *_: None, device, "float16")
        assert layer.weight.is_contiguous() == (device == "mps")


def test_float32_turns_tf32_off_only_while_it_works(machine, monkeypatch, tf32):
    machine("cuda")
    first, second = (torch_device.working_on(Runtime(precision="float32"), "this", "less") for _ in range(2))
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    with torch_device.deterministic_convolutions():
        assert tf32() == {"ieee"}
    second.__exit__(KeyboardInterrupt, KeyboardInterrupt(), None)
    with torch_device.working_on(Runtime(), "this", "less"):
        assert tf32() == {"tf32"}

    seen = []
    monkeypatch.setattr(torch.Tensor, "to", lambda self, *_, **__: self)
    network = TorchNetwork(torch.nn.Identity(), lambda _, batch: seen.append(tf32()) or batch, "cuda", "float32")
    network(np.zeros((1, 4, 4, 3), np.float32))
    assert (seen, tf32()) == ([{"ieee"}], {"tf32"})


def test_a_few_photos_import_no_torch_where_there_is_a_gpu_driver(project, sample):
    project.train(sample, **SMALL)
    project.export(1, "model.scene")
    script = f"""
import sys
from scenecli import Project, load
from scenecli.config import hardware
hardware.has_driver = lambda gpu: gpu == "cuda"
photo = {str(sample / "city" / "city-000.jpg")!r}
project, model = Project(), load("model.scene")
for answers in project.classify(photo), project.classify(photo, model="model.scene"), model.classify(photo):
    print(*[each.label for each in answers], "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() == ["city False"] * 3


def test_a_few_photos_and_many_agree_and_share_no_cached_descriptor(machine, monkeypatch, sample):
    def on_a_stand_in_gpu(network, runtime):
        return choose_engine(network, runtime) if runtime.device == "cpu" else TorchEngine(network, "cpu", "float32")

    machine("cuda")
    monkeypatch.setattr(backbone, "choose_engine", on_a_stand_in_gpu)
    photos = sorted(sample.glob("*/*.jpg"))
    with Project() as project, Project(device="cpu") as on_cpu:
        project.train(sample, **SMALL)
        few, many = list(project.classify(photos[:FEW_PHOTOS])), list(project.classify(photos))
        model = project.model()
        for cached, afresh in (few, on_cpu.model().classify(photos)), (many, model.classify(photos)):
            assert [each.score for each in cached] == pytest.approx([e.score for e in afresh[: len(cached)]], abs=1e-3)
    many = many[:FEW_PHOTOS]
    assert [each.score for each in few] != pytest.approx([each.score for each in many], abs=1e-3)
    assert [each.label for each in few] == [each.label for each in many]
    assert [each.confidence for each in few] == pytest.approx([each.confidence for each in many], abs=0.05)

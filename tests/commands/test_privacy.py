"""With the weights on disk, nothing reaches for the network, and no library leaves files of its own."""

import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants

COMMAND = "from scenecli.cli.main import main; main()"
WITHOUT_VNNI = "import scenecli.config.hardware as hardware; hardware.has_vnni = lambda: False; "


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def python(home, *arguments, under=()):
    # ONNX Runtime keeps quiet by itself where it sees the marks of a CI service, and this process has its switch set,
    # so few variables are passed on.
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SCENE_CACHE") if name in os.environ}
    environment = kept | {"HOME": str(home), "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    command = [*under, sys.executable, "-c", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("start", ["", WITHOUT_VNNI], ids=["this CPU's engine", "ONNX Runtime"])
def test_training_and_classifying_use_no_network_and_leave_nothing_at_home(project, sample, home, tmp_path, start):
    # This fetches the weights, if they are not yet on disk.
    project.train(sample, per_class=2)
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-A", "-o", "trace"]
    for arguments in (["train", "--per-class", 3], ["classify", sample / "city" / "city-000.jpg"]):
        python(home, start + COMMAND, *arguments, under=trace)
    assert "AF_INET" not in (tmp_path / "trace").read_text()
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_importing_any_part_turns_the_telemetry_off(home):
    script = "import scenecli.jobs.cluster, onnxruntime, huggingface_hub.constants as hub; print(hub.{})"
    assert python(home, script.format("HF_HUB_DISABLE_TELEMETRY")) == "True\n"
    assert list(home.iterdir()) == []

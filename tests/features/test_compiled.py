import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_kernels_run_where_the_install_cannot_be_written(tmp_path, home_is_writable):
    source = (
        "from scenecli.features.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\nprint(double(21))"
    )
    (tmp_path / "program.py").write_text(source)
    # A file in a folder's place blocks writing for every user, root included.
    (tmp_path / "__pycache__").touch()
    home = tmp_path / "home"
    if not home_is_writable:
        home.touch()
    environment = {key: value for key, value in os.environ.items() if key not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    printed = subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment | {"HOME": str(home)})
    assert printed.strip() == b"42"
    assert any(tmp_path.rglob("*.nbc")) == home_is_writable


def test_an_installed_copy_keeps_its_kernels_in_the_users_cache(tmp_path):
    (installed := tmp_path / "site-packages").mkdir()
    source = "from scenecli.features.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    (installed / "program.py").write_text(source + "print(double(21), len(double.stats.cache_hits))")
    environment = os.environ | {"SCENE_CACHE": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    runs = [subprocess.check_output([sys.executable, installed / "program.py"], env=environment) for _ in range(2)]
    assert [printed.split() for printed in runs] == [[b"42", b"0"], [b"42", b"1"]]
    assert os.listdir(installed) == ["program.py"] and any((tmp_path / "cache").rglob("*.nbc"))


def test_a_kernel_is_cached_until_a_file_that_it_uses_changes(tmp_path):
    header = "from scenecli.features.compiled import kernel\n"
    sources = {
        "__init__": "",
        "constants": "FACTOR = 2",
        "helper": header + "from toy import constants\n@kernel\ndef scale(x):\n    return constants.FACTOR * x",
        "outer": header + "from toy.helper import scale\n@kernel\ndef run(x):\n    return scale(x) + 1",
    }
    (tmp_path / "toy").mkdir()
    for name, source in sources.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)

    def answer_and_cache_hits():
        script = "from toy.outer import run; print(run(10), len(run.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", script], text=True).split()

    assert answer_and_cache_hits() == ["21", "0"]
    (tmp_path / "toy" / "unused.py").write_text("FACTOR = 5")
    assert answer_and_cache_hits() == ["21", "1"]
    (tmp_path / "toy" / "constants.py").write_text("FACTOR = 3")
    assert answer_and_cache_hits() == ["31", "0"]

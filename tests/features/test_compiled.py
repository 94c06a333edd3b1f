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

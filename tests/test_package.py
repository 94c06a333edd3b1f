import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_a_wheel_takes_every_file_that_is_not_code():
    """An editable install finds them anyway, so no other test would miss one."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    patterns = ["*.py", *settings["tool"]["setuptools"]["package-data"]["*"]]
    files = [path for name in ("scenecli", "store") for path in (ROOT / name).rglob("[!.]*") if path.is_file()]
    files = [path for path in files if "__pycache__" not in path.parts]
    assert files and [path for path in files if not any(fnmatch(path.name, each) for each in patterns)] == []


@pytest.mark.parametrize("own", ["store.py", "store/__init__.py"])
def test_a_users_own_store_is_named_and_not_run(own, tmp_path):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("print('ran')")
    done = subprocess.run([sys.executable, "-c", "import scenecli"], cwd=tmp_path, capture_output=True, text=True)
    assert f"{tmp_path / Path(own).parts[0]} hides the package 'store'" in done.stderr.splitlines()[-1]
    assert not done.stdout

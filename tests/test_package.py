import tomllib
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_takes_every_file_that_is_not_code():
    """An editable install finds them anyway, so no other test would miss one."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    patterns = ["*.py", *settings["tool"]["setuptools"]["package-data"]["*"]]
    files = [path for name in ("scenecli", "store") for path in (ROOT / name).rglob("[!.]*") if path.is_file()]
    files = [path for path in files if "__pycache__" not in path.parts]
    assert files and [path for path in files if not any(fnmatch(path.name, each) for each in patterns)] == []

"""A workbench for scene classification. `Project` does all that the `scene` commands do."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenecli.errors import SceneError, UsageError, WrongType
from scenecli.progress import Progress

if TYPE_CHECKING:
    from scenecli.model.model_file import load
    from scenecli.project import Project
    from store.errors import StoreError

__all__ = ["Progress", "Project", "SceneError", "StoreError", "UsageError", "WrongType", "load"]

# Both libraries read these once, as they are imported. Otherwise ONNX Runtime writes a device id and queues events for
# upload, and the hub's client reports on each download and on the program that asked for it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that `scene --help` loads neither SQLAlchemy nor NumPy.
_HOMES = {"Project": "scenecli.project", "load": "scenecli.model.model_file", "StoreError": "store.errors"}


def _refuse_another_store() -> None:
    """Python looks in the script's folder first, and `store` is a name that anyone might give a file."""
    found = find_spec("store")
    ours = Path(__file__).resolve().parents[1] / "store" / "__init__.py"
    if found and (not found.origin or Path(found.origin).resolve() != ours):
        other = next(iter(found.submodule_search_locations or ()), found.origin)
        raise ImportError(f"{other} hides the package 'store', which is a part of scenecli. Give it another name.")


_refuse_another_store()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scenecli' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)

"""A workbench for scene classification. `Project` does all that the `scene` commands do."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from scenecli.errors import SceneError, UsageError, WrongType
from scenecli.progress import Progress
from store.errors import StoreError

if TYPE_CHECKING:
    from scenecli.model.model_file import load
    from scenecli.project import Project

__all__ = ["Progress", "Project", "SceneError", "StoreError", "UsageError", "WrongType", "load"]

# Both libraries read these once, as they are imported. Otherwise ONNX Runtime writes a device id and queues events for
# upload, and the hub's client reports on each download and on the program that asked for it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that `scene --help` loads neither SQLAlchemy nor NumPy.
_HOMES = {"Project": "scenecli.project", "load": "scenecli.model.model_file"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scenecli' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)

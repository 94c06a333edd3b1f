"""scenes.toml, and where the store is."""

import os
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scenecli.config.runtime import Device, Precision
from scenecli.config.settings import build, parse_toml, setting
from scenecli.errors import UsageError

CONFIG_NAME = "scenes.toml"
STORE_NAME = Path(".scenes", "scenes.db")
MAX_CONFIG_BYTES = 1 << 20

EXAMPLE = """\
# Settings for `scene` in this folder and below. Flags override them, and `scene methods` lists them all.

# method = "spm"          # clip+dinov2 unless set
# classifier = "knn"      # the method's own unless set

# One table per method or classifier:
# [spm]
# words = 300
# sampler = "random"
#
# [knn]
# k = 1
"""


@dataclass(frozen=True)
class Defaults:
    """The keys at the top of scenes.toml."""

    method: str | None = setting(None, "The method, unless a flag names one")
    classifier: str | None = setting(None, "The classifier that goes with that method")
    augment: bool | int = setting(False, "Extra views of each training photo")
    device: Device = setting("auto", "Where networks run")
    precision: Precision = setting("auto", "The arithmetic of pretrained networks")
    weights: str | None = setting(None, "A folder of pretrained weights, relative to this file")


@dataclass(frozen=True)
class Config(Defaults):
    path: Path | None = None
    # Settings by method or classifier.
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    sweeps: dict[str, Any] = field(default_factory=dict)


def find_store(folder: Path, named: str | os.PathLike[str] | None = None) -> Path:
    """The named store, else the one of the nearest project at or above `folder`, else a new one in `folder`."""
    if named := named or os.environ.get("SCENE_STORE"):
        return folder / os.path.expanduser(named)
    projects = (above for above in _upwards(folder) if (above / CONFIG_NAME).is_file() or (above / STORE_NAME).exists())
    return next(projects, folder) / STORE_NAME


def read_config(folder: Path) -> Config:
    """The nearest scenes.toml at or above `folder`; the defaults if there is none."""
    path = next((above / CONFIG_NAME for above in _upwards(folder) if (above / CONFIG_NAME).is_file()), None)
    if path is None:
        return Config()
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise UsageError(f"{path} is over {MAX_CONFIG_BYTES >> 20} MB, too large to be settings.")
    from charset_normalizer import from_path

    try:
        document = parse_toml(str(from_path(path).best()))
        tables = {key: value for key, value in document.items() if isinstance(value, dict)}
        defaults = build(Defaults, {key: value for key, value in document.items() if key not in tables})
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    if defaults.weights == "":
        raise UsageError(f"{path}: weights is empty. Name a folder, or remove the line.")
    if defaults.weights is not None:
        defaults = replace(defaults, weights=str(path.parent / os.path.expanduser(defaults.weights)))
    sweeps = tables.pop("sweeps", {})
    return Config(**vars(defaults), path=path, tables=tables, sweeps=sweeps)


def _upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]

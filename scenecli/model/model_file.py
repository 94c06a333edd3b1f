"""A model as one portable file: safetensors arrays, with JSON in the header. docs/store.md describes the format."""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError
from scenecli.features.base import Arrays
from scenecli.files import replacing
from scenecli.model.model import Model
from scenecli.outputs import drafting_output
from scenecli.typechecks import checked
from scenecli.user_cache import cache_folder

FORMAT = "scene-model"
VERSION = 2
# Any other would promise a format that the file does not have.
SUFFIXES = (".scene", ".safetensors", ".model", ".bin", "")


class _Damaged(Exception):
    """What is wrong with a file. One that passes its checksums is as `write_model` left it."""


@dataclass(frozen=True)
class ModelFile:
    model: Model
    # How it was trained: columns of its run, with no dataset and no path.
    run: dict[str, Any]
    # The content hashes of the photos that it saw, so that `evaluate` can leave those out anywhere.
    seen: list[str]
    # The folder inside `weights_home` that its own pretrained weights were unpacked to, if it carries any.
    weights: str | None = None


def write_model(path: Path, content: ModelFile, weight_files: Mapping[str, np.ndarray]) -> None:
    spec, own = content.model.saved()
    arrays = {f"model/{name}": np.asarray(array, order="C") for name, array in own.items()}
    arrays["seen"] = np.frombuffer(bytes.fromhex("".join(content.seen)), np.uint8).reshape(-1, 32)
    arrays |= {f"weights/{name}": data for name, data in weight_files.items()}
    checksums = {name: _checksum(array) for name, array in arrays.items()}
    header = json.dumps({"model": spec, "run": content.run, "checksums": checksums})
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "header": header,
        "checksum": str(zlib.crc32(header.encode())),
    }
    with drafting_output(path) as draft:
        try:
            safetensors.numpy.save_file(arrays, draft, metadata)
        except safetensors.SafetensorError as error:
            raise SceneError(f"Cannot write {path}: {error}") from None


def read_model(path: str | os.PathLike[str], runtime: Runtime, weights_home: Path | None = None) -> ModelFile:
    """Nothing in the file is run. Weights that it carries are unpacked once, by default into the user's cache."""
    name = os.path.expanduser(path)
    if not os.path.isfile(name):
        raise SceneError(f"There is no model file at {name}.")
    try:
        with safetensors.safe_open(name, "numpy") as file:
            header = _header(name, file.metadata() or {})
            checksums: dict[str, int] = header["checksums"]
            carried = {key: value for key, value in checksums.items() if key.startswith("weights/")}
            arrays: Arrays = {key: _checked(file, key, checksums) for key in checksums if key not in carried}
            weights = _unpack_weights(file, carried, weights_home or cache_folder() / "weights") if carried else None
    except (safetensors.SafetensorError, _Damaged) as error:
        if name.lower().endswith(".onnx"):
            raise SceneError(
                f"scene writes ONNX for other programs, and cannot read {name}. Use a .scene file."
            ) from None
        raise SceneError(f"{name} is damaged, or is not an exported model ({error}).") from None
    own = {key.removeprefix("model/"): array for key, array in arrays.items() if key.startswith("model/")}
    model = Model.restore(header["model"], own, replace(runtime, weights=runtime.weights or weights))
    seen = [row.tobytes().hex() for row in arrays["seen"]]
    return ModelFile(model, header["run"], seen, weights.name if weights else None)


@checked
def load(
    path: str | os.PathLike[str],
    *,
    device: str = "auto",
    precision: str = "auto",
    weights: str | os.PathLike[str] | None = None,
) -> Model:
    """Open a file that `export` wrote, as a `Model`. It needs no store, and nothing in the file is run. `weights` is
    a folder of pretrained weights, to use in place of the hub's."""
    return read_model(path, Runtime.of(device, precision, weights)).model


def _header(name: str, metadata: Mapping[str, str]) -> dict[str, Any]:
    if metadata.get("format") != FORMAT:
        raise SceneError(f"{name} holds another program's arrays, not an exported model.")
    if not metadata.get("version", "").isdecimal():
        raise _Damaged("it names no version")
    if int(metadata["version"]) > VERSION:
        raise SceneError(f"{name} was exported by a newer release of scene. Upgrade scene to open it.")
    if "header" not in metadata or str(zlib.crc32(metadata["header"].encode())) != metadata.get("checksum"):
        raise _Damaged("its header fails its checksum")
    return json.loads(metadata["header"])


def _checksum(array: np.ndarray) -> int:
    layout = zlib.crc32(f"{array.dtype.str}{array.shape}".encode())
    return zlib.crc32(array.reshape(-1).view(np.uint8).data, layout)


def _checked(file: Any, key: str, checksums: Mapping[str, int]) -> np.ndarray:
    array = file.get_tensor(key)
    if _checksum(array) != checksums[key]:
        raise _Damaged(f"{key} fails its checksum")
    return array


def _unpack_weights(file: Any, checksums: Mapping[str, int], home: Path) -> Path:
    folder = home / "-".join(f"{checksum:08x}" for _, checksum in sorted(checksums.items()))
    for key in checksums:
        parts = PurePosixPath(key).parts[1:]
        target = folder.joinpath(*parts)
        if not target.resolve().is_relative_to(folder.resolve()):
            raise _Damaged(f"{key} points outside its folder")
        if not target.exists():
            content = _checked(file, key, checksums)
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as unpacked:
                unpacked.write(content.data)
    return folder

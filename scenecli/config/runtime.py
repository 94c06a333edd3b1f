"""Where and how networks run. Of all this, a model records only `own_kernels` and its weights' hashes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from scenecli.errors import UsageError

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32"]


@dataclass(frozen=True)
class Runtime:
    """What the user asked for. `weights` is a folder to read weights from, in place of the hub."""

    device: Device = "auto"
    precision: Precision = "auto"
    weights: Path | None = None
    # Whether int8 may run in our kernels, which round otherwise than ONNX Runtime. Models from before them say no.
    own_kernels: bool = True
    # The weights that a model or an experiment was trained with, as pairs of a name on the hub and a SHA-256.
    needed_weights: frozenset[tuple[str, str]] = frozenset()

    def needing(self, hashes: Mapping[str, str]) -> "Runtime":
        return replace(self, needed_weights=frozenset((dict(self.needed_weights) | dict(hashes)).items()))

    @classmethod
    def of(cls, device: Any, precision: Any, weights: str | os.PathLike[str] | None) -> "Runtime":
        """From values as users give them."""
        for name, value, choices in (("device", device, Device), ("precision", precision, Precision)):
            if value not in get_args(choices):
                raise UsageError(f"The {name} must be {' or '.join(get_args(choices))}, not '{value}'.")
        return cls(device, precision, Path(os.path.expanduser(weights)).absolute() if weights else None)

"""Where and how networks run. None of it is part of a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32"]


@dataclass(frozen=True)
class Runtime:
    """What the user asked for. `weights` is a folder to read weights from, in place of the hub."""

    device: Device = "auto"
    precision: Precision = "auto"
    weights: Path | None = None

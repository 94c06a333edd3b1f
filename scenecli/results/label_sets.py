"""What `evaluate`, `mistakes` and `compare` return for a model that gives a photo several labels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LabelScore:
    class_: str
    # How many photos have it.
    images: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None
    # How many photos the model gave it to.
    given: int

"""The results of `classify`. A photo given as bytes or as a Pillow image has no path."""

from dataclasses import dataclass

USUAL_TOP = 3


@dataclass(frozen=True)
class Guess:
    label: str
    confidence: float | None


@dataclass(frozen=True)
class Classification:
    path: str | None
    run: int | None
    # The closest class, even when the photo is unfamiliar.
    label: str
    confidence: float | None
    unfamiliar: bool | None
    top: list[Guess]


@dataclass(frozen=True)
class Unreadable:
    path: str | None
    label: None
    error: str


@dataclass(frozen=True)
class Placed(Classification):
    """A photo that `classify --into` sorted, or would sort."""

    folder: str
    destination: str
    # copy, link, or keep for one that was there already.
    action: str

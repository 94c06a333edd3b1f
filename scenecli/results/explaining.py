"""The results of `explain`, `similar` and `search`."""

from dataclasses import dataclass

USUAL_MATCHES = 10
USUAL_NEIGHBOURS = 5


@dataclass(frozen=True)
class Match:
    path: str
    # A cosine, from −1 to 1. It orders the photos of one search, and is no probability.
    similarity: float
    label: str | None
    split: str | None
    hash: str


@dataclass(frozen=True)
class Region:
    """As fractions of the upright photo's width and height."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Explanation:
    path: str
    run: int
    dataset: str | None
    method: str
    classifier: str
    label: str
    confidence: float | None
    unfamiliar: bool | None
    # The class that `heat` and `region` speak of: `label`, unless another was asked for.
    explained: str
    # Rows from the top: how far the class's log-odds fall, on average, when a patch over that cell is hidden.
    heat: list[list[float]]
    # The patch whose hiding lowers them most, or None if no patch lowers them.
    region: Region | None
    # The confidence in the class, with the photo whole and with `region` hidden.
    whole_confidence: float | None
    hidden_confidence: float | None
    # The nearest training photos.
    nearest: list[Match]
    picture: str | None = None

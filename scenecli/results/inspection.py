"""The results of `audit`, `explain`, `similar`, `search`, `view` and `verify`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scenecli.results import UNLESS_DEFAULT
from scenecli.results.datasets import Label, Skipped

if TYPE_CHECKING:
    from PIL.Image import Image

USUAL_MATCHES = 10
USUAL_NEIGHBOURS = 5
# Modules of scenecli.reference. The first need pretrained weights.
PRETRAINED = ("clip", "dinov2", "vgg16")
CHECKS = ("color", "spm", "sift", "fisher", "classifiers", *PRETRAINED)
# The methods that each kind of picture looks into.
METHODS_OF = {"filters": ["spm"], "corners": ["spm"], "blocks": ["color"], "tiny": ["tiny"]}
NEED_VOCABULARY = ("words", "histogram")
METHODS_OF |= {kind: ["spm", "sift"] for kind in NEED_VOCABULARY}
KINDS = ("filters", "corners", "words", "histogram", "blocks", "tiny", "confusion")


@dataclass(frozen=True)
class Copies:
    """Files that show one picture, with the label and the split of each."""

    paths: list[str]
    labels: list[Label | None]
    splits: list[str | None]
    # Whether the files are the same byte for byte.
    exact: bool


@dataclass(frozen=True)
class Suspect:
    path: str
    hash: str
    label: str
    suggested: str
    # In the suggestion, by a model that never saw this photo. None with too few photos to calibrate.
    confidence: float | None
    split: str | None


@dataclass(frozen=True)
class Outlier:
    path: str
    hash: str
    label: Label | None
    split: str | None
    # The mean cosine to its nearest photos.
    closeness: float


@dataclass(frozen=True)
class Imbalance:
    # Labelled photos by class.
    counts: dict[str, int]
    # Of the largest class to the smallest.
    ratio: float | None
    rare: list[str]


@dataclass(frozen=True)
class Audit:
    dataset: str
    method: str
    # The run whose features were used, if any.
    run: int | None
    images: int
    duplicates: list[list[str]]
    near_duplicates: list[list[str]]
    # Byte-for-byte copies across splits, and then the other relatives.
    leaks: list[Copies]
    near_leaks: list[Copies]
    conflicts: list[Copies]
    # The likeliest first.
    suspect_labels: list[Suspect]
    # The share of labels that the other photos bear out. Where it is low, so is the worth of the suspects.
    agreement: float | None
    outliers: list[Outlier]
    imbalance: Imbalance
    skipped: list[Skipped]
    # If so, no label is checked against the other photos.
    multi_label: bool = field(default=False, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Match:
    path: str
    # A cosine, from −1 to 1. It orders the photos of one search, and is no probability.
    similarity: float
    label: Label | None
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
class Lead:
    """A class's log-odds against the strongest other class, in two parts that add up to them."""

    over: str
    from_names: float
    from_photos: float


@dataclass(frozen=True)
class Explanation:
    path: str | None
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
    # The bands and the range that the model sees deep photos with.
    rendering: dict[str, Any]
    # None for a model that does not weigh class names against training photos.
    lead: Lead | None
    picture: str | None = None
    # Only for a multi-label model: every label that the photo is given.
    labels: list[str] | None = field(default=None, metadata=UNLESS_DEFAULT)

    @classmethod
    def from_json(cls, printed: dict[str, Any]) -> "Explanation":
        nested: dict[str, Any] = {
            "region": printed["region"] and Region(**printed["region"]),
            "nearest": [Match(**match) for match in printed["nearest"]],
            "lead": printed["lead"] and Lead(**printed["lead"]),
        }
        return cls(**printed | nested)


@dataclass(frozen=True)
class Panel:
    """An image, and marks that are drawn on it at whatever size it is shown. Places are in the image's pixels."""

    title: str
    image: "Image"
    # Whether its pixels are values, which must not be blended.
    crisp: bool = False
    points: list[tuple[int, int]] = field(default_factory=list)
    # Left, top, right and bottom. The first stands out.
    boxes: list[tuple[int, int, int, int]] = field(default_factory=list)
    # Whether middle grey is zero.
    signed: bool = False


@dataclass(frozen=True)
class Bars:
    """A histogram, in named parts that follow each other."""

    title: str
    x_label: str
    parts: dict[str, list[float]]


@dataclass(frozen=True)
class Picture:
    kind: str
    # None unless it shows exactly one of the `photos`.
    photo: str | None
    # The run whose settings or vocabulary it shows, if any.
    run: int | None
    dataset: str | None
    caption: str
    # The numbers behind it, as JSON. With several photos, "photos" lists those of each.
    data: dict[str, Any]
    # Row by row. These two are for drawing, and are not in the JSON.
    panels: list[list[Panel]] = field(default_factory=list)
    bars: list[Bars] = field(default_factory=list)
    out: str | None = None
    photos: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Check:
    method: str
    check: str
    measure: str
    value: float
    tolerance: float
    passed: bool


@dataclass(frozen=True)
class Verified:
    path: str | None
    passed: bool
    checks: list[Check]

"""The tables of methods and classifiers. Listing their names imports none of them."""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from scenecli.errors import UsageError, unknown

if TYPE_CHECKING:
    from scenecli.classifiers.base import Classifier
    from scenecli.features.base import Feature


class Method(NamedTuple):
    feature: str
    classifier: str
    summary: str
    # Where the method departs from its feature's own defaults.
    defaults: Mapping[str, Any] = {}
    # Whether its feature is a `TextFeature`, whose vectors can be compared with texts.
    reads_text: bool = False


DEFAULT_METHOD = "clip+dinov2"

METHODS = {
    "dinov2": Method("backbones.dinov2:Dinov2", "logistic", "DINOv2-small: the quickest, and a small download"),
    "clip": Method("backbones.clip:Clip", "logistic", "CLIP B/32: quick, and knows English too", reads_text=True),
    "siglip": Method(
        "backbones.siglip:Siglip", "logistic", "SigLIP 2 base: slower, and knows text too", reads_text=True
    ),
    "vgg16": Method("backbones.vgg16:Vgg16", "logistic", "The fc7 layer of VGG-16"),
    "timm": Method("backbones.timm_model:TimmModel", "logistic", "Any timm model, by name"),
    "spm": Method("handmade.spm:Spm", "svm-intersection", "Filter-bank words in a spatial pyramid"),
    "sift": Method("handmade.sift:Sift", "svm", "Dense SIFT words in a spatial pyramid"),
    "fisher": Method("handmade.fisher:Fisher", "svm", "Fisher vectors: the best hand-made features"),
    "color": Method("handmade.color:Color", "svm", "Colour histograms of overlapping blocks"),
    "tiny": Method("handmade.tiny:Tiny", "knn", "The photo as a tiny grey square"),
    "mlp": Method("handmade.pixels:Pixels", "mlp", "A fully connected network, from scratch", {"size": 16}),
    "cnn": Method("handmade.pixels:Pixels", "cnn", "A convolutional network, from scratch"),
}

JOINS = {"best": "siglip+dinov2"}
# Where a method and a classifier together depart from the classifier's own defaults.
CLASSIFIER_DEFAULTS: Mapping[tuple[str, str], Mapping[str, Any]] = {(DEFAULT_METHOD, "logistic"): {"compactness": 0.5}}
# What lists and menus offer.
OFFERED = [DEFAULT_METHOD, *METHODS, *JOINS]

ZERO_SHOT = "zero-shot"
# Compares photos with texts, unless another method that can is named.
TEXT_METHOD = "clip"

CLASSIFIERS = {
    "logistic": ("logistic.classifier:Logistic", "Multinomial logistic regression"),
    "svm": ("svm.linear:Svm", "One linear SVM per class"),
    "svm-intersection": ("svm.kernel:SvmIntersection", "One SVM per class, with the intersection kernel"),
    "knn": ("knn.classifier:Knn", "The majority of the nearest neighbours"),
    "mlp": ("networks.mlp:Mlp", "A fully connected network over pixels"),
    "cnn": ("networks.cnn:Cnn", "A convolutional network over pixels"),
    ZERO_SHOT: ("zero_shot:ZeroShot", "The class whose name fits best; with clip or siglip"),
}

# The one classifier that can give a photo several labels, and the form of it that does.
MULTI_LABEL_CLASSIFIER, _EACH_LABEL = "logistic", "logistic.each_label:EachLabel"


def parts_of(method: str) -> list[str]:
    """The plain methods in a name such as `spm`, `color+sift` or `best`."""
    named = [part.strip() for part in method.split("+")]
    parts = [part for name in named for part in JOINS.get(name, name).split("+")]
    for part in parts:
        if part not in METHODS:
            raise unknown("method", part, [*METHODS, *JOINS])
    if len(set(parts)) < len(parts):
        raise UsageError(f"'{method}' joins a method with itself. Name each one once.")
    return parts


def text_part(method: str) -> str | None:
    """The first of the method's parts that has a text tower."""
    return next((part for part in parts_of(method) if METHODS[part].reads_text), None)


def summary_of(method: str) -> str:
    parts = parts_of(method)
    return METHODS[parts[0]].summary if len(parts) == 1 else f"{' and '.join(parts)}, joined"


def default_classifier(method: str) -> str:
    defaults = {METHODS[part].classifier for part in parts_of(method)}
    if len(defaults) == 1:
        return defaults.pop()
    return "logistic" if "logistic" in defaults else "svm"


def feature_type(part: str) -> "type[Feature[Any]]":
    return pkgutil.resolve_name(f"scenecli.features.{METHODS[part].feature}")


def classifier_type(name: str) -> "type[Classifier[Any]]":
    if name not in CLASSIFIERS:
        raise unknown("classifier", name, CLASSIFIERS)
    return pkgutil.resolve_name(f"scenecli.classifiers.{CLASSIFIERS[name][0]}")


def multi_label_type(name: str) -> "type[Classifier[Any]]":
    if name != MULTI_LABEL_CLASSIFIER:
        raise one_label_only(name)
    return pkgutil.resolve_name(f"scenecli.classifiers.{_EACH_LABEL}")


def one_label_only(name: str, instead: str = f"--classifier {MULTI_LABEL_CLASSIFIER}") -> UsageError:
    return UsageError(f"These photos can have several labels each, and {name} chooses just one. Use {instead}.")

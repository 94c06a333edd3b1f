"""The built-in scenes: names from builtin_scenes.toml, as vectors that CLIP's descriptors can be compared with.

A name's vector is the mean of the unit vectors of several sentences about it, so its product with a photo's descriptor
is their mean cosine. Scaling that mean back to length 1 would cost about a point of accuracy.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from scenecli.classifiers.names import text_vectors
from scenecli.features.base import TextFeature
from scenecli.progress import Progress

# CLIP was trained with a softmax over its cosines at this temperature.
TEMPERATURE = 0.01
SENTENCES = ("a photo of {looks}.", "a view of {a_name}", "a photo taken in {a_name}", "a typical {name}")


@dataclass(frozen=True)
class Entry:
    name: str
    looks: str
    # None for what is no scene, such as a screenshot.
    group: str | None


@cache
def entries() -> list[Entry]:
    """The scenes, and after them the other things that a library of photos holds."""
    table = tomllib.loads(files(__package__).joinpath("builtin_scenes.toml").read_text("utf-8"))
    groups = [*table["scenes"].items(), (None, table["others"])]
    return [Entry(name, looks, group) for group, own in groups for name, looks in own.items()]


def scene_groups() -> dict[str, str]:
    """The group of each scene, in the order of `entries`."""
    return {entry.name: entry.group for entry in entries() if entry.group}


def entry_vectors(feature: TextFeature[Any], progress: Progress) -> np.ndarray:
    """One row for each of the `entries`."""
    texts = [
        sentence.format(name=entry.name, a_name=_with_article(entry.name), looks=entry.looks)
        for sentence in SENTENCES
        for entry in entries()
    ]
    return text_vectors(feature, texts, progress).reshape(len(SENTENCES), len(entries()), -1).mean(axis=0)


def _with_article(name: str) -> str:
    return f"an {name}" if name[0].lower() in "aeiou" else f"a {name}"

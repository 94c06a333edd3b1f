"""From class names to vectors that photos can be compared with (Radford et al., 2021).

A name is turned into plain words, and put in several sentences. Its vector is the mean of theirs, at length 1.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenecli import command_line
from scenecli.config import methods
from scenecli.config.settings import format_value, setting
from scenecli.errors import UsageError, unknown
from scenecli.features.base import Feature, TextFeature
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress
from scenecli.user_cache import remembered
from scenecli.wording import some

_NUMBERING = re.compile(r"^\d+[._]\s*(?=[^\W\d])")
_WORD_JOINT = re.compile(r"[_/\s]+|(?<=[a-z])(?=[A-Z])")
# Two letters in a row, or one from outside ASCII, where a single character can be a word.
_WORD = re.compile(r"[a-z]{2,}|[^\W\x00-\x7f]+")
# The share of other names that a photo's own must beat, on average. Chance gives a half, and true names over 0.9.
LEAST_BEATEN = 0.8


def names_setting(neutral: bool = False) -> dict[str, str] | None:
    return setting(None, "Words for classes whose own names say too little.", neutral=neutral)


def names_flag(name: str, words: str = "YOUR WORDS") -> str:
    """The flag that gives a class other words, to be pasted into a command."""
    return f"`{command_line.join(['--set', f'names={format_value({name: words})}'])}`"


def english_words_flag(classes: Sequence[str], wording: "Wording") -> str:
    """For the first class that CLIP cannot read. Any words that it can read are kept."""
    name, words = next(each for each in zip(classes, wording.words, strict=True) if beyond_clip([each[1]]))
    readable = " ".join(word for word in words.split() if not beyond_clip([word]))
    return names_flag(name, readable) if _WORD.search(readable) else names_flag(name)


def beyond_clip(texts: Iterable[str]) -> str | None:
    """What to tell a user whose texts have letters of another script than the Latin, of which CLIP makes nonsense."""
    foreign = [text for text in texts if any(map(_is_foreign, unicodedata.normalize("NFKC", text)))]
    if not foreign:
        return None
    return f"clip reads English, and not {some(foreign)}. `--method siglip` reads many languages (a 1.5 GB download)."


def text_method(asked: str | None, texts: Iterable[str]) -> str:
    """The method that is to read these texts."""
    if asked is None and (advice := beyond_clip(texts)):
        raise UsageError(f"{advice} `--method clip` goes ahead anyway.")
    return asked or methods.TEXT_METHOD


def _is_foreign(character: str) -> bool:
    is_letter = unicodedata.category(character) in ("Lu", "Ll", "Lo")
    return is_letter and not unicodedata.name(character, "").startswith("LATIN")


def words_of(name: str) -> str:
    """`LivingRoom`, `living_room` and `03_living room` all read as `living room`."""
    return _WORD_JOINT.sub(" ", _NUMBERING.sub("", name)).strip().lower()


@dataclass(frozen=True)
class Wording:
    """What a text tower is to read for each class."""

    words: Sequence[str]
    # One sentence, with {} for the words. None stands for the feature's own prompts.
    prompt: str | None = None

    @classmethod
    def of(cls, classes: Sequence[str], names: Mapping[str, str] | None = None, prompt: str | None = None) -> "Wording":
        """`names` gives some classes other words than those of their own names."""
        names = names or {}
        if prompt is not None and "{}" not in prompt:
            raise UsageError('The prompt needs {} where the name goes, as in "a photo of a {}."')
        for name in names:
            if name not in classes:
                raise unknown("class", name, classes)
        return cls([names.get(name) or words_of(name) for name in classes], prompt)

    @property
    def says_something(self) -> bool:
        """Whether most classes have words of their own, unlike `0`, `n02` or `class 7`."""
        distinct = {" ".join(_WORD.findall(words.lower())) for words in self.words} - {""}
        return 2 * len(distinct) > len(self.words)


def describes(likeness: np.ndarray, labels: np.ndarray) -> bool:
    """Whether photos are like their own class's name. Names are not fitted to photos, so none need be held out."""
    own = likeness[np.arange(len(labels)), labels]
    beaten = (likeness < own[:, None]).sum(axis=1) / (likeness.shape[1] - 1)
    return bool(np.average(beaten, weights=1 / np.bincount(labels)[labels]) >= LEAST_BEATEN)


def name_vectors(feature: TextFeature[Any], wording: Wording, progress: Progress) -> np.ndarray:
    """One unit vector for each class. Its product with one of the feature's descriptors is their cosine."""
    prompts = feature.prompts if wording.prompt is None else [wording.prompt]
    sentences = [prompt.replace("{}", words) for prompt in prompts for words in wording.words]
    vectors = text_vectors(feature, sentences, progress)
    return unit_rows(vectors.reshape(len(prompts), len(wording.words), -1).mean(axis=0))


def joined_name_vectors(
    features: Sequence[Feature[Any]], weights: Sequence[float], wording: Wording | None, progress: Progress
) -> np.ndarray | None:
    """For features that are joined with these weights; None if none of them has a text tower. The product of a name's
    vector with a photo's is their cosine, or the mean of the cosines where there are several text towers."""
    towers = sum(isinstance(feature, TextFeature) for feature in features)
    if wording is None or not towers:
        return None
    parts = [
        name_vectors(feature, wording, progress) / (weight * towers)
        if isinstance(feature, TextFeature)
        else np.zeros((len(wording.words), feature.length()), np.float32)
        for feature, weight in zip(features, weights, strict=True)
    ]
    return np.hstack(parts)


def text_vectors(feature: TextFeature[Any], texts: Sequence[str], progress: Progress) -> np.ndarray:
    """The feature's unit vector for each text. They are kept on disk, which spares loading the text tower."""

    def embed() -> bytes:
        progress.stage("Reading the texts")
        return feature.embed_text(texts, progress).tobytes()

    key = [feature.weights_id(progress), feature.version, feature.text_version, list(texts)]
    return np.frombuffer(remembered("texts", key, embed), np.float32).reshape(len(texts), feature.length())

"""Zero-shot classification (Radford et al., 2021): the class whose name, put in a sentence, is nearest to the photo.

The score is the cosine between SigLIP's vectors of the photo and of the sentence. No photo changes it; labelled ones
only set the temperature, and measure the accuracy.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Task, Training
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UsageError, unknown
from scenecli.features.backbones.siglip import Siglip, SiglipSettings
from scenecli.features.base import Arrays, TextFeature
from scenecli.progress import Progress
from scenecli.user_cache import remembered

_WORD_JOINT = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class ZeroShotSettings:
    prompt: str = setting("a photo of a {}.", "The sentence that each class's name is put in, at {}.")
    names: dict[str, str] | None = setting(None, "Words for classes whose own names say too little.")


class ZeroShot(Classifier[ZeroShotSettings]):
    Settings = ZeroShotSettings
    centred = False

    def __init__(self, settings: ZeroShotSettings, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        if "{}" not in settings.prompt:
            raise UsageError('The prompt needs {} where the name goes, as in "a photo of a {}."')
        for name in settings.names or ():
            if name not in task.classes:
                raise unknown("class", name, task.classes)

    def sentences(self) -> list[str]:
        """`LivingRoom` and `living_room` both read as `living room`."""
        names = self.settings.names or {}
        words = [names.get(name) or _WORD_JOINT.sub(" ", name).strip().lower() for name in self.task.classes]
        return [self.settings.prompt.replace("{}", each) for each in words]

    def arrays(self, progress: Progress) -> Arrays:
        return {"texts": text_vectors(Siglip(SiglipSettings(), self.runtime), self.sentences(), progress)}

    def fit(self, training: Training, progress: Progress) -> Fit:
        if numbered := [
            name for name in self.task.classes if name.isdecimal() and name not in (self.settings.names or ())
        ]:
            progress.note(
                f"A number says nothing of a scene. Give words with --set 'names={{{numbered[0]}=\"beach\"}}'."
            )
        arrays = self.arrays(progress)
        per_class = {name: {"text": text} for name, text in zip(self.task.classes, self.sentences(), strict=True)}
        return Fit(arrays, self.scores(arrays, training.vectors)[training.held], details={"per_class": per_class})

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        return vectors @ arrays["texts"].T


def text_vectors(feature: TextFeature[Any], texts: Sequence[str], progress: Progress) -> np.ndarray:
    """The feature's unit vector for each text. They are kept on disk, which spares loading the text tower."""

    def embed() -> bytes:
        progress.stage("Reading the texts")
        return feature.embed_text(texts, progress).tobytes()

    key = [feature.weights_id(progress), feature.version, feature.text_version, list(texts)]
    return np.frombuffer(remembered("texts", key, embed), np.float32).reshape(len(texts), feature.length())

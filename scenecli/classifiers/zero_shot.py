"""Zero-shot classification (Radford et al., 2021): the class whose name, put in a sentence, is nearest to the photo.

The score is the cosine between the vectors of the photo and of the name. No photo changes it; labelled ones only set
the temperature, and measure the accuracy.
"""

from dataclasses import dataclass

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Task, Training
from scenecli.classifiers.names import Wording, names_flag, names_setting
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.features.base import Arrays
from scenecli.progress import Progress


@dataclass(frozen=True)
class ZeroShotSettings:
    prompt: str | None = setting(None, "The sentence that each name is put in, at {}; auto uses the method's own.")
    names: dict[str, str] | None = names_setting()  # noqa: RUF009


class ZeroShot(Classifier[ZeroShotSettings]):
    Settings = ZeroShotSettings
    centred = False
    wording: Wording

    def __init__(self, settings: ZeroShotSettings, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        self.wording = Wording.of(task.classes, settings.names, settings.prompt)

    def fit(self, training: Training, progress: Progress) -> Fit:
        assert training.names is not None
        words = dict(zip(self.task.classes, self.wording.words, strict=True))
        if numbered := [name for name, own in words.items() if own.isdecimal()]:
            progress.note(f"A number says nothing of a scene. Give words with {names_flag(numbered[0])}.")
        arrays = {"texts": training.names}
        per_class = {name: {"text": (self.wording.prompt or "{}").replace("{}", own)} for name, own in words.items()}
        return Fit(arrays, self.scores(arrays, training.vectors)[training.held], details={"per_class": per_class})

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        return vectors @ arrays["texts"].T

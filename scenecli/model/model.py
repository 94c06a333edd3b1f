"""A trained model: JSON plus plain arrays, and all that is needed to label a photo with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import safetensors.numpy

from scenecli.classifiers.base import Classifier, Task
from scenecli.classifiers.single_class import SingleClass
from scenecli.config import methods
from scenecli.config.runtime import Runtime
from scenecli.config.settings import build, values_of
from scenecli.errors import SceneError, UsageError
from scenecli.features.base import Arrays
from scenecli.images.given import Photos, count_of, path_of, singles
from scenecli.images.rendering import Rendering
from scenecli.model.decision import Decision, Verdicts, restore_decision
from scenecli.model.extractor import Extractor, Input, sharing
from scenecli.model.familiarity import Familiarity
from scenecli.model.shared_pixels import SharedPixels
from scenecli.model.transform import Transform
from scenecli.progress import Progress
from scenecli.results.scoring import Classification, Guess, Unreadable
from scenecli.typechecks import checked
from scenecli.wording import some

# So many take a CPU less time than it takes to import torch, which alone can say whether a GPU works.
FEW_PHOTOS = 32


def pack(arrays: Arrays) -> bytes:
    # safetensors would scramble a Fortran-ordered array.
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def unpack(data: bytes) -> Arrays:
    return safetensors.numpy.load(data)


def classifier_of(name: str, settings: Any, task: Task, runtime: Runtime) -> Classifier[Any]:
    """Unfitted. It refuses settings that cannot work."""
    if task.multi_label:
        return methods.multi_label_type(name)(settings, task, runtime)
    kind = SingleClass if len(task.classes) == 1 else methods.classifier_type(name)
    return kind(settings, task, runtime)


@dataclass(frozen=True, kw_only=True)
class Model:
    """A `Model` writes nothing, and is safe across threads. Its `classes` are the labels that it can give."""

    method: str
    extractors: Sequence[Extractor]
    transform: Transform
    classifier_name: str
    classifier: Classifier[Any]
    fitted: Arrays
    decision: Decision
    run: int | None = None
    # The group of each class. Only the built-in scenes have them.
    groups: Mapping[str, str] = field(default_factory=dict)

    @property
    def classes(self) -> list[str]:
        return self.classifier.task.classes

    @property
    def multi_label(self) -> bool:
        return self.classifier.task.multi_label

    @property
    def knows_one_class(self) -> bool:
        """Then its only other answer is unknown. A multi-label model can say no to a single label."""
        return isinstance(self.classifier, SingleClass)

    @property
    def rendering(self) -> Rendering:
        """Its extractors share one."""
        return self.extractors[0].rendering

    @property
    def broken_promise(self) -> str | None:
        """What to tell a user of a model whose target precision is out of reach."""
        if not (withheld := self.decision.withheld(self.classes)):
            return None
        outcome = f"never gives {some(withheld, 10)}" if self.multi_label else "accepts no answer"
        return f"This model could not promise its target precision, so it {outcome}."

    def saved(self) -> tuple[dict[str, Any], Arrays]:
        """The JSON and the arrays that `restore` takes."""
        parts, arrays = [], _under("classifier", self.fitted)
        for each, fitted, weight in zip(self.extractors, self.transform.fitted, self.transform.weights, strict=True):
            feature = {"settings": values_of(each.feature.settings), "version": each.feature.version}
            feature["own_kernels"] = each.feature.runtime.own_kernels
            parts.append({"method": each.method, **feature, "weights": each.weights, "join_weight": weight})
            arrays |= _under(f"{each.method}/codebook", each.codebook) | _under(f"{each.method}/transform", fitted)
        familiarity, references = self.decision.familiarity.saved() if self.decision.familiarity else (None, {})
        spec = {
            "method": self.method,
            "parts": parts,
            "rendering": self.rendering.saved(),
            "root": self.transform.root,
            "classifier": self.classifier_name,
            "classifier_settings": values_of(self.classifier.settings),
            "task": asdict(self.classifier.task),
            **self.decision.saved(),
            "unfamiliar": familiarity,
        }
        return spec, arrays | _under("familiarity", references)

    @classmethod
    def restore(cls, spec: Mapping[str, Any], arrays: Arrays, runtime: Runtime, run: int | None = None) -> "Model":
        extractors, rendering = [], Rendering.restore(spec.get("rendering"))
        for part in spec["parts"]:
            name, feature_type = part["method"], methods.feature_type(part["method"])
            if part["version"] != feature_type.version:
                raise SceneError(
                    f"This model's {name} features are another release's. Use that release, or train again."
                )
            # A model from before the kernels stays on ONNX Runtime, and so keeps its answers and its caches.
            own = replace(runtime, own_kernels=runtime.own_kernels and part.get("own_kernels", False))
            feature = feature_type(build(feature_type.Settings, part["settings"]), own)
            if feature.repository:
                feature.runtime = own.needing({feature.repository: part["weights"]})
            codebook = _from(f"{name}/codebook", arrays)
            extractors.append(Extractor(name, feature, codebook, part["weights"], rendering=rendering))
        transform = Transform(
            [each.feature for each in extractors],
            [_from(f"{each.method}/transform", arrays) for each in extractors],
            spec["root"],
            [part["join_weight"] for part in spec["parts"]],
        )
        task = Task(**spec["task"] | {"shape": tuple(spec["task"]["shape"])})
        settings: Any = build(methods.classifier_type(spec["classifier"]).Settings, spec["classifier_settings"])
        known = spec.get("unfamiliar")
        familiarity = Familiarity.restore(known, _from("familiarity", arrays)) if known else None
        return cls(
            method=spec["method"],
            extractors=extractors,
            transform=transform,
            classifier_name=spec["classifier"],
            classifier=classifier_of(spec["classifier"], settings, task, runtime),
            fitted=_from("classifier", arrays),
            decision=restore_decision(spec, familiarity),
            run=run,
        )

    @property
    def weight_hashes(self) -> dict[str, str]:
        return {name: sha256 for each in self.extractors for name, sha256 in each.weight_hashes.items()}

    def check_weights(self, progress: Progress) -> None:
        """Find or fetch the very weights that it was trained with, or fail."""
        for each in self.extractors:
            each.feature.weights_id(progress)

    def for_photos(self, count: int | None) -> "Model":
        """The same model, computed in the way that suits so many photos. None is a number not yet known."""
        if count is None or count > FEW_PHOTOS:
            return self
        return replace(self, extractors=[replace(e, feature=e.feature.for_few_photos()) for e in self.extractors])

    def scores(self, descriptors: Sequence[np.ndarray]) -> np.ndarray:
        """`descriptors` holds one stack per extractor."""
        return self.classifier.scores(self.fitted, self.transform(descriptors))

    def judge(self, descriptors: Sequence[np.ndarray]) -> Verdicts:
        vectors = self.transform(descriptors)
        return self.decision(self.classifier.scores(self.fitted, vectors), vectors, descriptors)

    @checked
    def classify(
        self, photos: Photos, top: int = 3, *, min_confidence: float | None = None
    ) -> list[Classification | Unreadable]:
        """Label one photo or many, in any of the forms that `Project.classify` takes but a folder.

        There is a result for each, in order, with its `top` likeliest classes. A photo that cannot be read gets an
        `error` in place of a label. `min_confidence` replaces the model's own threshold.
        """
        model = replace(self, decision=self.decision.accepting_from(min_confidence))
        return list(model.stream(singles(photos), top, Progress()))

    def stream(self, photos: Iterable[Input], top: int, progress: Progress) -> Iterator[Classification | Unreadable]:
        """`classify`, a window at a time."""
        self.check_weights(progress)
        suited = self.for_photos(count_of(photos)).extractors
        for note in {note for each in suited if (note := each.device_note())}:
            progress.note(note)
        for sources in suited[0].windows(photos):
            extractors = sharing(suited, SharedPixels())
            described = [list(each.describe_all(sources, progress)) for each in extractors]
            yield from self.label(list(map(path_of, sources)), described, top)
            progress.advance(len(sources))

    def label(
        self, paths: Sequence[str | None], described: Sequence[Sequence[np.ndarray | str]], top: int
    ) -> list[Classification | Unreadable]:
        """`described` holds, per extractor and path, a descriptor or the reason why there is none."""
        if top < 1:
            raise UsageError(f"top must be at least 1, not {top}.")
        results: dict[int, Classification | Unreadable] = {
            place: Unreadable(paths[place], None, item)
            for own in described
            for place, item in enumerate(own)
            if isinstance(item, str)
        }
        if readable := [place for place in range(len(paths)) if place not in results]:
            verdicts = self.judge([np.stack([own[place] for place in readable]) for own in described])
            for row, place in enumerate(readable):
                results[place] = self._answer(paths[place], verdicts, row, top)
        return [results[place] for place in range(len(paths))]

    def _answer(self, path: str | None, verdicts: Verdicts, row: int, top: int) -> Classification:
        ranking = verdicts.ranking[row]
        guesses = [
            Guess(self.classes[number], verdicts.confidence(row, number), float(verdicts.scores[row, number]))
            for number in ranking[:top]
        ]
        return Classification(
            path=path,
            run=self.run,
            label=guesses[0].label,
            confidence=guesses[0].confidence,
            unfamiliar=verdicts.is_unfamiliar(row),
            top=guesses,
            labels=[self.classes[number] for number in ranking[verdicts.given[row, ranking]]],
            accepted=bool(verdicts.accepted[row]),
            score=guesses[0].score,
            group=self.groups.get(guesses[0].label),
            multi_label=self.multi_label,
        )


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _from(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}

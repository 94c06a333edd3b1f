"""Label new photos, through the cache."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from scenecli.errors import UsageError
from scenecli.images.given import count_of
from scenecli.jobs.arguments import PathLike, RunName
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.scoring.untrained import builtin_model, labels_in, model_from_words
from scenecli.jobs.workspace import Workspace
from scenecli.model.extractor import Input
from scenecli.model.model import Model
from scenecli.model.model_file import read_model
from scenecli.results.scoring import Classification, Unreadable
from store import runs


@dataclass(frozen=True)
class Choice:
    """What labels the photos. `project.scoring.ModelChoice` describes the fields."""

    run: RunName | None = None
    dataset: str | None = None
    model: PathLike | None = None
    builtin: bool = False
    labels: str | Sequence[str] | None = None
    labels_file: PathLike | None = None
    prompt: str | None = None
    method: str | None = None
    unfamiliar: bool = True
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if self._named > 1:
            raise UsageError("Give only one of a run or dataset, --model, --builtin, --labels and --labels-file.")
        if not self.has_words and (self.prompt, self.method) != (None, None):
            raise UsageError("--prompt and --method go with --labels or --labels-file.")

    def words(self, workspace: Workspace) -> Sequence[str] | None:
        if self.labels_file is not None:
            return labels_in(self.labels_file, workspace.progress)
        return self.labels.split(",") if isinstance(self.labels, str) else self.labels

    @property
    def has_words(self) -> bool:
        return self.labels is not None or self.labels_file is not None

    @property
    def names_a_model(self) -> bool:
        return bool(self._named)

    @property
    def _named(self) -> int:
        others = sum(each is not None for each in (self.model, self.labels, self.labels_file))
        return others + self.builtin + (self.run is not None or self.dataset is not None)

    def is_builtin(self, workspace: Workspace) -> bool:
        """Also if nothing is named and nothing has been trained. Once it has, a missing model is an error, since
        answers from another list of classes could pass for that model's."""
        return self.builtin or not (self._named or (workspace.exists and runs.any_finished(workspace.open_store())))


def classify(
    workspace: Workspace, model: Model, photos: Iterable[Input], top: int
) -> Iterator[Classification | Unreadable]:
    model = model.for_photos(count_of(photos))
    with workspace.job_anywhere("classify", f"run {model.run}" if model.run else model.classifier_name) as job:
        model.check_weights(job)
        job.stage("Classifying", count_of(photos))
        for some_paths, described in Descriptors(job, model.extractors).of_photos(photos):
            yield from model.label(some_paths, described, top)


def classify_uncached(
    workspace: Workspace, model: Model, photos: Iterable[Input], top: int
) -> Iterator[Classification | Unreadable]:
    """For a model file, which needs no store."""
    workspace.progress.stage("Classifying", count_of(photos))
    with workspace.connect_cluster() as cluster:
        if cluster is not None:
            model = replace(model, extractors=list(map(cluster.remote, model.extractors)))
        yield from model.stream(photos, top, workspace.progress)


def chosen_model(workspace: Workspace, choice: Choice) -> Model:
    if choice.is_builtin(workspace):
        chosen = builtin_model(workspace)
        if not choice.builtin:
            workspace.progress.note(
                "To teach your own, put a few photos of each in a folder of its name, and run `scene train FOLDER` on "
                "the folder above them."
            )
    elif (labels := choice.words(workspace)) is not None:
        chosen = model_from_words(workspace, labels, choice.method, choice.prompt)
    else:
        chosen = _trained_model(workspace, choice)
    decision = chosen.decision if choice.unfamiliar else chosen.decision.without_unknown()
    return replace(chosen, decision=decision.accepting_from(choice.min_confidence))


def _trained_model(workspace: Workspace, choice: Choice) -> Model:
    note = workspace.progress.note
    if choice.model is not None:
        chosen = read_model(choice.model, workspace.runtime).model
        note(f"Model {os.fspath(choice.model)}: {chosen.method}")
    else:
        found = workspace.find_run(choice.run, choice.dataset)
        chosen = workspace.load_model(found)
        note(f"Run {found.id}: {found.method}" + (f" on {found.dataset}" if found.dataset else ""))
    if chosen.knows_one_class:
        note("This model knows one class. A photo is either that or unknown, and no confidence is stated.")
    elif chosen.decision.temperature is None:
        note("This model had too few photos to calibrate, so it states no confidence.")
    elif chosen.decision.assumed:
        note("This model had too few photos to calibrate, so its confidence is assumed, and only a rough guide.")
    if choice.min_confidence is None and chosen.broken_promise:
        note(f"{chosen.broken_promise} --min-confidence 0 takes all.")
    familiarity = chosen.decision.familiarity
    if choice.unfamiliar and (familiarity is None or familiarity.threshold is None):
        note("This model had too few different photos to tell which are unknown.")
    return chosen

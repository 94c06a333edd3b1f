"""Labelling new photos, and sorting them into folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from scenecli.config import methods
from scenecli.config.recipe import resolve
from scenecli.errors import SceneError, UsageError
from scenecli.jobs.job import Job
from scenecli.jobs.workspace import PathLike, RunName, Workspace
from scenecli.results.scoring import USUAL_TOP, Classification, Placed, Unreadable
from scenecli.user_cache import cache_folder
from scenecli.wording import counted, some
from store import jobs
from store.database import Store

if TYPE_CHECKING:
    from scenecli.model.model import Model

Paths = PathLike | Iterable[PathLike]


class ModelChoice(TypedDict, total=False):
    """What labels the photos: a run (the latest unless named), an exported `model` file, or `labels` in words."""

    run: RunName | None
    dataset: str | None
    model: PathLike | None
    labels: str | Sequence[str] | None
    # The sentence that each of the `labels` is put in, at {}.
    prompt: str | None
    # False turns off the check for unfamiliar photos.
    unfamiliar: bool


class Classifying(Workspace):
    def classify(
        self, paths: Paths, *, top: int = USUAL_TOP, **choice: Unpack[ModelChoice]
    ) -> list[Classification | Unreadable]:
        """Label files, and the photos in folders."""
        return list(self.classify_each(paths, top=top, **choice))

    def classify_each(
        self, paths: Paths, *, top: int = USUAL_TOP, **choice: Unpack[ModelChoice]
    ) -> Iterator[Classification | Unreadable]:
        """`classify`, giving each result as it is ready."""
        files = photos_in(paths)
        yield from self._classified(self._chosen_model(**choice), files, top, choice)

    def classify_into(
        self,
        paths: Paths,
        folder: PathLike,
        *,
        link: bool = False,
        min_confidence: float | None = None,
        dry_run: bool = False,
        top: int = USUAL_TOP,
        **choice: Unpack[ModelChoice],
    ) -> list[Placed | Unreadable]:
        """Copy or link each photo into `folder`, under its label. Unknown and unsure ones are kept apart."""
        from scenecli.jobs.scoring.sorting import sort_into

        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(f"--min-confidence is a fraction from 0 to 1, such as 0.8, not {min_confidence:g}.")
        if not os.fspath(folder):
            raise UsageError("--into needs the name of a folder.")
        into = Path(os.path.abspath(os.path.expanduser(folder)))
        if not (nearest := next(each for each in (into, *into.parents) if os.path.lexists(each))).is_dir():
            raise UsageError(f"{nearest} is a file. Give --into a folder, new or old.")
        files = _outside(into, listed(paths))
        model = self._chosen_model(**choice)
        if min_confidence is not None and model.decision.temperature is None:
            raise UsageError("This model states no confidence, so --min-confidence has nothing to go by. Leave it out.")
        results = self._classified(model, files, top, choice)
        return list(sort_into(results, model.classes, into, link=link, min_confidence=min_confidence, dry_run=dry_run))

    def _chosen_model(
        self,
        run: RunName | None = None,
        dataset: str | None = None,
        model: PathLike | None = None,
        labels: str | Sequence[str] | None = None,
        prompt: str | None = None,
        unfamiliar: bool = True,
    ) -> "Model":
        if sum([run is not None or dataset is not None, model is not None, labels is not None]) > 1:
            raise UsageError("Give only one of a run or dataset, a model file, and labels.")
        if prompt is not None and labels is None:
            raise UsageError("--prompt goes with --labels.")
        if labels is not None:
            from scenecli.jobs.scoring.classify import model_from_words

            recipe = resolve(self.config, None, methods.ZERO_SHOT, None if prompt is None else {"prompt": prompt})
            words = labels.split(",") if isinstance(labels, str) else labels
            chosen = model_from_words(words, recipe, self.runtime, self.progress)
            self.progress.note(f"Zero-shot with {chosen.method}: {counted(len(chosen.classes), 'label')}")
            self.progress.note("With no labelled photos to go by, it states no confidence and flags none as unknown.")
            return chosen
        if model is not None:
            from scenecli.model.model_file import read_model

            chosen = read_model(model, self.runtime).model
            self.progress.note(f"Model {os.fspath(model)}: {chosen.method}")
        else:
            found = self._run(run, dataset)
            chosen = self._model(found)
            self.progress.note(f"Run {found.id}: {found.method}" + (f" on {found.dataset}" if found.dataset else ""))
        if chosen.decision.temperature is None:
            self.progress.note("This model had too few photos to calibrate, so it states no confidence.")
        if unfamiliar and (chosen.decision.familiarity is None or chosen.decision.familiarity.threshold is None):
            self.progress.note("This model had too few different photos to tell which are unfamiliar.")
        return chosen if unfamiliar else replace(chosen, decision=replace(chosen.decision, familiarity=None))

    def _classified(
        self, model: "Model", files: Sequence[str], top: int, choice: ModelChoice
    ) -> Iterator[Classification | Unreadable]:
        if choice.get("model") is not None:
            self.progress.stage("Classifying", len(files))
            with self._cluster() as cluster:
                if cluster is not None:
                    model = replace(model, extractors=list(map(cluster.remote, model.extractors)))
                yield from model.stream(files, top, self.progress)
            return
        from scenecli.jobs.scoring.classify import classify

        with self._job_anywhere("classify", f"run {model.run}" if model.run else model.classifier_name) as job:
            yield from classify(job, model, files, top)

    @contextmanager
    def _job_anywhere(self, kind: str, title: str) -> Iterator[Job]:
        """A job that needs a store only as a cache. With no project it uses the user's own, since a store made in
        the working folder would become the project of every folder below."""
        if self.exists:
            with self._job(kind, title) as job:
                yield job
            return
        with closing(Store(cache_folder() / "descriptors" / "descriptors.db")) as store:
            jobs.end_killed(store)
            with self._cluster() as cluster, jobs.running(store, kind, title) as job_id:
                yield Job(store, job_id, self.runtime, self.progress, cluster)


def listed(paths: Paths) -> list[str]:
    return [os.path.expanduser(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def photos_in(paths: Paths) -> list[str]:
    """Files as they are named, and the photos under folders."""
    from scenecli.sources.walk import find_photos

    named = listed(paths)
    if not (found := list(find_photos(named))):
        raise SceneError(f"There are no photos in {some(named)}." if named else "No paths were given.")
    return found


def _outside(folder: Path, paths: Sequence[str]) -> list[str]:
    """The photos of `paths`, less those that an earlier sorting put in `folder`, unless they were asked for."""
    found = photos_in(paths)
    if any(Path(os.path.abspath(path)).is_relative_to(folder) for path in paths):
        return found
    return [path for path in found if not Path(os.path.abspath(path)).is_relative_to(folder)]

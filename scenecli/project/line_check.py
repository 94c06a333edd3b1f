"""Whether a command would take its run, dataset and split together. It reads records alone, so that Tab stays quick."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scenecli.config.methods import parts_of
from scenecli.errors import SceneError
from scenecli.jobs.runs.uses import check_comparable, check_explainable, check_has_confusion
from scenecli.project import Project
from scenecli.results.datasets import DatasetSummary
from scenecli.results.experiments import Repeat
from scenecli.results.inspection import METHODS_OF, NEED_VOCABULARY
from scenecli.results.runs import RunSummary
from store import runs
from store.errors import StoreError
from store.runs import Run

# A command's values, by the names of its function's parameters.
Line = Mapping[str, Any]


@dataclass(frozen=True)
class LineCheck:
    project: Project
    command: str

    @functools.cached_property
    def datasets(self) -> list[DatasetSummary]:
        return self.project.datasets()

    @functools.cached_property
    def experiments(self) -> dict[str, str]:
        return self.project.experiment_kinds()

    def dataset(self, name: str | None) -> DatasetSummary | None:
        """The named one, or the current one."""
        return next((each for each in self.datasets if name in (None, each.dataset)), None)

    def accepts(self, line: Line) -> bool:
        try:
            return self._accepts(line)
        except (SceneError, StoreError):
            return False

    def _accepts(self, line: Line) -> bool:
        run, dataset = line.get("run") or line.get("named_run"), line.get("dataset")
        match self.command:
            case "runs":
                return bool(self.listed(line))
            case "show" if self.experiments.get(run or "") == "repeat":
                return dataset is None
            case "show" | "rename" | "use":
                return not (run or self.command == "show") or bool(self.project.find_run(run, dataset))
            case "tag" | "export" | "classify":
                return bool(self._with_model(run, dataset))
            case "explain":
                check_explainable(self._with_model(run, dataset))
            case "evaluate" if line.get("run") and line.get("named_run"):
                return False
            case "evaluate":
                found = self._with_model(run, dataset if run is None or line.get("on") else None)
                return self._scorable(found, line, dataset or found.dataset)
            case "mistakes" if self.experiments.get(run or "") == "repeat":
                return self._is_cross_validation(run or "", line)
            case "mistakes":
                found = self.project.find_run(run, dataset)
                return self._scorable(found, line, found.dataset)
            case "compare":
                rivals = [self.project.find_run(each) for each in line.get("runs") or ()]
                check_comparable(rivals)
                share_photos = line.get("on") or len({each.dataset for each in rivals}) <= 1
                return bool(share_photos) and all(self._scorable(each, line, each.dataset) for each in rivals)
            case "report":
                names = [each for each in line.get("runs") or [None] if self.experiments.get(each or "") != "repeat"]
                reported = [self.project.find_run(each, dataset) for each in names]
                return all(self._scorable(each, line, each.dataset) for each in reported)
            case "view":
                return self._viewable(line)
            case "label" if any(line.get(key) for key in ("words", "merge", "undo", "export")):
                return run is None and (not line.get("export") or bool(self._classes(dataset)))
            case "audit" | "similar" | "label":
                photos, split = self.dataset(dataset), line.get("split")
                has_photos = split is None or bool(photos and photos.splits[split])
                return has_photos and (run is None or (not line.get("method") and bool(self._with_model(run, None))))
            case "train" | "sweep" | "repeat" if not line.get("source"):
                method = self.project.recipe(line.get("method")).method
                learns_one = self.command == "train" and "clip" in parts_of(method)
                return len(self._classes(dataset)) >= (1 if learns_one else 2)
        return True

    def listed(self, line: Line) -> list[RunSummary]:
        """What `runs` lists with these filters."""
        keys = ("dataset", "method", "classifier", "status", "since", "until", "experiment")
        filters: dict[str, Any] = {key: line.get(key) for key in keys}
        return self.project.runs(**filters, where=line.get("where") or (), expand=True)

    def _classes(self, dataset: str | None) -> list[str]:
        return found.classes if (found := self.dataset(dataset)) else []

    def _with_model(self, name: str | None, dataset: str | None) -> Run:
        if not runs.has_model(self.project.open_store(), (run := self.project.find_run(name, dataset)).id):
            raise SceneError(f"Run {run.id} has no model.")
        return run

    def _scorable(self, run: Run, line: Line, dataset: str | None) -> bool:
        """Whether it has photos to be scored on, which it did not learn from."""
        if run.status != "finished" or line.get("on"):
            return run.status == "finished"
        if dataset is None or (photos := self.dataset(dataset)) is None:
            return False
        if run.request.get("all") and not line.get("keep_duplicates"):
            return False
        splits = [line["split"]] if line.get("split") else ["val", "test"]
        if dataset != run.dataset:
            if run.multi_label != photos.multi_label or not set(run.details["classes"]) & set(photos.classes):
                return False
        elif not line.get("keep_duplicates"):
            splits = [split for split in splits if split != "train"]
        return any(photos.splits.get(split) for split in splits)

    def _is_cross_validation(self, name: str, line: Line) -> bool:
        if any(line.get(key) for key in ("split", "on", "keep_duplicates")):
            return False
        repeat = self.project.experiment(name)
        whole = repeat.status == "finished" and line.get("dataset") in (None, repeat.dataset)
        return whole and isinstance(repeat, Repeat) and repeat.folds is not None

    def _viewable(self, line: Line) -> bool:
        kind, name, dataset = line.get("kind") or "", line.get("run"), line.get("dataset")
        if kind == "confusion":
            check_has_confusion(
                run := self.project.find_run(name or next(iter(line.get("images") or ()), None), dataset)
            )
            return self._scorable(run, line, run.dataset)
        if name is not None:
            methods = [self._with_model(name, dataset).method]
        elif kind in NEED_VOCABULARY:
            methods = [
                run.method for run in self.project.runs(dataset=dataset, status="finished") if not run.experiment
            ]
        else:
            return dataset is None
        return any(part in METHODS_OF.get(kind, [part]) for method in methods for part in parts_of(method))

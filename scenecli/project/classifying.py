"""Labelling new photos."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from scenecli.errors import SceneError, UsageError
from scenecli.project.workspace import PathLike, RunName, Workspace
from scenecli.results.classifying import Classification, Unreadable
from scenecli.wording import some


class Classifying(Workspace):
    def classify(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        run: RunName | None = None,
        top: int = 3,
        dataset: str | None = None,
        model: PathLike | None = None,
    ) -> list[Classification | Unreadable]:
        """Label files, and the photos in folders, with a run or with an exported `model` file."""
        return list(self.classify_each(paths, run=run, top=top, dataset=dataset, model=model))

    def classify_each(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        run: RunName | None = None,
        top: int = 3,
        dataset: str | None = None,
        model: PathLike | None = None,
    ) -> Iterator[Classification | Unreadable]:
        """`classify`, giving each result as it is ready."""
        if model is not None:
            from scenecli.model_file import read_model

            if run is not None or dataset is not None:
                raise UsageError("A model file needs no run or dataset. Give one or the other.")
            loaded, files = read_model(model, self.runtime).model, photos_in(paths)
            self.progress.note(f"Model {os.fspath(model)}: {loaded.method}")
            self.progress.stage("Classifying", len(files))
            with self._cluster() as cluster:
                if cluster is not None:
                    loaded = replace(loaded, extractors=list(map(cluster.remote, loaded.extractors)))
                yield from loaded.stream(files, top, self.progress)
            return
        from scenecli.jobs.classify import classify

        found = self._run(run, dataset)
        loaded, files = self._model(found), photos_in(paths)
        self.progress.note(f"Run {found.id}: {found.method}" + (f" on {found.dataset}" if found.dataset else ""))
        with self._job("classify", f"run {found.id}") as job:
            yield from classify(job, loaded, files, top)


def photos_in(paths: PathLike | Iterable[PathLike]) -> list[str]:
    """Files as they are named, and the photos under folders."""
    from scenecli.images.walk import find_photos

    named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not (found := list(find_photos(named))):
        raise SceneError(f"There are no photos in {some(named)}." if named else "No paths were given.")
    return found

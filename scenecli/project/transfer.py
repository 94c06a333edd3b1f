"""Moving models between projects and machines."""

import os
from pathlib import Path

from scenecli.errors import UsageError
from scenecli.files import output_path
from scenecli.jobs import lookup
from scenecli.jobs.runs.show import summary_of
from scenecli.jobs.workspace import PathLike, RunName, Workspace
from scenecli.results.runs import Exported, RunSummary
from store.database import beside


class Transfer(Workspace):
    def export(
        self,
        run: RunName | None = None,
        file: PathLike | None = None,
        *,
        with_weights: bool = False,
        arrays: PathLike | None = None,
    ) -> Exported:
        """Write a run's model to one portable `file`, or its `arrays` to a folder of .npy files, or both."""
        from scenecli.jobs.runs.transfer import export_arrays, export_model

        if file is None and (arrays is None or with_weights):
            raise UsageError("Name the file to write, as in `scene export 3 model.scene`, or a folder with --arrays.")
        path = None if file is None else output_path(file)
        found = self._run(run)
        model = self._model(found)
        with self._job("export", f"run {found.id}") as job:
            written = [] if arrays is None else export_arrays(job, found, model, Path(arrays).expanduser().absolute())
            if path is not None:
                export_model(job, found, model, path, with_weights)
                written.append(path)
        return Exported(found.id, found.dataset, list(map(str, written)), sum(each.stat().st_size for each in written))

    def import_(self, file: PathLike, *, name: str | None = None) -> RunSummary:
        """Bring an exported model into the store, where it becomes the latest run."""
        from scenecli.jobs.runs.transfer import import_model
        from scenecli.model.model_file import read_model

        if name is not None:
            lookup.check_name(self._store() if self.exists else None, name)
        content = read_model(file, self.runtime, beside(self.store_path.resolve(), "weights"))
        with self._job("import", os.path.basename(file), create=True) as job:
            run_id = import_model(job, content, name)
        self.pinned_run = None
        return summary_of(self._run(run_id))

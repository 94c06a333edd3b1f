"""Keeping house: the store's state, names, splits, and removing things. No photo is ever deleted."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from scenecli.errors import SceneError, UsageError, unknown
from scenecli.jobs import lookup
from scenecli.jobs.workspace import PathLike, RunName
from scenecli.project.datasets import Datasets, checked_split
from scenecli.project.training import check_seed
from scenecli.results.datasets import Resplit
from scenecli.results.runs import Collected, Removal, Status
from scenecli.wording import some
from store import cleaning, experiments, health, jobs, names
from store import images as stored_images
from store import runs as stored_runs
from store.database import REVISION
from store.images import Photo
from store.records import Usage

BESIDE_THE_STORE = {"unpacked": "photos unpacked from zips", "weights": "imported weights"}


class Housekeeping(Datasets):
    def status(self, check: bool = False) -> Status:
        """Where the store is and what it holds. `check` also reads all of it, looking for damage."""
        store, config = self._store(), self.config.path
        space = health.space(store)
        cached = sum(each.bytes for each in space if each.what.endswith(("descriptors", "vocabularies")))
        beside = [_folder_space(what, store.beside(name)) for name, what in BESIDE_THE_STORE.items()]
        own = sum(file.stat().st_size for file in (store.path, Path(f"{store.path}-wal")) if file.exists())
        return Status(
            store=str(store.path),
            config=None if config is None else str(config),
            format=REVISION,
            bytes=own + sum(each.bytes for each in beside),
            cache_bytes=cached,
            **health.holdings(store),
            running_jobs=sum(job.status == "running" for job in jobs.recent(store)),
            space=space + [each for each in beside if each.items],
            problems=health.problems(store) if check else None,
        )

    def tag(self, run: RunName, name: str) -> int:
        """Point a tag at a finished run, moving it if need be. A tagged run cannot be removed. Returns the run's id."""
        found, store = self._run(run), self._store()
        if not stored_runs.has_model(store, found.id):
            raise SceneError(f"Run {found.id} has no model to tag. See `scene show {found.id}`.")
        if name not in self._tags():
            lookup.check_name(store, name)
        names.set_tag(store, name, found.id)
        return found.id

    def untag(self, name: str) -> int:
        """Returns the id of the run that had the tag."""
        if name not in (tagged := self._tags()):
            raise unknown("tag", name, tagged)
        names.set_tag(self._store(), name, None)
        return tagged[name]

    def rename(self, run: RunName, name: str | None) -> int:
        """Give a run a name, or with None take it away. Returns the run's id."""
        found = self._run(run)
        if name not in (None, found.name):
            lookup.check_name(self._store(), name or "")
        names.rename(self._store(), found.id, name)
        return found.id

    def split(
        self,
        shares: Mapping[str, float] | None = None,
        *,
        seed: int = 0,
        rename: tuple[str, str] | None = None,
        reset: bool = False,
        dataset: str | None = None,
    ) -> Resplit:
        """Deal new splits by `shares`, such as {"val": 15, "test": 15}; or `rename` one split to another; or `reset`
        them to what the sources say."""
        from scenecli.jobs.datasets import split as resplit
        from scenecli.jobs.datasets.editing import editing

        if sum(map(bool, (shares, rename, reset))) != 1:
            raise UsageError("Give one of: shares such as --test 20, or --rename OLD NEW, or --reset.")
        check_seed(seed)
        with editing(store := self._store()):
            found = self._dataset(dataset)
            if shares:
                wanted = resplit.checked_shares({checked_split(name) or "": share for name, share in shares.items()})
                moved = resplit.deal(store, found, wanted, seed)
            elif rename:
                moved = resplit.rename(store, found, *(checked_split(name) or "" for name in rename))
            else:
                moved = resplit.reset(store, found)
        return Resplit(**vars(next(each for each in self.datasets() if each.dataset == found.name)), moved=moved)

    def remove(
        self,
        *,
        runs: Sequence[RunName] = (),
        sweeps: Sequence[str] = (),
        datasets: Sequence[str] = (),
        dry_run: bool = False,
    ) -> Removal:
        """Remove runs, whole sweeps or repeats, and datasets. A dataset's runs stay, and still classify."""
        from scenecli.jobs.datasets.editing import editing

        store = self._store()
        trials = cleaning.experiment_runs(store)
        for name in sweeps:
            if name not in trials:
                raise unknown("sweep", name, trials)
        sweeps = [*sweeps, *(str(run) for run in runs if run in trials)]
        run_ids = {self._run(run).id for run in runs if run not in trials} | {n for s in sweeps for n in trials[s]}
        found = {each.id: each.name for each in map(self._dataset, datasets)}
        for each in experiments.list_all(store):
            if each.running and (each.name in sweeps or each.dataset_id in found):
                raise SceneError(f"The {each.kind} {each.name} is still running. Cancel it, or wait for it.")
        every_run = stored_runs.where(store)
        for run in every_run:
            if run.id in run_ids and run.tags:
                raise SceneError(f"Run {run.id} is tagged. First `scene tag --remove {run.tags[0]}`.")
            if run.status == "running" and (run.id in run_ids or run.dataset_id in found):
                raise SceneError(f"Run {run.id} is still training. Cancel it, or wait for it.")
        if not dry_run:
            with editing(store):
                cleaning.remove(store, sorted(run_ids), sweeps, list(found))
            self.pinned_run = None if self.pinned_run in run_ids else self.pinned_run
            self.pinned_dataset = None if self.pinned_dataset in found.values() else self.pinned_dataset
        kept = sorted(run.id for run in every_run if run.dataset_id in found and run.id not in run_ids)
        return Removal(sorted(run_ids), list(sweeps), list(found.values()), [], kept, not dry_run)

    def remove_images(
        self, paths: Sequence[PathLike], *, dataset: str | None = None, restore: bool = False, dry_run: bool = False
    ) -> Removal:
        """Leave photos, or all under a folder, out of a dataset, however often it is added again; or `restore` them."""
        from scenecli.jobs.datasets.editing import editing, photos_at, with_splits

        with editing(store := self._store()):
            found = self._dataset(dataset)
            photos = stored_images.find(store, found.id, state=None)
            eligible = [photo for photo in photos if (photo.state == "removed") == restore]
            chosen, strangers = photos_at(eligible, [os.fspath(path) for path in paths])
            if strangers:
                raise UsageError(f"No such photo of {found.name} is at {some(strangers)}. See `scene images`.")
            if not dry_run:
                states = {photo.id: _restored_state(photo) if restore else "removed" for photo in chosen}
                after = [photo._replace(state=states.get(photo.id, photo.state)) for photo in photos]
                changed = [new for old, new in zip(photos, with_splits(after, found), strict=True) if new != old]
                stored_images.save(store, found, changed)
        return Removal([], [], [], sorted(photo.path for photo in chosen), [], not dry_run)

    def gc(self, dry_run: bool = False) -> Collected:
        """Remove the cached descriptors, vocabularies and thumbnails that no run, photo or live job uses."""
        unused = cleaning.unused(self._store()) if dry_run else cleaning.collect(self._store())
        return Collected(unused, sum(each.bytes for each in unused), not dry_run)

    def _tags(self) -> dict[str, int]:
        return {tag: run.id for run in stored_runs.where(self._store()) for tag in run.tags}


def _folder_space(what: str, folder: Path) -> Usage:
    sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
    return Usage(what, len(sizes), sum(sizes))


def _restored_state(photo: Photo) -> str:
    return "present" if os.path.exists(photo.path) else "missing"

"""Removing runs, datasets and photos from the store. No photo is ever deleted from the disk."""

import os
from collections.abc import Sequence
from pathlib import Path

from scenecli import command_line
from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError, UsageError, unknown
from scenecli.jobs import lookup, tuned_files
from scenecli.jobs.arguments import PathLike, RunName, listed
from scenecli.jobs.datasets.albums import with_copies
from scenecli.jobs.datasets.editing import editing, photos_at, save_changes
from scenecli.jobs.workspace import Workspace
from scenecli.results.runs import Removal
from scenecli.sources.from_python import FOLDER
from scenecli.wording import some
from store import cleaning, experiments, jobs
from store import images as stored_images
from store import runs as stored_runs
from store.images import Photo


def remove(
    workspace: Workspace, runs: Sequence[RunName], sweeps: Sequence[str], datasets: Sequence[str], dry_run: bool
) -> Removal:
    store = workspace.open_store()
    trials = cleaning.experiment_runs(store)
    for name in sweeps:
        if name not in trials:
            raise unknown("sweep", name, trials)
    sweeps = [*sweeps, *(str(run) for run in runs if run in trials)]
    run_ids = {lookup.id_of(store, run) for run in runs if run not in trials} | {n for s in sweeps for n in trials[s]}
    named = list(map(workspace.find_dataset, datasets))
    found = {each.id: each.name for each in named}
    for each in experiments.list_all(store) if any(job.status == "running" for job in jobs.recent(store)) else ():
        if each.running and (each.name in sweeps or each.dataset_id in found):
            raise SceneError(f"The {each.kind} {each.name} is still running. Cancel it, or wait for it.")
    outlines = stored_runs.outlines(store)
    if absent := run_ids - outlines.keys():
        raise lookup.no_run(min(absent))
    for run in outlines.values():
        if run.id in run_ids and run.tags:
            raise SceneError(
                f"Run {run.id} is tagged. First run `scene tag --remove {command_line.quote(run.tags[0])}`."
            )
        if run.status == "running" and (run.id in run_ids or run.dataset_id in found):
            raise SceneError(f"Run {run.id} is still training. Cancel it, or wait for it.")
    own_labels = {name: count for number, name in found.items() if (count := cleaning.own_labels(store, number))}
    if not dry_run:
        with tuned_files.following_models(store), editing(store):
            cleaning.remove(store, sorted(run_ids), sweeps, list(found))
            for path in (Path(source.path) for each in named for source in each.sources):
                if path.parent == store.beside(FOLDER):
                    path.unlink(missing_ok=True)
        workspace.pinned_run = None if workspace.pinned_run in run_ids else workspace.pinned_run
        workspace.pinned_dataset = None if workspace.pinned_dataset in found.values() else workspace.pinned_dataset
    kept = sorted(run.id for run in outlines.values() if run.dataset_id in found and run.id not in run_ids)
    return Removal(sorted(run_ids), list(sweeps), list(found.values()), [], kept, not dry_run, own_labels)


def remove_images(
    workspace: Workspace, paths: Sequence[PathLike], dataset: str | None, restore: bool, dry_run: bool
) -> Removal:
    with editing(store := workspace.open_store()):
        found = workspace.find_dataset(dataset)
        photos = stored_images.find(store, found.id, state=None)
        eligible = [photo for photo in photos if (photo.state == "removed" if restore else photo.in_dataset)]
        chosen, strangers = photos_at(eligible, listed(paths))
        if strangers:
            listing = f"See `scene images{dataset_flag(found.name)}`."
            if restore:
                raise UsageError(f"No removed photo of {found.name} is at {some(strangers)}. Has it been renamed?")
            raise UsageError(f"No such photo of {found.name} is at {some(strangers)}. {listing}")
        chosen = with_copies(chosen, eligible, found)
        if not dry_run:
            states = {photo.id: _restored_state(photo) if restore else "removed" for photo in chosen}
            after = [photo._replace(state=states.get(photo.id, photo.state)) for photo in photos]
            save_changes(store, found, photos, after, workspace.progress)
    return Removal([], [], [], sorted(photo.path for photo in chosen), [], not dry_run)


def _restored_state(photo: Photo) -> str:
    return "present" if os.path.exists(photo.path) else "missing"

"""The names and tags of runs."""

from scenecli.errors import SceneError, unknown
from scenecli.jobs import lookup
from store import names
from store import runs as stored_runs
from store.database import Store
from store.runs import Run


def tag(store: Store, found: Run, name: str) -> int:
    if not stored_runs.has_model(store, found.id):
        raise SceneError(f"Run {found.id} has no model to tag. See `scene show {found.id}`.")
    if name not in _tags(store):
        lookup.check_name(store, name)
    names.set_tag(store, name, found.id)
    return found.id


def untag(store: Store, name: str) -> int:
    if name not in (tagged := _tags(store)):
        raise unknown("tag", name, tagged)
    names.set_tag(store, name, None)
    return tagged[name]


def rename(store: Store, found: Run, name: str | None) -> int:
    if name not in (None, found.name):
        lookup.check_name(store, name or "")
    names.rename(store, found.id, name)
    return found.id


def _tags(store: Store) -> dict[str, int]:
    return {tag: run.id for run in stored_runs.outlines(store).values() for tag in run.tags}

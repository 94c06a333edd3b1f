"""Freeing the space of what nothing uses."""

from scenecli.jobs import tuned_files
from scenecli.results.runs import Collected
from store import cleaning
from store.database import Store


def gc(store: Store, dry_run: bool) -> Collected:
    unused = cleaning.unused(store) if dry_run else cleaning.collect(store)
    unused += tuned_files.abandoned_checkpoints(store, remove=not dry_run)
    return Collected(unused, sum(each.bytes for each in unused), not dry_run)

"""One key for each class. Hands learn them, so they are stored, and a class that has one keeps it."""

from scenecli.jobs.datasets.editing import editing
from scenecli.label_sets import names_of
from scenecli.sources.labels import class_key, natural_order
from store import images, shortcuts
from store.database import Store
from store.datasets import Dataset


def class_shortcuts(store: Store, dataset: Dataset, keys: str) -> dict[str, str]:
    """The dataset's classes by their key, as far as the `keys` go."""
    labels = {count.label for count in images.counts(store) if count.dataset_id == dataset.id}
    classes = natural_order({name for label in labels for name in names_of(label, dataset.multi_label)})
    stored = shortcuts.of_dataset(store, dataset.id)
    given = _with_newcomers(stored, classes, keys)
    if given != stored and not store.read_only:
        with editing(store):
            # Another dashboard may have given some meanwhile.
            given = _with_newcomers(shortcuts.of_dataset(store, dataset.id), classes, keys)
            shortcuts.save(store, dataset.id, given)
    key_of = {class_key(name): key for key, name in given.items() if key in keys}
    return {key_of[class_key(name)]: name for name in classes if class_key(name) in key_of}


def _with_newcomers(stored: dict[str, str], classes: list[str], keys: str) -> dict[str, str]:
    """Each gets a letter of its own name where one is free.

    A class that is gone may come back, so its key is handed on only while most keys lie idle so.
    """
    given, present = dict(stored), set(map(class_key, classes))
    served = {class_key(name) for key, name in stored.items() if key in keys}
    orphaned = [key for key, name in stored.items() if key in keys and class_key(name) not in present]
    for name in classes:
        if class_key(name) not in served:
            own = [key for key in (name[0].lower(), name[0].upper(), *name.lower(), *name.upper()) if key in keys]
            if free := [key for key in (*own, *keys) if key not in given]:
                given[free[0]] = name
            elif 2 * len(orphaned) > len(keys):
                given[orphaned.pop()] = name
    return given

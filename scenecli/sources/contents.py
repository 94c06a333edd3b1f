"""The files of a source, each looked at only once it is needed."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from scenecli.images.formats import named_like_photo
from scenecli.sources.joins import joined
from scenecli.sources.labels import class_key
from scenecli.sources.split_folders import Parts
from scenecli.sources.tables import Table, read_table
from scenecli.sources.walk import Folder, Patterns, walk


class Contents:
    """All that lies under `root`. For a source that is one list, that is its folder, and `only_list` its name."""

    def __init__(self, root: Path, exclude: Sequence[str] = (), only_list: str | None = None) -> None:
        self.root = root
        self.only_list = only_list
        self.excluded = Patterns(exclude)
        self._tables: dict[str, Table] = {}

    @cached_property
    def folders(self) -> list[Folder]:
        return list(walk(str(self.root), self.excluded or None))

    @cached_property
    def filled(self) -> list[Parts]:
        """The folders that hold photos."""
        return [folder.parts for folder in self.folders if folder.photos]

    @cached_property
    def by_stem(self) -> dict[str, list[str]]:
        """The photos' paths, by `stem_key`."""
        paths = defaultdict(list)
        for folder in self.folders:
            prefix = folder.prefix
            for name, *_ in folder.photos:
                paths[stem_key(name)].append(prefix + name)
        return dict(paths)

    def table(self, file: str) -> Table:
        if file not in self._tables:
            path = self.root / file
            siblings = (each for each in path.parent.iterdir() if not self.excluded(each.name))
            self._tables[file] = joined(path, read_table(path), siblings)
        return self._tables[file]


def stem_key(name: str) -> str:
    return class_key(name.rpartition(".")[0] if named_like_photo(name) else name)


def folder_of(path: str) -> Parts:
    return tuple(filter(None, posixpath.dirname(path).split("/")))

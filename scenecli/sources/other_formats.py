"""Files that may hold labels or splits, in formats that are not read."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from scenecli.images.formats import PHOTO_SUFFIXES, named_like_photo
from scenecli.sources.contents import Contents, folder_of, stem_key
from scenecli.sources.discovery import LABELS_FILE, list_files
from scenecli.sources.labels import class_key, split_named
from scenecli.sources.layout import Classed
from scenecli.sources.split_folders import Parts
from scenecli.wording import some

# Those in which the names of photos can be seen, and those in which they cannot.
_LEGIBLE = (".json", ".ndjson", ".geojson", ".manifest", ".labels", ".xml", ".yaml", ".yml", ".parquet", ".arrow")
_OPAQUE = (".mat", ".pkl", ".pickle", ".npy", ".h5", ".hdf5", ".xls", ".ods")
_PHOTO_NAME = re.compile(rf"[^\"'<>/\\\x00-\x1f]{{1,200}}(?:{'|'.join(map(re.escape, PHOTO_SUFFIXES))})", re.IGNORECASE)
# As JSON, an XML attribute and an XML element give a value.
_FIELD = re.compile(r'(?:"([\w -]{1,40})": ?"|\b(\w{1,40})="|<(\w{1,40})>)([^"<>\n]{1,200})')
_LABEL_KEY = re.compile("label|class|categor|annot|tag|scene|target", re.IGNORECASE)
_SAMPLED_BYTES = 200_000


def unreadable_labels(contents: Contents, classed: Mapping[Parts, Classed]) -> str | None:
    """A file that names many photos, but does not give their folders' names as classes."""
    photos = sum(len(folder.photos) for folder in contents.folders)
    for file in list_files(contents, _LEGIBLE):
        text = _both_ends(contents.root / file)
        pieces = Counter(re.split(r"[\"'<>\n]", text))
        for_labels = bool(LABELS_FILE.search(posixpath.basename(file)))
        stems = {_stem_in(piece) for piece in pieces if for_labels or not piece.isdecimal()}
        named = [paths for stem in stems if (paths := contents.by_stem.get(stem))]
        if len(named) < max(2, min(photos / 4, 20)):
            continue
        if for_labels or any(piece.isidentifier() and _LABEL_KEY.search(piece) for piece in pieces):
            pieces -= _other_values(text)
        labels = {classed[parts].label for paths in named for path in paths if (parts := folder_of(path)) in classed}
        if 2 * len(set(map(class_key, labels)) & set(map(class_key, pieces))) < len(labels):
            return file
    return None


def unreadable_splits(contents: Contents) -> list[str]:
    """A note on the files that are named for splits, for a source whose reading gives none."""
    files = [
        file
        for file in list_files(contents, _LEGIBLE + _OPAQUE)
        if split_named(name := posixpath.basename(file)) or "split" in name.casefold()
    ]
    remedy = "To use a published split, save it as CSV, with the columns path and split."
    return [f"Cannot read the format of {some(files)}, so the split is a random one. {remedy}"] if files else []


def _both_ends(path: Path) -> str:
    """The photos may come before their annotations, or after them."""
    try:
        with open(path, "rb") as file:
            start = file.read(_SAMPLED_BYTES)
            file.seek(max(len(start), os.path.getsize(path) - _SAMPLED_BYTES))
            return (start + file.read(_SAMPLED_BYTES)).decode(errors="replace")
    except OSError:
        return ""


def _stem_in(piece: str) -> str:
    found = _PHOTO_NAME.search(piece[-200:]) if named_like_photo(piece) else None
    return stem_key(found[0] if found else piece.rpartition("/")[2])


def _other_values(text: str) -> Counter[str]:
    """The values of fields such as `location`. A folder's name there is no label."""
    fields = (("".join(keys), value) for *keys, value in _FIELD.findall(text))
    return Counter(value for key, value in fields if key != "name" and not _LABEL_KEY.search(key))

"""Lists that a settled reading does not use, though a new one would."""

import posixpath
from contextlib import suppress
from dataclasses import replace

from scenecli.errors import SceneError
from scenecli.sources.contents import Contents
from scenecli.sources.discovery import ANSWERS_FILE, LABELS_FILE, TABLE_SUFFIXES, list_files, open_candidate
from scenecli.sources.labels import split_named
from scenecli.sources.locate import split_of_list
from scenecli.sources.reading import Plan, Reading
from scenecli.sources.refusals import naming
from scenecli.sources.settling import settle
from scenecli.wording import some


def later_lists(contents: Contents, reading: Reading, plan: Plan) -> list[str]:
    """A note that names them, with the flag that takes them up."""
    used = [each.file for each in plan.lists]
    files = [file for file in list_files(contents) if file not in used and _may_count(contents, reading, file)]
    flag = "--list auto"
    if reading.lists:
        # The others were passed over by choice, as other folds are.
        files = [file for file in files if _split_of(file) not in (None, *map(_split_of, used))]
        flag = naming("--list", used + files)
    elif files:
        # If a new reading is refused, the refusal will show the choices.
        with suppress(SceneError):
            afresh, _ = settle(contents, replace(reading, plan=None), True, plan.names)
            files = [each.file for each in afresh.lists if each.file in files]
    remedy = f"To take it up, add the source again with `{flag}`."
    return [f"Did not use {some(files)}, since the source is read as when it was added. {remedy}"] if files else []


def _may_count(contents: Contents, reading: Reading, file: str) -> bool:
    name = posixpath.basename(file)
    telling = _split_of(file) or LABELS_FILE.search(name) or name.lower().endswith(TABLE_SUFFIXES)
    if not telling or ANSWERS_FILE.search(name):
        return False
    try:
        return not open_candidate(contents, file, reading).sheet.is_own_output
    except SceneError:
        return False


def _split_of(file: str) -> str | None:
    return split_named(split_of_list(file) or "")

"""Why a source is not read, and the flags that would read it."""

import glob
from collections.abc import Iterable, Mapping

from scenecli import command_line
from scenecli.errors import SceneError
from scenecli.sources.entries import NOTHING, quoted
from scenecli.wording import counted

AFRESH = "To read it afresh, give `--class-depth auto`."
MULTI_LABEL = "--multi-label"
SINGLE_LABEL = "--single-label"
CHOICES_SHOWN = 6


class SourceAway(SceneError):
    """The source or its photos are not there now, as when a drive is not mounted."""


class PhotosAbsent(SourceAway):
    """A list names photos, but none of them is on disk."""


class NotAList(SceneError):
    """The file names no photo, so a folder that holds it can pass it over."""


class UnknownColumn(SceneError):
    """A list has no column of the name that was asked for."""


class Ambiguous(SceneError):
    """`choices` holds the labels of each plausible reading, by the flags that pick it."""

    def __init__(self, cause: str, choices: Mapping[str, Iterable[str]], otherwise: str = "") -> None:
        self.cause = cause
        self.choices = {flags: set(labels) - {"", NOTHING} for flags, labels in choices.items()}
        readings = [
            f"`{flags}` gives {counted(len(classes), 'class')} ({quoted(classes)})"
            for flags, classes in self.choices.items()
            if classes
        ]
        shown = f"Choose how to read it: {'; '.join(readings[:CHOICES_SHOWN])}." if readings else ""
        super().__init__(" ".join(filter(None, [cause, shown, otherwise])))


def naming(flag: str, paths: Iterable[str]) -> str:
    """The flag once for each path, as it is typed in a shell."""
    return " ".join(f"{flag} {command_line.quote(glob.escape(path))}" for path in paths)


def depth_flag(levels: tuple[int, int]) -> str:
    first, last = levels
    return f"--class-depth {first}" + f"-{last}" * (last > first)


def column_flag(role: str, name: str) -> str:
    return f"--columns {command_line.quote(f'{role}={name}')}"

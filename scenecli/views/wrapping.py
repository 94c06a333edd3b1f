"""Sentences cut into lines at their spaces, but never within a command or a path."""

import os
import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

MOST_WORDS_IN_A_PATH = 12
_COMMAND = re.compile("`[^`]+`")
# The folders of a full path can be told by their look, even where the disk is away.
_FOLDERS = re.compile(r"(?<!\S)(?:/|[A-Z]:\\)(?:(?:(?![.,;:] )[^`/\\])*[^`/\\ ][/\\])+")


def wrapped(text: Text, width: int, typed: Sequence[str] = ()) -> Text:
    """What is longer than a whole line is left for the terminal to wrap, so that it can still be copied.

    The arguments that the user `typed` stay whole too, since they may be paths that are on no disk.
    """
    result = text.copy()
    result.plain = "\n".join(line for own in text.plain.split("\n") for line in _lines(own, width, typed))
    return result


def _lines(sentence: str, width: int, typed: Sequence[str]) -> list[str]:
    if cell_len(sentence) <= width:
        return [sentence]
    first, *rest = _pieces(sentence, typed)
    lines = [first]
    for piece in rest:
        if cell_len(f"{lines[-1]} {piece}") <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines


def _pieces(sentence: str, typed: Sequence[str]) -> list[str]:
    patterns = (_COMMAND, _FOLDERS, *(re.compile(re.escape(each)) for word in typed for each in _spellings(word)))
    spans = [found.span() for pattern in patterns for found in pattern.finditer(sentence)]
    kept = {place for start, end in (*spans, *_paths_on_disk(sentence)) for place in range(start, end)}
    cuts = [found.start() for found in re.finditer(r"(?<=\S) (?=\S)", sentence) if found.start() not in kept]
    return [sentence[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(sentence)], strict=True)]


def _spellings(argument: str) -> set[str]:
    """As a message may repeat it: without its `--flag=`, and tidied as a path."""
    value = re.sub(r"^--[\w-]+=", "", argument)
    return {value, os.path.normpath(value)} if " " in value else set()


def _paths_on_disk(sentence: str) -> Iterator[tuple[int, int]]:
    """Only the disk can tell that `My Library` is a folder, and not two words."""
    words = list(re.finditer(r"\S+", sentence))
    for place, first in enumerate(words):
        for last in words[place + 1 : place + MOST_WORDS_IN_A_PATH]:
            path = sentence[first.start() : last.end()].lstrip("('").rstrip(".,;:')")
            folder = os.path.dirname(path) if os.path.dirname(last[0]) else path
            if os.path.lexists(path) or os.path.lexists(folder):
                yield first.start(), last.end()

"""Words on a command line, as people write them on this system.

On Windows a backslash separates folders and escapes nothing, `cmd` knows only double quotes, and wildcards are left to
the program.
"""

import glob
import os
import re
import shlex
from collections.abc import Iterable

WINDOWS = os.name == "nt"
_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-]+")


def lexer(line: str) -> shlex.shlex:
    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if WINDOWS:
        reader.escape = ""
    return reader


def split(line: str) -> list[str]:
    """Raises `ValueError` for a quote that is not closed."""
    return list(lexer(line))


def quote(word: str) -> str:
    if not WINDOWS or '"' in word:
        return shlex.quote(word)
    return word if _PLAIN_ON_WINDOWS.fullmatch(word) else f'"{word}"'


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def dataset_flag(dataset: str | None) -> str:
    """To end a suggested command with, since by then another dataset may be the current one."""
    return "" if dataset is None else f" --dataset {quote(dataset)}"


def expanded(word: str) -> list[str]:
    """As a system shell would treat ~ and *, unless a file has that very name."""
    word = os.path.expanduser(word)
    pattern = word.replace("[", "[[]") if WINDOWS else word
    return [word] if os.path.lexists(word) or word == "?" else sorted(glob.glob(pattern)) or [word]

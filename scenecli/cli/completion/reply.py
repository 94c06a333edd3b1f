"""`scene --complete LINE`, which the scripts of bash, zsh and fish run at each Tab.

LINE is the command up to the cursor, quoted as in a POSIX shell. The reply's first line says which paths the shell
should add: none, files or folders. Each further line has a word, a tab, and a few words about it.

zsh and fish quote the words themselves. bash cannot, so it also passes the end of LINE that it is going to replace, and
gets the very text to put there.
"""

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scenecli.cli.completion.offer import offer
from scenecli.cli.completion.partial_line import TypedLine, split_typed
from scenecli.wording import printable

if TYPE_CHECKING:
    from scenecli.project import Project


def print_reply(root: Any, project: Callable[..., "Project"], text: str, replaced: str | None = None) -> None:
    line = split_typed(text)
    offered = offer(root, [os.path.expanduser(word) for word in line.finished[1:]], line.typed, project)
    kept = None if replaced is None else split_typed(text.removesuffix(replaced))
    print(offered.paths)
    for word, about in offered.words:
        # A control character in a name would break the lines, or steer the terminal.
        if printable(word) == word:
            print(word if kept is None else _for_bash(word, kept), printable(" ".join(about.split())), sep="\t")


def _for_bash(word: str, kept: TypedLine) -> str:
    """bash keeps a word up to its last = or :, or up to a quote that is still open."""
    rest = word.removeprefix(kept.typed)
    match kept.open_quote:
        case "'":
            quoted = rest.replace("'", r"'\''")
        case '"':
            quoted = re.sub(r'([$`"\\])', r"\\\1", rest).replace("!", r'"\!"')
        case _:
            return re.sub(r"([^\w+=:,./@%-])", r"\\\1", rest)
    # It closes the quote, unless the text ends in that character.
    return quoted + kept.open_quote if quoted.endswith(kept.open_quote) else quoted

"""Values for bash. It cuts a word at = and :, and leaves the quoting of what it is offered to the program."""

import os
import re
from collections.abc import Mapping
from typing import Any

from scenecli.cli.call import Session
from scenecli.cli.completion import candidates
from scenecli.cli.partial_line import command_first, split_typed, value_asked

_CUT = re.compile("[=:]+")


def answered(commands: Mapping[str, Any], session: Session) -> bool:
    """Print the values for the line that Typer's script passes on. False where it is for Typer to complete a command or
    a flag."""
    passed = os.environ["COMP_WORDS"]
    pieces = passed.split("\n" if "\n" in passed else " ")[1 : int(os.environ["COMP_CWORD"]) + 1] or [""]
    line = "".join(
        piece if piece and (_CUT.fullmatch(piece) or _CUT.fullmatch(before)) else f" {piece}"
        for before, piece in zip(["", *pieces], pieces, strict=False)
    )
    words, typed, _ = split_typed(line)
    if (asked := value_asked(commands, command_first(words), typed)) is None:
        return False
    # What bash replaces with our answer.
    last = "" if _CUT.fullmatch(pieces[-1]) else pieces[-1]
    kept = len(typed) - len(split_typed(last)[1])
    found = candidates(asked, session.project(store=asked.given.get("store")))
    for value, _ in found:
        print(_quoted(value[kept:], last[:1]))
    if not (found or asked.takes_paths or asked.metavar in ("DIR", "GLOB")):
        # Given nothing, bash offers file names. Given two lines that start differently, it only lists them.
        about = next(each.help for each in commands[asked.command].params if each.name == asked.parameter)
        print(f"{asked.metavar}\n({about})")
    return True


def _quoted(text: str, opening: str) -> str:
    """bash keeps a quote that was opened, and closes it."""
    if opening == "'":
        return text.replace("'", "'\\''")
    return re.sub(r'([$`"\\])' if opening == '"' else r"([^\w+=:,./@%-])", r"\\\1", text)

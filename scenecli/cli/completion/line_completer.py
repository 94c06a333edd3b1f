"""Completion of a half-typed line in the shell."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from scenecli import command_line
from scenecli.cli.completion.offer import Offer, offer
from scenecli.cli.completion.partial_line import split_typed
from scenecli.cli.completion.values import BUILT_IN, Candidate, usable
from scenecli.wording import printable

if TYPE_CHECKING:
    from scenecli.project import Project


class LineCompleter(Completer):
    def __init__(self, root: Any, project: Callable[..., "Project"]) -> None:
        self._root = root
        self._project = project

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = split_typed(document.text_before_cursor)
        offered = self._offer(line.finished[1:] if line.finished[:1] == ["scene"] else line.finished, line.typed)
        for word, about in offered.words + _paths(offered, line.typed):
            value = word.removeprefix(offered.lead)
            shown = printable(value[value.replace(os.sep, "/").rstrip("/").rfind("/") + 1 :])
            yield Completion(_escaped(word), -len(line.raw), display=shown, display_meta=printable(about))

    def _offer(self, words: Sequence[str], typed: str) -> Offer:
        match words:
            case [] | ["help"]:
                own = [(name, about) for name, about in BUILT_IN.items() if name.startswith(typed)]
                commands = offer(self._root, words, typed, self._project)
                return replace(commands, words=commands.words + own)
            case ["use"]:
                return Offer(usable(["dataset", "run"], typed, self._project))
            case ["use", "dataset" | "run" as kind]:
                return Offer(usable([kind], typed, self._project))
            case ["ls", *_]:
                return Offer(paths="files")
            case ["cd"]:
                return Offer(paths="folders")
        return offer(self._root, words, typed, self._project)


def _escaped(value: str) -> str:
    """So that typing can go on after a folder's name: with backslashes, or on Windows with its quote left open."""
    if command_line.WINDOWS:
        quoted = command_line.quote(value)
        return quoted.removesuffix('"') if value.endswith("/") else quoted
    return "".join(f"\\{letter}" if letter in " \t'\"\\#" else letter for letter in value)


def _paths(offered: Offer, word: str) -> list[Candidate]:
    if offered.paths == "none":
        return []
    typed = word.removeprefix(offered.lead)
    completer = PathCompleter(only_directories=offered.paths == "folders", expanduser=True)
    hidden_too = os.path.basename(typed).startswith(".")
    return [
        (word + each.text + ("/" if each.display_text.endswith("/") else ""), "")
        for each in completer.get_completions(Document(typed), CompleteEvent())
        if hidden_too or not each.display_text.startswith(".")
    ]

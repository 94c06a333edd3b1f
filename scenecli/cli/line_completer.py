"""Completion of a half-typed line in the shell, read from the Typer commands themselves."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from scenecli import command_line
from scenecli.cli.completion import BUILT_IN, Asked, Candidate, by_argument, candidates
from scenecli.wording import printable

if TYPE_CHECKING:
    from scenecli.project import Project

PATH_METAVARS = ("SOURCE", "PATH", "PHOTO", "FILE")


class LineCompleter(Completer):
    def __init__(self, commands: dict[str, Any], project: Callable[[], "Project"]) -> None:
        self._commands = commands
        self._project = project

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        words, typed, raw = _split(document.text_before_cursor)
        for value, about in self._candidates(words[1:] if words[:1] == ["scene"] else words, typed):
            shown = printable(value[value.replace(os.sep, "/").rstrip("/").rfind("/") + 1 :])
            yield Completion(_escaped(value), -len(raw), display=shown, display_meta=printable(about))

    def _candidates(self, words: Sequence[str], typed: str) -> list[Candidate]:
        if not words or words == ["help"]:
            listed = {name: (each.help or "").partition("\n")[0] for name, each in self._commands.items()} | BUILT_IN
            return [(name, about) for name, about in listed.items() if name.startswith(typed)]
        if words[0] == "use":
            kinds = {"use": ["DATASET", "RUN"], "use dataset": ["DATASET"], "use run": ["RUN"]}.get(" ".join(words), [])
            return [each for kind in kinds for each in candidates(Asked("use", "", kind, typed, {}), self._project())]
        if words[0] == "ls":
            return _paths(typed)
        if words == ["cd"]:
            return _folders(typed)
        if words[0] not in self._commands:
            return []

        parameters = self._commands[words[0]].params
        flags = {flag: each for each in parameters if each.param_type_name == "option" for flag in each.opts}
        given, positional, waiting = _read(words[1:], flags)
        if waiting is None and typed.startswith("-"):
            return [
                (flag, each.help or "")
                for flag, each in flags.items()
                if flag.startswith("--") and flag.startswith(typed)
            ]
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        given |= by_argument(self._commands[words[0]], positional)
        parameter = waiting or next((each for each in arguments if each.nargs < 0 or given[each.name] is None), None)
        if parameter is None:
            return []
        metavar = parameter.metavar or ""
        found = candidates(Asked(words[0], parameter.name, metavar, typed, given), self._project())
        if metavar == "DIR":
            return _folders(typed)
        takes_paths = any(word in metavar for word in PATH_METAVARS) or words[:2] == ["rm", "image"]
        return found + _paths(typed) if takes_paths else found


def _read(words: Sequence[str], flags: dict[str, Any]) -> tuple[dict[str, Any], list[str], Any]:
    """The flags' values, the arguments, and the flag that still waits for its value."""
    given: dict[str, Any] = {}
    positional, waiting = [], None
    for word in words:
        flag, equals, value = word.partition("=")
        if waiting is not None:
            given[waiting.name], waiting = word, None
        elif flag not in flags:
            positional += [] if word.startswith("--") else [word]
        elif equals or flags[flag].is_flag:
            given[flags[flag].name] = value or True
        else:
            waiting = flags[flag]
    return given, positional, waiting


def _split(line: str) -> tuple[list[str], str, str]:
    """The finished words, the last word so far, and that word as it was typed, with its quotes."""
    lexer = command_line.lexer(line + "\0")
    words, start = [], 0
    try:
        while not (word := lexer.get_token() or "").endswith("\0"):
            words.append(word)
            start = lexer.instream.tell()  # type: ignore[attr-defined]
    except ValueError:
        # An open quote.
        word = lexer.token
    return words, word.removesuffix("\0"), line[start:].lstrip()


def _escaped(value: str) -> str:
    """So that typing can go on after a folder's name: with backslashes, or on Windows with its quote left open."""
    if command_line.WINDOWS:
        quoted = command_line.quote(value)
        return quoted.removesuffix('"') if value.endswith("/") else quoted
    return "".join(f"\\{letter}" if letter in " \t'\"\\#" else letter for letter in value)


def _paths(typed: str) -> list[Candidate]:
    found = PathCompleter(expanduser=True).get_completions(Document(typed), CompleteEvent())
    hidden_too = os.path.basename(typed).startswith(".")
    return [
        (typed + each.text + ("/" if each.display_text.endswith("/") else ""), "")
        for each in found
        if hidden_too or not each.display_text.startswith(".")
    ]


def _folders(typed: str) -> list[Candidate]:
    return [(path, about) for path, about in _paths(typed) if path.endswith("/")]

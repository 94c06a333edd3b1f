"""What a half-typed command line asks for next, read from the Typer commands themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scenecli import command_line


@dataclass(frozen=True)
class TypedLine:
    finished: list[str]
    # The last word so far.
    typed: str
    # That word with its quotes and backslashes.
    raw: str
    open_quote: str


@dataclass(frozen=True)
class ReadLine:
    # The values so far, by parameter.
    given: dict[str, Any]
    # The parameter that the next word goes to, or None if the command takes no more.
    wanted: Any
    takes_flag: bool


def split_typed(line: str) -> TypedLine:
    lexer: Any = command_line.lexer(line + "\0")
    finished, start, open_quote = [], 0, ""
    try:
        while not (word := lexer.get_token() or "").endswith("\0"):
            finished.append(word)
            start = lexer.instream.tell()
    except ValueError:
        word, open_quote = lexer.token, lexer.state
    return TypedLine(finished, word.removesuffix("\0"), line[start:].lstrip(), open_quote)


def command_first(words: Sequence[str]) -> tuple[str | None, list[str]]:
    """The command, if it is there yet, and the other words. A --store before it means the same as one after it."""
    leading = 2 if words and words[0] == "--store" else 1 if words and words[0].startswith("--store=") else 0
    return next(iter(words[leading:]), None), [*words[:leading], *words[leading + 1 :]]


def flags_of(command: Any) -> dict[str, Any]:
    options = (each for each in command.params if each.param_type_name == "option")
    return {flag: each for each in options for flag in (*each.opts, *each.secondary_opts)}


def read_words(command: Any, words: Sequence[str]) -> ReadLine:
    flags = flags_of(command)
    given: dict[str, Any] = {}
    positional, waiting = [], None

    def give(option: Any, value: object) -> None:
        given[option.name] = [*given.get(option.name, ()), value] if option.multiple or option.nargs > 1 else value

    for word in words:
        flag, equals, value = word.partition("=")
        if waiting is not None:
            give(waiting, word)
            waiting = waiting if waiting.nargs > 1 and len(given[waiting.name]) < waiting.nargs else None
        elif flag not in flags:
            positional += [] if word.startswith("--") else [word]
        elif flags[flag].is_flag:
            give(flags[flag], flag in flags[flag].opts)
        elif equals:
            give(flags[flag], value)
            waiting = flags[flag] if flags[flag].nargs > 1 else None
        else:
            waiting = flags[flag]

    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for place, each in enumerate(arguments):
        given[each.name] = positional[place:] if each.nargs < 0 else next(iter(positional[place:]), None)
    unfilled = next((each for each in arguments if each.nargs < 0 or given[each.name] is None), None)
    return ReadLine(given, wanted=waiting or unfilled, takes_flag=waiting is None)

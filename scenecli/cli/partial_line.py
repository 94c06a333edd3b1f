"""What a half-typed command line asks for next, read from the Typer commands themselves."""

from collections.abc import Mapping, Sequence
from typing import Any

from scenecli import command_line
from scenecli.cli.completion import Asked, by_argument


def split_typed(line: str) -> tuple[list[str], str, str]:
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


def command_first(words: Sequence[str]) -> list[str]:
    """A --store before the command means the same as one after it."""
    leading = 2 if words and words[0] == "--store" else 1 if words and words[0].startswith("--store=") else 0
    return [words[leading], *words[:leading], *words[leading + 1 :]] if len(words) > leading else []


def flags_of(command: Any) -> dict[str, Any]:
    return {flag: each for each in command.params if each.param_type_name == "option" for flag in each.opts}


def value_asked(commands: Mapping[str, Any], words: Sequence[str], typed: str) -> Asked | None:
    """None where a command or a flag is being typed, or the command takes no more."""
    if not words or words[0] not in commands:
        return None
    command = commands[words[0]]
    given, positional, waiting = _read(words[1:], flags_of(command))
    if waiting is None and typed.startswith("-"):
        return None
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    given |= by_argument(command, positional)
    parameter = waiting or next((each for each in arguments if each.nargs < 0 or given[each.name] is None), None)
    return parameter and Asked(words[0], parameter.name, parameter.metavar or "", typed, given)


def _read(words: Sequence[str], flags: dict[str, Any]) -> tuple[dict[str, Any], list[str], Any]:
    """The flags' values, the arguments, and the flag that still waits for its value."""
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
        elif equals or flags[flag].is_flag:
            give(flags[flag], value or True)
        else:
            waiting = flags[flag]
    return given, positional, waiting

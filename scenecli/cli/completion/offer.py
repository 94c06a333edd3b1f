"""What may take the place of the word that is being typed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scenecli.cli.completion.partial_line import command_first, flags_of, read_words
from scenecli.cli.completion.values import Asked, Candidate, Paths, candidates

if TYPE_CHECKING:
    from scenecli.project import Project


@dataclass(frozen=True)
class Offer:
    # Whole words, without quoting.
    words: list[Candidate] = field(default_factory=list)
    # Each shell lists these itself.
    paths: Paths = "none"
    # What the word has before its value, such as "--store=".
    lead: str = ""


def offer(root: Any, words: Sequence[str], typed: str, project: Callable[..., "Project"]) -> Offer:
    """`root` is the `scene` command, and `words` are the finished ones after its name."""
    name, rest = command_first(words)
    if name == "help":
        return Offer([] if rest else _commands(root, typed))
    if (command := root if name is None else root.commands.get(name)) is None:
        return Offer()

    line, lead = read_words(command, rest), ""
    if typed.startswith("-") and line.takes_flag:
        flag, equals, typed = typed.partition("=")
        if not equals:
            return Offer(_flags(command, line.given, flag))
        line, lead = read_words(command, [*rest, flag]), flag + equals
        if line.takes_flag or not flag.startswith("--"):
            return Offer()
    if line.wanted is None:
        return Offer(_commands(root, typed) if command is root else [])

    asked = Asked(name or "", line.wanted.name, line.wanted.metavar or "", typed, line.given)
    values = candidates(asked, project)
    return Offer([(lead + value, about) for value, about in values], asked.paths, lead)


def _commands(root: Any, typed: str) -> list[Candidate]:
    return [
        (name, (each.help or "").partition("\n")[0]) for name, each in root.commands.items() if name.startswith(typed)
    ]


def _flags(command: Any, given: dict[str, Any], typed: str) -> list[Candidate]:
    unused = [
        (flag, each.help or "") for flag, each in flags_of(command).items() if each.multiple or each.name not in given
    ]
    return [
        (flag, about)
        for flag, about in [*unused, ("--help", "Explain the command.")]
        if flag.startswith("--") and flag.startswith(typed)
    ]

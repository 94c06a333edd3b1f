"""What no command accepts: an empty argument, an absurd number, or one option with two values."""

import copy
import io
import sys
from contextlib import nullcontext, redirect_stdout
from typing import Any

from typer.core import TyperCommand, TyperGroup

from scenecli import command_line
from scenecli.errors import UsageError
from scenecli.wording import some

# What is counted with it still fits SQLite's and NumPy's integers.
LARGEST_NUMBER = 10**15


class _Help:
    """Typer prints its help itself, and fills each line with spaces. Ours has none, and its examples name the store
    that is in use."""

    help: str | None

    def parse_args(self: Any, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            # --help is acted on before any other option is read.
            ctx.meta["store"] = self.make_parser(ctx).parse_args(list(args))[0].get("store")
        return super().parse_args(ctx, args)  # type: ignore[misc]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from scenecli.views.hints import sentence_for_store

        store = ctx.meta.get("store") or getattr(ctx.obj, "store", None)
        shown, piped = copy.copy(self), io.StringIO()
        shown.help = self.help and sentence_for_store(self.help, store)
        with nullcontext() if sys.stdout.isatty() else redirect_stdout(piped):
            super(_Help, shown).format_help(ctx, formatter)  # type: ignore[misc]
        sys.stdout.writelines(line.rstrip() + "\n" for line in piped.getvalue().splitlines())


class Program(_Help, TyperGroup):
    pass


class CheckedCommand(_Help, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, list(args))
        if not ctx.resilient_parsing:
            given = self._every_value(ctx, args)
            for parameter in self.params:
                is_option = parameter.param_type_name == "option"
                name = "/".join([parameter.opts[0], *parameter.secondary_opts]) if is_option else parameter.metavar
                if command_line.WINDOWS and not is_option and name != "TEXT":
                    ctx.params[parameter.name] = _with_wildcards(ctx.params.get(parameter.name))
                _check(name or "An argument", ctx.params.get(parameter.name))
                if is_option and not parameter.multiple and len(set(given.get(parameter.name) or ())) > 1:
                    raise UsageError(f"{name} is given twice, with different values. Give one.")
        return rest

    def _every_value(self, ctx: Any, args: list[str]) -> dict[Any, Any]:
        """The usual parser keeps only an option's last value."""
        parser = self.make_parser(ctx)
        for option in (copy.copy(each) for each in self.params if each.param_type_name == "option"):
            option.multiple = True
            option.add_to_parser(parser, ctx)
        return parser.parse_args(list(args))[0]


def _with_wildcards(given: Any) -> Any:
    """An argument's value, with the files that * and ? stand for. Options, such as --exclude, keep their patterns."""
    if isinstance(given, list | tuple):
        return [each for word in given for each in _matching(word)]
    if not isinstance(given, str):
        return given
    if len(found := _matching(given)) > 1:
        raise UsageError(f"{given} fits {some(found)}. Name one.")
    return found[0]


def _matching(word: str) -> list[str]:
    return command_line.expanded(word) if "*" in word or "?" in word else [word]


def _check(name: str, given: Any) -> None:
    for value in given if isinstance(given, list | tuple) else [given]:
        if value == "":
            raise UsageError(f"{name} was given as an empty text, which names nothing.")
        if isinstance(value, str) and "\0" in value:
            raise UsageError(f"{name} holds a NUL character.")
        if isinstance(value, int | float) and not abs(value) <= LARGEST_NUMBER:
            raise UsageError(f"{name} is too large, or is not a number.")

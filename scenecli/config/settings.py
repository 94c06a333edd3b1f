"""Typed settings. One dataclass per feature or classifier drives --set, TOML, help, completion and forms."""

import dataclasses
import json
import sys
import tomllib
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from scenecli.errors import UsageError, unknown

T = TypeVar("T")

LARGEST_INTEGER = 2**63 - 1
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", types.NoneType: "auto"}


def setting(
    default: T,
    help: str,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    neutral: bool = False,
) -> T:
    """Declare a field of a frozen settings dataclass.

    Its type is bool, int, float, str, a Literal, tuple[X, ...], dict[str, X], or a union of them. None is
    written `auto`. The bounds hold for every number in the value. Mark a new setting `neutral` if its default does
    what was done without it, so that stored sweeps still know their trials.
    """
    metadata = {"help": help, "least": least, "above": above, "most": most, "neutral": neutral}
    return dataclasses.field(default=default, metadata=metadata)


def fields_of(settings_type: Any) -> dict[str, dataclasses.Field[Any]]:
    """By the key that users type. A key that is a Python keyword has a field such as `lambda_`."""
    return {f.name.removesuffix("_"): f for f in dataclasses.fields(settings_type)}


def values_of(settings: Any) -> dict[str, Any]:
    """What `build` takes to make these settings again."""
    return {key: getattr(settings, f.name) for key, f in fields_of(settings).items()}


@dataclass(frozen=True)
class Setting:
    """One setting, as help and forms show it."""

    key: str
    default: Any
    accepts: str
    choices: list[str]
    help: str


def describe(settings_type: type) -> list[Setting]:
    hints = typing.get_type_hints(settings_type)
    return [
        Setting(key, f.default, _in_words(hints[f.name]), _choices(hints[f.name]), f.metadata["help"])
        for key, f in fields_of(settings_type).items()
    ]


def build(settings_type: type[T], values: Mapping[str, Any]) -> T:
    """Check `values` against the dataclass and fill in the defaults."""
    hints = typing.get_type_hints(settings_type)
    fields = fields_of(settings_type)
    checked = {}
    for key, value in values.items():
        if key not in fields:
            raise unknown("setting", key, fields)
        name = fields[key].name
        try:
            checked[name] = _convert(value, hints[name])
        except ValueError:
            found = f'the text "{value}"' if isinstance(value, str) else format_value(value)
            raise UsageError(f"{key} must be {_in_words(hints[name])}, not {found}.") from None
        _check_bounds(key, checked[name], fields[key].metadata)
    return settings_type(**checked)


def parse_toml(text: str) -> dict[str, Any]:
    """TOML's integers end at 64 bits, which `tomllib` does not check."""
    try:
        document = tomllib.loads(text)
        if _within_range(document):
            return document
    except tomllib.TOMLDecodeError:
        raise
    except (ValueError, RecursionError):
        pass
    raise UsageError("A value is too large a number, or is nested too deeply.")


def _within_range(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_within_range, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int) or abs(value) <= LARGEST_INTEGER


def parse_value(text: str) -> Any:
    """Read a TOML value. A bare word is text."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def format_value(value: Any) -> str:
    """Write a value so that `parse_value` and `build` read it back."""
    match value:
        case None:
            return "auto"
        case bool():
            return str(value).lower()
        case list() | tuple():
            return f"[{','.join(map(format_value, value))}]"
        case dict():
            return "{" + ",".join(f"{_inside_table(key)}={_inside_table(item)}" for key, item in value.items()) + "}"
    return str(value)


def _inside_table(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else format_value(value)


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)


def _convert(value: Any, hint: Any) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max
    for kind in _alternatives(hint):
        origin, inner = typing.get_origin(kind), typing.get_args(kind)
        if kind is types.NoneType and value in (None, "auto"):
            return None
        if kind is bool and str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
        if is_number and (kind is float or (kind is int and value == int(value) and _within_range(int(value)))):
            return kind(value)
        if kind is str and (is_number or isinstance(value, str)):
            return str(value)
        if origin is Literal and not isinstance(value, bool) and value in inner:
            return inner[inner.index(value)]
        if origin is tuple and (is_number or (isinstance(value, list | tuple) and value)):
            return tuple(_convert(item, inner[0]) for item in ([value] if is_number else value))
        if origin is dict and isinstance(value, dict):
            return {key: _convert(item, inner[1]) for key, item in value.items()}
    raise ValueError(value)


def _check_bounds(key: str, value: Any, bounds: Mapping[str, Any]) -> None:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else [value]
    for item in items:
        if not isinstance(item, int | float):
            continue
        if bounds["least"] is not None and item < bounds["least"]:
            raise UsageError(f"{key} must be at least {bounds['least']}, not {item}.")
        if bounds["above"] is not None and item <= bounds["above"]:
            raise UsageError(f"{key} must be above {bounds['above']}, not {item}.")
        if bounds["most"] is not None and item > bounds["most"]:
            raise UsageError(f"{key} must be at most {bounds['most']}, not {item}.")


def _in_words(hint: Any) -> str:
    def one(kind: Any) -> str:
        origin, inner = typing.get_origin(kind), typing.get_args(kind)
        if origin is Literal:
            return " or ".join(map(str, inner))
        if origin is tuple:
            return "a list such as [1,2]"
        if origin is dict:
            return 'a table such as {beach="sandy beach"}' if inner[1] is str else "a table such as {beach=1}"
        return _WORDS[kind]

    return " or ".join(map(one, _alternatives(hint)))


def _choices(hint: Any) -> list[str]:
    """Every value of a setting that has few; none where any number or text will do."""
    choices: list[Any] = []
    for kind in _alternatives(hint):
        if typing.get_origin(kind) is Literal:
            choices += typing.get_args(kind)
        elif kind in (bool, types.NoneType):
            choices += [True, False] if kind is bool else [None]
        else:
            return []
    return [format_value(choice) for choice in choices]

"""Hold the arguments of the Python API to its annotations, so that a wrong type is named before any work begins.

Values are taken as data scientists have them: a NumPy number serves as a number, and a set, a generator or a frame's
column as a list. But a text is never a list of its letters, and True is not the number 1.
"""

import functools
import inspect
import numbers
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import FunctionType, NoneType, UnionType
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, Union, get_args, get_origin

from scenecli.errors import WrongType, unknown

P = ParamSpec("P")
R = TypeVar("R")

_WORDS: dict[Any, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    NoneType: "None",
    **dict.fromkeys((bytes, bytearray, memoryview), "bytes"),
    os.PathLike: "a path",
    Any: "anything",
}


class _Misfit(Exception):
    def __init__(self, value: object) -> None:
        self.value = value


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """`function`, raising `WrongType` for an argument that does not fit its annotation. Keywords under
    `**name: Unpack[SomeTypedDict]` are checked too."""

    @functools.wraps(function)
    def call(*positional: Any, **named: Any) -> R:
        kinds = parameter_types(function)
        title = "Project" if function.__name__ == "__init__" else function.__name__
        if strange := sorted(named.keys() - kinds.keys()):
            raise WrongType(f"{title}(): {unknown('argument', strange[0], kinds.keys() - {'self'})}")
        try:
            names = list(inspect.signature(function).bind(*positional, **named).arguments)
        except TypeError as error:
            raise WrongType(f"{title}(): {error}. Its options are given by name.") from None

        def taken(name: str, value: object) -> Any:
            return _Argument(f"{title}(): `{name}`", kinds[name]).taken(value)

        return function(*map(taken, names, positional), **{name: taken(name, value) for name, value in named.items()})

    call.is_checked = True  # type: ignore[attr-defined]
    return call


def checked_methods(kind: type[R]) -> type[R]:
    """The class, with each public method that it defines itself `checked`."""
    for name, member in list(vars(kind).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(kind, name, checked(member))
    return kind


@functools.cache
def parameter_types(function: Callable[..., Any]) -> dict[str, Any]:
    kinds: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            kinds |= get_args(parameter.annotation)[0].__annotations__
        else:
            kinds[name] = Any if parameter.annotation is parameter.empty else parameter.annotation
    return kinds


def in_words(kind: Any) -> str:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return _choice_in_words(inner)
    if origin is Literal:
        return " or ".join(map(repr, inner))
    if origin in _WORDS:
        return _WORDS[origin]
    if _is_protocol(origin):
        return (origin.__doc__ or origin.__name__).removesuffix(".").replace("A", "a", 1)
    if origin is tuple:
        return f"a tuple ({', '.join(map(in_words, inner))})"
    if issubclass(origin, Mapping):
        return "a dict" if inner[1] is Any else f"a dict (each value {in_words(inner[1])})"
    if issubclass(origin, Iterable):
        return "a list" if inner[0] is Any else f"a list (each {in_words(inner[0])})"
    return f"a {origin.__name__}"


def _choice_in_words(kinds: tuple[Any, ...]) -> str:
    # Every path may be given as text.
    words = [in_words(os.PathLike if each is str and os.PathLike[str] in kinds else each) for each in kinds]
    *others, last = dict.fromkeys(words)
    if last == f"a list (each {_either(others)})":
        last = "a list of those"
    return _either([*others, last])


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class _Argument:
    def __init__(self, title: str, kind: Any) -> None:
        self._title = title
        self._kind = kind

    def taken(self, value: object) -> Any:
        try:
            return self._fitted(value, self._kind)
        except _Misfit as misfit:
            raise self._refusal(misfit.value, inside=misfit.value is not value) from None

    def _refusal(self, value: object, inside: bool) -> WrongType:
        shown = reprlib.repr(value) if isinstance(value, str | int | float | list | tuple | dict) else ""
        given = "None" if value is None else f"{type(value).__name__} {shown}".strip()
        return WrongType(f"{self._title} {'holds' if inside else 'is'} {given}. It takes {in_words(self._kind)}.")

    def _fitted(self, value: Any, kind: Any) -> Any:
        """`value` in plain Python types, as the store and JSON need them."""
        origin, inner = get_origin(kind) or kind, get_args(kind)
        if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
            value = value.item()
        if origin in (Union, UnionType):
            return self._first_fit(value, inner)
        if origin is Any or (origin is Literal and value in inner):
            return value
        if origin is Literal or (isinstance(value, bool) and origin is not bool):
            raise _Misfit(value)
        if inner and issubclass(origin, Iterable):
            return self._fitted_items(value, origin, inner)
        if not _is_a(value, origin):
            raise _Misfit(value)
        return value

    def _first_fit(self, value: Any, kinds: tuple[Any, ...]) -> Any:
        culprit = value
        for kind in kinds:
            try:
                return self._fitted(value, kind)
            except _Misfit as misfit:
                culprit = culprit if misfit.value is value else misfit.value
        raise _Misfit(culprit)

    def _fitted_items(self, value: Any, origin: type, inner: tuple[Any, ...]) -> Any:
        if issubclass(origin, Mapping):
            if not isinstance(value, Mapping):
                raise _Misfit(value)
            return {self._fitted(key, inner[0]): self._fitted(each, inner[1]) for key, each in value.items()}
        # Going through a dict or a frame would give its keys, and nothing that they stand for.
        if not _is_iterable(value) or isinstance(value, str | bytes | Mapping) or hasattr(value, "columns"):
            raise _Misfit(value)
        if origin is Iterable and not isinstance(value, Collection):
            return self._fitted_in_turn(value, inner[0])
        items = list(value)
        if isinstance(value, set | frozenset) and origin is not tuple:
            # It stays one, so that whoever needs an order can tell that it has none.
            return {self._fitted(each, inner[0]) for each in items}
        if origin is not tuple:
            return [self._fitted(each, inner[0]) for each in items]
        if len(items) != len(inner):
            raise _Misfit(value)
        return tuple(map(self._fitted, items, inner))

    def _fitted_in_turn(self, values: Iterable[Any], kind: Any) -> Iterator[Any]:
        """A generator may hold more than memory does, so each item is checked as it comes."""
        for each in values:
            try:
                yield self._fitted(each, kind)
            except _Misfit as misfit:
                raise self._refusal(misfit.value, inside=True) from None


def _is_a(value: object, kind: type) -> bool:
    if _is_protocol(kind):
        members = (name for name, member in vars(kind).items() if isinstance(member, FunctionType | property))
        return all(hasattr(value, name) for name in members)
    return isinstance(value, numbers.Real if kind is float else kind)


def _is_protocol(kind: type) -> bool:
    """One stands for a library's type without importing it. Its docstring names it in messages."""
    return Protocol in kind.__bases__


def _is_iterable(value: object) -> bool:
    """Also by the older protocol, which torch's datasets follow."""
    return isinstance(value, Iterable) or (hasattr(value, "__getitem__") and hasattr(value, "__len__"))

"""The faults that users can mend. Each message is one line with the cause and the remedy."""

import difflib
from collections.abc import Iterable


class SceneError(Exception):
    """The work cannot be done as things stand."""


class UsageError(SceneError):
    """A `SceneError` for an argument or a setting that is wrong."""


class WrongType(UsageError, TypeError):
    """A `UsageError` and a `TypeError`: an argument is of a type, or an array of a shape, that is not taken."""


class UnreadableImage(SceneError):
    """One file is not a usable photo. The message is the reason, without the path."""


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` could be a slip for."""
    spelled = {each.lower(): each for each in known}
    swapped = [each for each in spelled if sorted(each) == sorted(name.lower())]
    nearest = swapped or difflib.get_close_matches(name.lower(), spelled, n=1)
    return spelled[nearest[0]] if nearest else None


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    if (nearest := nearest_name(name, names)) is not None:
        hint = f"Did you mean '{nearest}'?"
    elif names:
        hint = f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else ''}."
    else:
        hint = "There are none."
    return UsageError(f"Unknown {kind} '{name}'. {hint}")


def first_sentence(error: object) -> str:
    """Of a library's message, to quote in one of ours."""
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__


def explain(error: BaseException) -> str:
    """One line for any fault that is not a bug."""
    if isinstance(error, MemoryError):
        return "Not enough memory. Try smaller settings, or fewer photos with --per-class; cached work is kept."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)

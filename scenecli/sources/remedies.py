"""Making what a refusal offers work as it is printed. An offer is any flags between backticks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from scenecli import command_line
from scenecli.errors import SceneError
from scenecli.sources.reading import Reading, columns_by_role
from scenecli.sources.refusals import MULTI_LABEL, SINGLE_LABEL, depth_flag
from scenecli.wording import short_path

_OFFER = re.compile(r"`(--[^`]+)`")
# It stands without backticks, since it is no way of reading the labels.
_UNLABELLED = re.compile(r"(?<= )--unlabelled(?=[ .])")


def with_given_flags(message: str, given: Reading) -> str:
    """A flag replaces what it said before, so an offer must repeat those that were given."""
    return _OFFER.sub(lambda offer: f"`{_completed(offer[1], given)}`", message)


def with_commands(message: str, path: str, dataset: str, at_least_one: bool) -> str:
    """For a stored source, which is read by commands that do not take the flags."""
    source, flag = command_line.quote(short_path(path)), command_line.dataset_flag(dataset)
    message, offers = _OFFER.subn(lambda offer: f"`scene add {source} " + offer[1] + f"{flag}`", message)
    message = _with_add(message, path, dataset)
    return message if offers or not at_least_one else f"{message} Then run `scene add {source}{flag}`."


@contextmanager
def offering_add(path: str, dataset: str | None) -> Iterator[None]:
    """For a command that reads a source but lacks --unlabelled, which only `add` takes."""
    try:
        yield
    except SceneError as refusal:
        refusal.args = (_with_add(str(refusal), path, dataset),)
        raise


def _with_add(message: str, path: str, dataset: str | None) -> str:
    source, flag = command_line.quote(short_path(path)), command_line.dataset_flag(dataset)
    return _UNLABELLED.sub(lambda _: f"`scene add {source} --unlabelled{flag}`", message)


def _completed(offer: str, given: Reading) -> str:
    try:
        words = command_line.split(offer)
    except ValueError:
        return offer
    kind = [word for word in words if word in (MULTI_LABEL, SINGLE_LABEL)]
    words = [word for word in words if word not in kind]
    if not kind and given.multi_label is not None:
        kind = [MULTI_LABEL if given.multi_label else SINGLE_LABEL]
    pairs = list(zip(words[::2], words[1::2], strict=False))
    lists, exclude, depths, roles = (
        [value for flag, value in pairs if flag == wanted]
        for wanted in ("--list", "--exclude", "--class-depth", "--columns")
    )
    offered = columns_by_role(",".join(roles)) if roles else {}
    relabels = bool(depths or offered.keys() & {"label", "class"})
    columns = {role: name for role, name in given.columns.items() if not (relabels and role in ("label", "class"))}
    flags = [f"--class-depth {depth}" for depth in depths]
    flags += [depth_flag(given.class_depth)] if given.class_depth and not relabels else []
    flags += [f"--list {command_line.quote(each)}" for each in lists or given.lists]
    flags += [f"--exclude {command_line.quote(each)}" for each in (*exclude, *given.exclude)]
    if columns := columns | offered:
        flags.append("--columns " + command_line.quote(",".join(f"{role}={name}" for role, name in columns.items())))
    return " ".join(kind + flags)

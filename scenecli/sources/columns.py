"""Which column of a list is which. Columns are known by their headers, and otherwise by their values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from scenecli.errors import SceneError
from scenecli.sources.entries import quoted
from scenecli.sources.label_column import label_candidates
from scenecli.sources.labels import SPLIT_WORDS, class_key
from scenecli.sources.mixing import names_if_several, several_in_one
from scenecli.sources.reading import NONE, ONE_HOT, ListPlan, Sets, column_names
from scenecli.sources.refusals import AFRESH, MULTI_LABEL, Ambiguous, UnknownColumn, column_flag
from scenecli.sources.sheet import HEADERS, Sheet, title_key
from scenecli.sources.true_false import flagged_split, is_flag, is_remark, is_true, truth

# In a column of splits, the same as an empty cell.
NO_SPLIT = "unassigned"
_RUNNER_UP = re.compile(r"(label|closest)\d+")
_ONE_OF_SEVERAL = re.compile(
    r"(?:primary|secondary|first|second|third|other|extra|additional)?(label|class|category|scene|tag|keyword)s?\d*"
)


@dataclass(frozen=True)
class Columns:
    label: int | None = None
    # Those that go on from the label's, as `label 2` does.
    further: tuple[int, ...] = ()
    one_hot: tuple[int, ...] = ()
    present: int | None = None
    split: int | None = None
    group: int | None = None
    origin: int | None = None
    ignored: tuple[int, ...] = ()
    # Whether a header or a flag says where the labels are, rather than their being what is left over.
    declared: bool = False
    # Whether a cell is one class, even if it looks like several labels.
    whole: bool = False
    # Whether the column of splits was asked for by name, so that 0, 1 and 2 in it are train, val and test.
    split_declared: bool = False
    # Where there is no label: the columns that could each be it.
    rivals: tuple[int, ...] = ()
    # Only once the list is known to be multi-label.
    sets: Sets | None = None

    @property
    def worded(self) -> tuple[int, ...]:
        """Those whose cells spell labels out."""
        return () if self.label is None else (self.label, *self.further)

    @property
    def labels(self) -> bool:
        return self.label is not None or bool(self.one_hot)


def find_columns(sheet: Sheet, given: Mapping[str, str], classes: frozenset[str] = frozenset()) -> Columns:
    """`given` names columns by role. `classes` are the keys of the class folders that lie around the list."""
    columns, label = _by_name(sheet, given), given.get("class", given.get("label"))
    _refuse_extra_cells(sheet, spare(sheet, columns))
    if label is None and not sheet.is_own_output:
        columns = with_further(sheet, _with_numbered_label(sheet, columns))
    is_found = columns.label is not None or label == NONE
    if columns.split is None and "split" not in given:
        columns = replace(columns, split=_split_column(sheet, spare(sheet, columns), is_found))
    if is_found:
        return replace(columns, declared=columns.label is not None)

    left = spare(sheet, columns)
    flags = tuple(column for column in left if is_flag(sheet, column) and column < len(sheet.header))
    if label == ONE_HOT or sum(not is_remark(sheet, column) for column in flags) > 1:
        _refuse_broken_flags(sheet, left, flags)
        with_one = sum(sum(is_true(row.cell(column)) for column in flags) == 1 for row in sheet.photos)
        return replace(columns, one_hot=flags, declared=label == ONE_HOT or 2 * with_one > len(sheet.photos))
    candidates = label_candidates(sheet, left, classes)
    return replace(columns, label=candidates[0]) if len(candidates) == 1 else replace(columns, rivals=tuple(candidates))


def _by_name(sheet: Sheet, given: Mapping[str, str]) -> Columns:
    """Those that `given` names, and for the other roles, those with a usual header."""
    named = map(sheet.column_named, column_names("ignore", given.get("ignore", NONE)))
    ignored = tuple(column for column in named if column is not None)
    chosen = {
        "label" if role == "class" else role: _named(sheet, name)
        for role, name in given.items()
        if role not in ("path", "ignore")
    }
    if sheet.holds_guesses:
        # There, `group` is a kind of scene, and a runner-up that is often `train` is no split.
        chosen.setdefault("group", None)
        ignored += tuple(n for n, title in enumerate(sheet.titles) if _RUNNER_UP.fullmatch(title))
    if sheet.holds_guesses and {"labels", "multilabel"} <= set(sheet.titles):
        # In the JSON of such a model's answers, `label` is only the closest class.
        chosen.setdefault("label", sheet.titles.index("labels"))
    headers = HEADERS | {"origin": ("labelorigin",)}
    if sheet.is_own_output:
        headers["label"] += ("true", "new")
    free = [n for n in range(len(sheet.header)) if n not in (sheet.path, *ignored, *chosen.values())]
    for role, titles in headers.items():
        if role not in chosen:
            titled = (column for title in titles for column in free if sheet.titles[column] == title)
            chosen[role] = next((column for column in titled if not _is_class(sheet, column)), None)
    return Columns(
        label=chosen["label"],
        present=chosen.get("present"),
        split=chosen["split"],
        group=chosen["group"],
        origin=chosen["origin"],
        ignored=ignored,
        whole="class" in given,
        split_declared="split" in given,
    )


def _is_class(sheet: Sheet, column: int) -> bool:
    """Among one-hot columns, `group` or `target` is one more class: it is true in the rows where no other is."""
    if not is_flag(sheet, column):
        return False
    others = [n for n in range(len(sheet.header)) if n != column and is_flag(sheet, n) and any(sheet.values(n))]
    rest = [is_true(row.cell(column)) for row in sheet.photos if not any(is_true(row.cell(n)) for n in others)]
    return len(others) > 1 and sum(rest) > 0.9 * len(rest)


def _with_numbered_label(sheet: Sheet, columns: Columns) -> Columns:
    """The first of `tag1` and `tag2`, unless they are one-hot columns."""
    if columns.label is not None:
        return columns
    worded = [column for column in spare(sheet, columns) if not is_flag(sheet, column)]
    return replace(columns, label=next((n for n in worded if _titled_alike(sheet, n, worded)), None))


def with_further(sheet: Sheet, columns: Columns) -> Columns:
    if columns.label is None:
        return columns
    return replace(columns, further=_titled_alike(sheet, columns.label, spare(sheet, columns)))


def _titled_alike(sheet: Sheet, column: int, among: Sequence[int]) -> tuple[int, ...]:
    """The other columns whose headers differ from this one's only by a number, or a word such as `second`."""
    stem = _stem(sheet, column)
    return tuple(n for n in among if stem and n != column and _stem(sheet, n) == stem)


def _stem(sheet: Sheet, column: int) -> str | None:
    found = _ONE_OF_SEVERAL.fullmatch(title_key(sheet.title_of(column)))
    return found[1] if found else None


def settled_columns(sheet: Sheet, plan: ListPlan) -> Columns:
    """As they were settled. If the list has since been rebuilt, only a header can say where the labels went."""
    label = plan.columns.get("class", plan.columns.get("label", NONE))
    if sheet.width == plan.width or not label.isdecimal():
        with suppress(UnknownColumn):
            columns = find_columns(sheet, plan.columns)
            return with_further(sheet, columns) if plan.further else columns
    kept = {
        role: name
        for role, name in plan.columns.items()
        if role == "ignore"
        or name in (NONE, ONE_HOT)
        or (not name.isdecimal() and sheet.column_named(name) is not None)
    }
    columns = find_columns(sheet, kept)
    if columns.declared or kept.get("label") == NONE:
        return columns
    change = "has other columns than when it was added" if label.isdecimal() else f"no longer has the column '{label}'"
    raise SceneError(f"{sheet.source} {change}. {AFRESH} With it, --columns can say where the labels are.")


def plan_of(sheet: Sheet, columns: Columns, given: Mapping[str, str]) -> ListPlan:
    """A role that has no column stays open, so that a `split` or `group` column may be added later."""
    label = ONE_HOT if columns.one_hot else NONE if columns.label is None else sheet.name_of(columns.label)
    names = {
        "path": sheet.name_of(sheet.path),
        "class" if columns.whole and columns.label is not None else "label": label,
    }
    for role, column in (("split", columns.split), ("group", columns.group), ("present", columns.present)):
        if column is not None or given.get(role) == NONE:
            names[role] = NONE if column is None else sheet.name_of(column)
    if "ignore" in given:
        names["ignore"] = given["ignore"]
    is_open = not (columns.whole or "label" in given or sheet.is_own_output)
    further = is_open and columns.label is not None and _stem(sheet, columns.label) is not None
    one_hot = [sheet.header[column] for column in columns.one_hot]
    return ListPlan(sheet.file, sheet.locator.place, names, sheet.width, columns.sets, further=further, one_hot=one_hot)


def spare(sheet: Sheet, columns: Columns) -> list[int]:
    """Those that hold something, and have no role."""
    used = {sheet.path, columns.split, columns.group, columns.origin, columns.present}
    used |= {*columns.worded, *columns.one_hot, *columns.ignored}
    return [n for n in range(sheet.width) if n not in used and any(row.cell(n) for row in sheet.photos)]


def label_choices(sheet: Sheet, columns: Columns) -> dict[str, list[str]]:
    """The labels that the list could give, by the flag that picks them."""
    if columns.one_hot:
        return {column_flag("label", ONE_HOT): [sheet.header[column] for column in columns.one_hot]}
    candidates = columns.rivals if columns.label is None else (columns.label,)
    choices = {}
    for column in candidates:
        title, cells = sheet.name_of(column), set(filter(None, sheet.values(column)))
        if several_in_one(cells, title):
            choices[f"{column_flag('label', title)} {MULTI_LABEL}"] = list(names_if_several(cells, title))
            choices[column_flag("class", title)] = list(cells)
        else:
            choices[column_flag("label", title)] = list(cells)
    return choices


def undecided(sheet: Sheet, columns: Columns) -> Ambiguous:
    row = next(row for row in sheet.photos if row.cell(columns.rivals[-1]))
    cause = f"{sheet.source}, line {row.line}: the label could be any of {quoted(map(row.cell, columns.rivals))}."
    if len(words := {cell for column in columns.rivals for cell in sheet.values(column) if cell}) <= 2:
        cause = (
            f"In {sheet.source}, the columns {quoted(map(sheet.name_of, columns.rivals))} hold only {quoted(words)}. "
            "If each column is a class, write 1 for yes and 0 for no. Otherwise one of them is the label."
        )
    return Ambiguous(cause, label_choices(sheet, columns))


def no_such_column(sheet: Sheet, name: str) -> UnknownColumn:
    known = ", ".join(sheet.header) or f"numbered from 1 to {sheet.width}"
    return UnknownColumn(f"{sheet.source} has no column '{name}'. Its columns are {known}.")


def _named(sheet: Sheet, name: str) -> int | None:
    if name in (NONE, ONE_HOT):
        return None
    if (column := sheet.column_named(name)) is None:
        raise no_such_column(sheet, name)
    return column


def _refuse_extra_cells(sheet: Sheet, columns: list[int]) -> None:
    if sheet.header and (stray := [column for column in columns if column >= len(sheet.header)]):
        line = next(row.line for row in sheet.photos if row.cell(stray[0]))
        raise SceneError(
            f"{sheet.source}, line {line}: more cells than the header has. Quote text that has a separator."
        )


def _refuse_broken_flags(sheet: Sheet, left: list[int], flags: tuple[int, ...]) -> None:
    """One mistyped cell must not make a whole class vanish."""
    for column in set(left) - set(flags):
        odd = [row for row in sheet.photos if truth(row.cell(column)) is None]
        if 4 * len(odd) < len(sheet.photos) and any(cell and truth(cell) is not None for cell in sheet.values(column)):
            place = f"{sheet.source}, line {odd[0].line}"
            raise SceneError(f"{place}: '{odd[0].cell(column)}' is neither 0 nor 1. Write one of those there.")
    if not flags:
        raise UnknownColumn(f"{sheet.source} has no columns of 0 and 1 under a header.")


def _split_column(sheet: Sheet, columns: list[int], has_label: bool) -> int | None:
    """Most values are enough, so that a typing error is reported, unless this may be a label such as `train`."""
    for column in reversed(columns):
        counts = Counter(filter(None, sheet.values(column)))
        splits = sum(count for value, count in counts.items() if class_key(value) in (*SPLIT_WORDS, NO_SPLIT))
        if splits == counts.total() or ((has_label or len(columns) > 1) and splits > counts.total() / 2):
            return column
    for column in columns:
        # Without `is`, `train` may be one class among one-hot columns, and `valid` may mean usable.
        if flagged_split(sheet, column):
            title = sheet.titles[column]
            if title.startswith("is") or (has_label and title != "valid"):
                return column
    return None

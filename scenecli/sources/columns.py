"""Which column of a list is which. Columns are known by their headers, and otherwise by their values."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from scenecli.errors import SceneError
from scenecli.sources.entries import quoted
from scenecli.sources.label_column import label_candidates
from scenecli.sources.labels import SPLIT_WORDS, class_key
from scenecli.sources.mixing import names_if_several, several_in_one
from scenecli.sources.reading import NONE, ONE_HOT, ListPlan, Sets
from scenecli.sources.refusals import AFRESH, MULTI_LABEL, Ambiguous, UnknownColumn, column_flag
from scenecli.sources.sheet import HEADERS, Sheet
from scenecli.sources.true_false import flagged_split, is_flag, is_true, truth

# In a column of splits, the same as an empty cell.
NO_SPLIT = "unassigned"
_RUNNER_UP = re.compile(r"(label|closest)\d+")
_ONE_OF_SEVERAL = re.compile(
    r"(?:primary|secondary|first|second|third|other|extra|additional)?(label|class|category|tag|keyword)s?\d*"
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
    whole = "class" in given
    given = {"label" if role == "class" else role: name for role, name in given.items() if role != "path"}
    chosen = {role: _named(sheet, name) for role, name in given.items()}
    if sheet.holds_guesses:
        # There, `group` is a kind of scene.
        chosen.setdefault("group", None)
    if sheet.holds_guesses and {"labels", "multilabel"} <= set(sheet.titles):
        # In the JSON of such a model's answers, `label` is only the closest class.
        chosen.setdefault("label", sheet.titles.index("labels"))
    for role, titles in (HEADERS | {"origin": ("labelorigin",)}).items():
        if role not in chosen:
            taken = (sheet.path, *chosen.values())
            chosen[role] = next(
                (n for t in titles for n, own in enumerate(sheet.titles) if own == t and n not in taken), None
            )
    if chosen["label"] is None and "label" not in given and sheet.is_own_output:
        chosen["label"] = sheet.column_named("true") or sheet.column_named("new")
    left = [n for n in range(sheet.width) if n not in (sheet.path, *chosen.values()) and any(sheet.values(n))]
    _refuse_extra_cells(sheet, left)
    further: tuple[int, ...] = ()
    if "label" not in given and not sheet.is_own_output:
        # `class1` and `class2` may also be one-hot columns.
        worded = [n for n in left if n < len(sheet.header) and not is_flag(sheet, n)]
        if chosen["label"] is None:
            chosen["label"] = next((n for n in worded if set(titled_alike(sheet, n)) & set(worded)), None)
        further = tuple(n for n in titled_alike(sheet, chosen["label"]) if n in left)
        left = [n for n in left if n not in (chosen["label"], *further)]

    has_label = chosen["label"] is not None
    # Among guesses, a column that often says `train` holds the runners-up.
    left = [column for column in left if not (sheet.holds_guesses and _RUNNER_UP.fullmatch(sheet.titles[column]))]
    if chosen["split"] is None and "split" not in given:
        chosen["split"] = _split_column(sheet, left, has_label or given.get("label") == NONE)
        left = [column for column in left if column != chosen["split"]]
    columns = Columns(
        label=chosen["label"],
        further=further,
        present=chosen.get("present"),
        split=chosen["split"],
        group=chosen["group"],
        origin=chosen["origin"],
        declared=has_label,
        whole=whole,
        split_declared="split" in given,
    )
    if has_label or given.get("label") == NONE:
        return columns
    flags = tuple(column for column in left if is_flag(sheet, column) and column < len(sheet.header))
    if given.get("label") == ONE_HOT:
        return replace(columns, one_hot=_all_flags(sheet, left, flags), declared=True)
    if len(flags) > 1:
        single = sum(sum(is_true(row.cell(column)) for column in flags) == 1 for row in sheet.photos)
        return replace(columns, one_hot=_all_flags(sheet, left, flags), declared=2 * single > len(sheet.photos))
    candidates = label_candidates(sheet, left, classes)
    return replace(columns, label=candidates[0]) if len(candidates) == 1 else replace(columns, rivals=tuple(candidates))


def titled_alike(sheet: Sheet, column: int | None) -> tuple[int, ...]:
    """The other columns whose headers differ from this one's only by a number, or a word such as `second`."""
    stems = {n: found[1] for n, title in enumerate(sheet.titles) if (found := _ONE_OF_SEVERAL.fullmatch(title))}
    return tuple(n for n in stems if column in stems and n != column and stems[n] == stems[column])


def settled_columns(sheet: Sheet, plan: ListPlan) -> Columns:
    """As they were settled. If the list has since been rebuilt, only a header can say where the labels went."""
    numbered = plan.columns.get("class", plan.columns.get("label", "")).isdecimal()
    try:
        if not (numbered and sheet.width != plan.width):
            return find_columns(sheet, plan.columns)
    except UnknownColumn:
        pass
    gone = [name for role, name in plan.columns.items() if role in ("label", "class") and not name.isdecimal()]
    kept = {
        role: name
        for role, name in plan.columns.items()
        if name in (NONE, ONE_HOT) or (not name.isdecimal() and sheet.column_named(name) is not None)
    }
    columns = find_columns(sheet, kept)
    if columns.declared or kept.get("label") == NONE:
        return columns
    change = f"no longer has the column '{gone[0]}'" if gone else "has other columns than when it was added"
    raise SceneError(f"{sheet.source} {change}. Add it again, with --columns to say where the labels are. {AFRESH}")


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
    return ListPlan(sheet.file, sheet.locator.place, names, sheet.width, columns.sets)


def unused(sheet: Sheet, columns: Columns) -> list[str]:
    used = {sheet.path, columns.label, columns.split, columns.group, columns.origin, columns.present}
    used |= {*columns.further, *columns.one_hot}
    return [sheet.name_of(column) for column in range(sheet.width) if column not in used and any(sheet.values(column))]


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
    cells = quoted(row.cell(column) for column in columns.rivals)
    return Ambiguous(
        f"{sheet.source}, line {row.line}: the label could be any of {cells}.", label_choices(sheet, columns)
    )


def _named(sheet: Sheet, name: str) -> int | None:
    if name in (NONE, ONE_HOT):
        return None
    if (column := sheet.column_named(name)) is None:
        known = quoted(sheet.header) if sheet.header else f"numbered from 1 to {sheet.width}"
        raise UnknownColumn(f"{sheet.source} has no column '{name}'. Its columns are {known}.")
    return column


def _refuse_extra_cells(sheet: Sheet, columns: list[int]) -> None:
    if sheet.header and (stray := [column for column in columns if column >= len(sheet.header)]):
        line = next(row.line for row in sheet.photos if row.cell(stray[0]))
        raise SceneError(
            f"{sheet.source}, line {line}: more cells than the header has. Quote text that has a separator."
        )


def _all_flags(sheet: Sheet, left: list[int], flags: tuple[int, ...]) -> tuple[int, ...]:
    """One mistyped cell must not make a whole class vanish."""
    for column in set(left) - set(flags):
        odd = [row for row in sheet.photos if truth(row.cell(column)) is None]
        if 4 * len(odd) < len(sheet.photos) and {"0", "1"} & set(sheet.values(column)):
            raise SceneError(f"{sheet.source}, line {odd[0].line}: '{odd[0].cell(column)}' is neither 0 nor 1.")
    if not flags:
        raise UnknownColumn(f"{sheet.source} has no columns of 0 and 1 under a header.")
    return flags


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

"""True/false columns that may be something other than they are taken for: a split, or a remark among the classes."""

from collections import Counter
from collections.abc import Collection, Mapping

from scenecli.errors import SceneError
from scenecli.sources.columns import Columns, spare
from scenecli.sources.entries import quoted
from scenecli.sources.folder_names import is_for_prediction
from scenecli.sources.labels import as_number, class_key
from scenecli.sources.reading import NONE, ONE_HOT, ListPlan, column_names
from scenecli.sources.refusals import MULTI_LABEL, Ambiguous, column_flag
from scenecli.sources.row_labels import columns_set
from scenecli.sources.sheet import Sheet
from scenecli.sources.true_false import flagged_split, is_remark, is_true, split_of_the_rest
from scenecli.wording import counted

# How many rows have each set of true columns.
_Rows = Counter[frozenset[int]]


def refuse_doubtful_flags(sheet: Sheet, columns: Columns, given: Mapping[str, str], is_of_split: bool) -> None:
    _refuse_column_for_each_split(sheet, columns)
    _refuse_three_values(sheet, columns, given)
    if columns.split is None and "split" not in given and not is_of_split:
        _refuse_split_among_labels(sheet, columns)


def refuse_extra_columns(sheet: Sheet, columns: Columns, given: Mapping[str, str], multi_label: bool) -> None:
    """A column that is no class shows in its header, or in being all that gives photos several labels.

    The second is no sign in a list that is known to be `multi_label`.
    """
    if not columns.one_hot or "ignore" in given:
        return
    classes = [column for column in columns.one_hot if not is_for_prediction(sheet.header[column])]
    rows = Counter(frozenset(column for column in classes if is_true(row.cell(column))) for row in sheet.photos)
    del rows[frozenset()]
    extra = {column for own in rows if len(own) > 1 for column in own if is_remark(sheet, column)}
    if not multi_label:
        extra |= _overlapping(_without(rows, extra))
    if extra:
        doubt = "may say something about the photos, without being a class"
        raise _left_out_or_taken(sheet, columns, given, extra, doubt)


def refuse_changed_columns(sheet: Sheet, columns: Columns, plan: ListPlan) -> None:
    """Which columns are labels, and what an empty cell in them means, was settled when the list was added."""
    settled = set(map(class_key, plan.one_hot))
    if new := [column for column in columns.one_hot if class_key(sheet.header[column]) not in settled]:
        raise _left_out_or_taken(
            sheet, columns, plan.columns, new, "came after the list was added, and may be no label"
        )
    for column in spare(sheet, columns) if settled else ():
        if class_key(sheet.title_of(column)) in settled:
            raise SceneError(f"In {sheet.source}, '{sheet.name_of(column)}' now holds more than 0 and 1. Correct that.")
    if plan.sets and not plan.sets.empty_is_no:
        refuse_empty_cells(sheet, columns, plan.columns)


def empty_cells(sheet: Sheet, columns: Columns) -> Counter[int]:
    """How many each one-hot column has, in the rows that are not wholly blank."""
    rows = (row for row in sheet.photos if any(map(row.cell, columns.one_hot)))
    return Counter(column for row in rows for column in columns.one_hot if not row.cell(column))


def refuse_empty_cells(sheet: Sheet, columns: Columns, given: Mapping[str, str]) -> None:
    """Where a list writes its noes out, an empty cell may as well be one that nobody has looked at yet."""
    cells = {cell for column in columns.one_hot for cell in sheet.values(column) if cell}
    if not all(map(is_true, cells)) and (empty := empty_cells(sheet, columns)):
        doubt = f"left {counted(empty.total(), 'cell')} empty, where others hold 0. Fill them in, unless they mean no"
        raise _left_out_or_taken(sheet, columns, given, empty, doubt)


def _left_out_or_taken(
    sheet: Sheet, columns: Columns, given: Mapping[str, str], doubted: Collection[int], doubt: str
) -> Ambiguous:
    """Either choice repeats the columns that are ignored already, unless they are gone."""
    ignored = column_names("ignore", given.get("ignore", NONE))
    if sheet.locator.contents.only_list:
        ignored = [name for name in ignored if sheet.column_named(name) is not None]
    names = [sheet.name_of(column).replace(",", " ") for column in sorted(doubted)]
    labels = {n: sheet.header[n] for n in columns.one_hot if not is_for_prediction(sheet.header[n])}
    taken = column_flag("label", f"{ONE_HOT},ignore={','.join(ignored) or NONE}")
    if any(len(columns_set(sheet, columns, row)) > 1 for row in sheet.photos):
        taken = f"{MULTI_LABEL} {taken}"
    return Ambiguous(
        f"In {sheet.source}, {quoted(names)} {doubt}.",
        {
            column_flag("ignore", ",".join(ignored + names)): [labels[n] for n in labels.keys() - doubted],
            taken: labels.values(),
        },
    )


def _overlapping(rows: _Rows) -> set[int]:
    """The few columns without which nearly every row would have one label. Empty if there are none such.

    They are at most half, since true multi-label lists often have a few labels that exclude each other, such as the
    weather, among many that do not.
    """
    columns = frozenset().union(*rows)
    several, left = _with_several(rows), rows
    extra: set[int] = set()
    while _with_several(left) and len(extra) < min(len(columns) // 2, len(columns) - 2):
        uses, shared = Counter[int](), Counter[int]()
        for own, count in left.items():
            uses.update(dict.fromkeys(own, count))
            shared.update(dict.fromkeys(own if len(own) > 1 else (), count))
        column = max(sorted(shared, reverse=True), key=lambda each: (shared[each] / uses[each], shared[each]))
        extra.add(column)
        left = _without(left, {column})
        # A row that is left with no label counts against it, too.
        if 10 * (_with_several(left) + rows.total() - left.total()) <= several:
            return extra
    return set()


def _without(rows: _Rows, columns: set[int]) -> _Rows:
    left: _Rows = Counter()
    for own, count in rows.items():
        if own - columns:
            left[own - columns] += count
    return left


def _with_several(rows: _Rows) -> int:
    return sum(count for own, count in rows.items() if len(own) > 1)


def _refuse_three_values(sheet: Sheet, columns: Columns, given: Mapping[str, str]) -> None:
    """Beside 1, both 0 and -1 are used for `no`, and both for `not sure`."""
    values = {cell for column in columns.one_hot for cell in sheet.values(column)}
    if given.get("label") != ONE_HOT and {0, -1} <= set(map(as_number, values)):
        line = next(row.line for row in sheet.photos if -1 in map(as_number, map(row.cell, columns.one_hot)))
        raise SceneError(
            f"{sheet.source}, line {line}: the label columns hold both -1 and 0, and either may mean 'not sure'. "
            f"If only 1 gives a photo the label, give `{column_flag('label', ONE_HOT)}`. Otherwise correct those cells."
        )


def _refuse_split_among_labels(sheet: Sheet, columns: Columns) -> None:
    """A column `train` is a class if no photo has it beside another. Otherwise it may as well be a split."""
    for column in columns.one_hot:
        if flagged_split(sheet, column) and _is_beside_labels(sheet, columns, column):
            name, labels = sheet.name_of(column), {sheet.header[each] for each in columns.one_hot}
            raise Ambiguous(
                f"In {sheet.source}, the column '{name}' may be a split or a label.",
                {column_flag("split", name): labels - {sheet.header[column]}, column_flag("split", NONE): labels},
            )


def _refuse_column_for_each_split(sheet: Sheet, columns: Columns) -> None:
    """Read by `is_valid` alone, the photos of `is_test` would be trained on."""
    if columns.split is None or not (taken := flagged_split(sheet, columns.split)):
        return
    for column in (*columns.one_hot, *spare(sheet, columns)):
        if not (split := flagged_split(sheet, column)):
            continue
        if column in columns.one_hot:
            matters = _is_beside_labels(sheet, columns, column)
        else:
            matters = split != split_of_the_rest(taken)
        rows = [row for row in sheet.photos if is_true(row.cell(column))]
        if matters and rows and not any(is_true(row.cell(columns.split)) for row in rows):
            raise SceneError(
                f"{sheet.source} seems to have a column for each split, such as '{sheet.name_of(column)}'. "
                "Put train, val or test in one column called split."
            )


def _is_beside_labels(sheet: Sheet, columns: Columns, column: int) -> bool:
    return any(is_true(row.cell(column)) and len(columns_set(sheet, columns, row)) > 1 for row in sheet.photos)

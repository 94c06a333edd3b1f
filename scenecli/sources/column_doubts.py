"""Columns that could mean two things. They are weighed once, when a source is settled, and `--columns` decides."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from scenecli.errors import SceneError
from scenecli.sources.columns import unused
from scenecli.sources.discovery import Candidate
from scenecli.sources.label_cells import MISSING
from scenecli.sources.labels import as_number
from scenecli.sources.reading import NONE, ONE_HOT
from scenecli.sources.refusals import Ambiguous, column_flag
from scenecli.sources.row_labels import columns_set
from scenecli.sources.true_false import flagged_split, is_flag, is_true

# Headers of a column that says whether a row's label holds.
_VERDICTS = ("confidence", "present", "presence", "ispresent", "positive", "ispositive")


def with_verdicts(candidate: Candidate, given: Mapping[str, str]) -> Candidate:
    """With a row for each label, a column such as `Confidence` tells the labels that hold from those that do not."""
    sheet = candidate.sheet
    if "present" in given or len(set(sheet.values(sheet.path))) == len(sheet.photos):
        return candidate
    for column in _spare_columns(candidate):
        if _is_titled_as_verdict(candidate, column) and is_flag(sheet, column) and all(sheet.values(column)):
            return Candidate(sheet, replace(candidate.columns, present=column))
    return candidate


def refuse_doubtful_columns(candidate: Candidate, given: Mapping[str, str], multi_label: bool) -> None:
    if candidate.columns.one_hot:
        _refuse_three_values(candidate, given)
        _refuse_split_among_labels(candidate, given)
    if "present" not in given and candidate.columns.present is None:
        _refuse_possible_verdicts(candidate, multi_label)
    if not multi_label:
        _refuse_missing_values(candidate)


def refuse_two_label_columns(candidate: Candidate, given: Mapping[str, str]) -> None:
    """In a list to correct, `scene` writes one of them. A person may have corrected either."""
    sheet = candidate.sheet
    if {"label", "labels", "labelorigin"} <= set(sheet.titles) and given.keys().isdisjoint(["label", "class"]):
        raise SceneError(
            f"{sheet.source} has both the columns 'label' and 'labels'. Say which holds your labels: "
            f"`{column_flag('label', 'label')}` or `{column_flag('label', 'labels')}`."
        )


def _spare_columns(candidate: Candidate) -> list[int]:
    sheet, columns = candidate.sheet, candidate.columns
    if columns.label is None or sheet.is_own_output:
        return []
    return [column for name in unused(sheet, columns) if (column := sheet.column_named(name)) is not None]


def _is_titled_as_verdict(candidate: Candidate, column: int) -> bool:
    return column < len(candidate.sheet.titles) and candidate.sheet.titles[column] in _VERDICTS


def _refuse_possible_verdicts(candidate: Candidate, multi_label: bool) -> None:
    """A true/false column may deny its row's label if it is titled so, or differs between the rows of a photo."""
    sheet = candidate.sheet
    for column in _spare_columns(candidate):
        by_photo = defaultdict(set)
        for row in sheet.photos:
            by_photo[row.cell(sheet.path)].add(row.cell(column))
        differs = multi_label and any(len(cells) > 1 for cells in by_photo.values())
        titled, name = _is_titled_as_verdict(candidate, column), sheet.name_of(column)
        every_row = f"If every row counts, give `{column_flag('present', NONE)}`."
        if is_flag(sheet, column) and (titled or differs) and len(set(map(is_true, sheet.values(column)))) == 2:
            raise SceneError(
                f"In {sheet.source}, the column '{name}' may say whether a row's label holds. If only the rows "
                f"where it is 1 or true count, give `{column_flag('present', name)}`. {every_row}"
            )
        if titled and differs and not is_flag(sheet, column):
            raise SceneError(
                f"In {sheet.source}, the column '{name}' grades each label of a photo. "
                f"Delete the rows whose label does not hold. {every_row}"
            )


def _refuse_three_values(candidate: Candidate, given: Mapping[str, str]) -> None:
    """Beside 1, both 0 and -1 are used for `no`, and both for `not sure`."""
    sheet, columns = candidate.sheet, candidate.columns
    values = {cell for column in columns.one_hot for cell in sheet.values(column)}
    if given.get("label") != ONE_HOT and {0, -1} <= set(map(as_number, values)):
        line = next(row.line for row in sheet.photos if -1 in map(as_number, map(row.cell, columns.one_hot)))
        raise SceneError(
            f"{sheet.source}, line {line}: the label columns hold both -1 and 0, and either may mean 'not sure'. "
            f"If only 1 gives a photo the label, give `{column_flag('label', ONE_HOT)}`. Otherwise correct those cells."
        )


def _refuse_split_among_labels(candidate: Candidate, given: Mapping[str, str]) -> None:
    """A column `train` is a class if no photo has it beside another. Otherwise it may as well be a split."""
    sheet, columns = candidate.sheet, candidate.columns
    for column in columns.one_hot:
        name = sheet.name_of(column)
        rows = [row for row in sheet.photos if is_true(row.cell(column))] if flagged_split(sheet, column) else []
        if not any(len(columns_set(sheet, columns, row)) > 1 for row in rows):
            continue
        if columns.split is None and "split" not in given and not candidate.is_of_split:
            labels = {sheet.header[each] for each in columns.one_hot}
            raise Ambiguous(
                f"In {sheet.source}, the column '{name}' may be a split or a label.",
                {column_flag("split", name): labels - {sheet.header[column]}, column_flag("split", NONE): labels},
            )
        if columns.split is None or not (columns.split_declared and flagged_split(sheet, columns.split)):
            continue
        if not any(is_true(row.cell(columns.split)) for row in rows):
            raise SceneError(
                f"{sheet.source} seems to have a column for each split, such as '{name}'. "
                "Put train, val or test in one column called split."
            )


def _refuse_missing_values(candidate: Candidate) -> None:
    sheet, columns = candidate.sheet, candidate.columns
    if columns.label is None or columns.whole or sheet.is_own_output:
        return
    for line, entry in candidate.listed.entries:
        if entry.label in MISSING and entry.label not in entry.path.split("/"):
            raise SceneError(
                f"{sheet.source}, line {line}: '{entry.label}' is how programs write a missing value. Empty those "
                f"cells. If it is a class, give `{column_flag('class', sheet.name_of(columns.label))}`."
            )

"""Columns that could mean two things. They are weighed once, when a source is settled, and `--columns` decides."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from scenecli.errors import SceneError
from scenecli.sources.columns import spare
from scenecli.sources.discovery import Candidate
from scenecli.sources.one_hot_doubts import refuse_empty_cells
from scenecli.sources.reading import NONE, ONE_HOT
from scenecli.sources.refusals import column_flag
from scenecli.sources.several_labels import refuse_missing_values
from scenecli.sources.true_false import is_flag, is_true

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
    if "present" not in given and candidate.columns.present is None:
        _refuse_possible_verdicts(candidate, multi_label)
    if not multi_label:
        refuse_missing_values(candidate.sheet, candidate.columns, candidate.listed)
    elif given.get("label") != ONE_HOT:
        refuse_empty_cells(candidate.sheet, candidate.columns, given)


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
    return [] if columns.label is None or sheet.is_own_output else spare(sheet, columns)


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

"""Settling whether lists give a photo one label or any number, and how they write them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from scenecli.errors import SceneError
from scenecli.label_sets import NO_LABELS
from scenecli.sources.columns import spare
from scenecli.sources.combining import combine
from scenecli.sources.discovery import Candidate
from scenecli.sources.entries import is_widespread, quoted
from scenecli.sources.label_cells import SAYS_NONE, TITLES_OF_SEVERAL, are_flags, names_in_cell, written_as_list
from scenecli.sources.labels import as_number, class_key
from scenecli.sources.mixing import could_be_names, overlap_freely, separator_for
from scenecli.sources.one_hot_doubts import empty_cells
from scenecli.sources.reading import Sets
from scenecli.sources.refusals import MULTI_LABEL, SINGLE_LABEL
from scenecli.sources.row_labels import columns_set, labelled_splits
from scenecli.sources.several_labels import several_in_a_row
from scenecli.sources.sheet import title_key
from scenecli.sources.true_false import is_true
from scenecli.wording import counted

# So many blank rows at the end of a list are work that is not done yet.
_UNFINISHED_ROWS = 10


def lists_give_sets(lists: Sequence[Candidate], asked: bool | None) -> bool:
    """Raises the reason if some photo seems to have several labels, but the lists leave a doubt."""
    if asked or (asked is None and any(_is_own_list_of_sets(each) for each in lists)):
        return True
    in_a_row = next(filter(None, (several_in_a_row(each.sheet, each.columns, each.listed) for each in lists)), None)
    if in_a_row:
        if wide := [each for each in lists if each.columns.further]:
            no_doubt = all(map(_further_columns_leave_no_doubt, wide))
        else:
            no_doubt = _cells_leave_no_doubt(lists) or any(map(_columns_leave_no_doubt, lists))
        if asked is None and no_doubt:
            return True
        raise in_a_row
    doubts = [(each, doubt) for each in lists if asked is None and (doubt := _repeated_rows(each))]
    if doubts and not any(_rows_leave_no_doubt(each) for each, _ in doubts):
        raise doubts[0][1]
    return bool(doubts)


def as_sets(lists: Sequence[Candidate], notes: list[str]) -> list[Candidate]:
    """The lists, to be read as multi-label ones. `notes` gains a line for each that has empty cells or rows."""
    cells = _cells(lists)
    separator = _separator(lists)
    split = [names_in_cell(cell, separator) for cell in cells]
    by_place = are_flags(split)
    settled = []
    for each in lists:
        own = "" if each.columns.whole else ";" if each.sheet.is_own_output else separator
        if empty := empty_cells(each.sheet, each.columns):
            titles = quoted(map(each.sheet.name_of, empty))
            notes.append(f"Took {counted(empty.total(), 'empty cell')} under {titles} in {each.sheet.file} as no.")
        sets = Sets(own, _blank_is_none(each, notes), by_place, empty_is_no=bool(empty))
        settled.append(Candidate(each.sheet, replace(each.columns, sets=sets)))
    return settled


def _is_own_list_of_sets(candidate: Candidate) -> bool:
    sheet, column = candidate.sheet, candidate.columns.label
    return sheet.is_own_output and column is not None and sheet.titles[column] == "labels"


def _cells(lists: Sequence[Candidate]) -> Counter[str]:
    divided = [each for each in lists if not each.columns.whole]
    columns = [(each.sheet, column) for each in divided for column in each.columns.worded]
    return Counter(cell for sheet, column in columns for cell in sheet.values(column) if cell)


def _titles(lists: Sequence[Candidate]) -> set[str]:
    return {title_key(each.sheet.name_of(each.columns.label)) for each in lists if each.columns.label is not None}


def _separator(lists: Sequence[Candidate]) -> str:
    """With a row for each label, a comma is part of a name."""
    return ";" if any(map(_repeated_rows, lists)) else separator_for(_cells(lists), _titles(lists))


def _cells_leave_no_doubt(lists: Sequence[Candidate]) -> bool:
    cells, separator = _cells(lists), _separator(lists)
    names = {cell: names_in_cell(cell, separator) for cell in cells}
    words = {name for own in names.values() for name in own if as_number(name) is None}
    if words and any(len(written_as_list(cell) or ()) > 1 for cell in cells):
        return True
    if words and could_be_names(names.values(), separator):
        return False
    if words and separator == " " and _titles(lists).isdisjoint(TITLES_OF_SEVERAL):
        # `labels` also heads single names, which seldom have three words, and need no underscores beside their spaces.
        like_tags = any(len(own) > 2 for own in names.values()) or any("_" in word for word in words)
        if not (like_tags and "labels" in _titles(lists)):
            return False
    several = sum(count for cell, count in cells.items() if len(names[cell]) > 1)
    return several >= 3 and overlap_freely(names.values())


def _further_columns_leave_no_doubt(candidate: Candidate) -> bool:
    """Several people's votes would repeat a label, and the levels of a hierarchy would keep to their columns."""
    rows = [tuple(filter(None, map(row.cell, candidate.columns.worded))) for row in candidate.sheet.photos]
    if any(len(set(map(class_key, names))) < len(names) for names in rows):
        return False
    several = sum(len(names) > 1 for names in rows)
    return is_widespread(several, len(rows)) and overlap_freely(rows) and not could_be_names(rows, ";")


def _columns_leave_no_doubt(candidate: Candidate) -> bool:
    sets = [columns_set(candidate.sheet, candidate.columns, row) for row in candidate.sheet.photos]
    return is_widespread(sum(len(names) > 1 for names in sets), len(sets)) and overlap_freely(sets)


def _repeated_rows(candidate: Candidate) -> SceneError | None:
    alone = combine([candidate.listed])
    if not alone.is_widespread(len(alone.disputed)):
        return None
    path, why = next(iter(alone.disputed.items()))
    return SceneError(
        f"{candidate.sheet.source} gives {counted(len(alone.disputed), 'photo')} several labels: '{path}' is {why}. "
        f"Give `{MULTI_LABEL}` if they all hold, or `{SINGLE_LABEL}` to leave those photos out."
    )


def _rows_leave_no_doubt(candidate: Candidate) -> bool:
    """Several people's votes would repeat a label or have a column of their own, and corrections would come last."""
    rows = [(entry.path, entry.label or "") for _, entry in candidate.listed.entries]
    if len(set(rows)) < len(rows) or spare(candidate.sheet, candidate.columns):
        return False
    by_photo = defaultdict(list)
    for path, label in rows:
        by_photo[path].append(label)
    are_together = len(list(groupby(path for path, _ in rows))) == len(by_photo)
    return are_together and overlap_freely(by_photo.values())


def _blank_is_none(candidate: Candidate, notes: list[str]) -> bool:
    """A blank row means none of the labels if the list looks finished, and has no other way of saying so."""
    sheet, columns = candidate.sheet, candidate.columns
    if not columns.labels or sheet.is_own_output:
        return False
    labelled = labelled_splits(sheet, columns)
    rows = [row for row in sheet.photos if row.cell(columns.split) in labelled]
    cells = [[row.cell(column) for column in columns.one_hot or columns.worded] for row in rows]
    blank = [not any(own) for own in cells]
    said = {cell for own in cells for cell in own if cell}
    spells_it_out = not all(map(is_true, said)) if columns.one_hot else not said.isdisjoint(SAYS_NONE)
    at_the_end = len(list(takewhile(bool, reversed(blank))))
    is_unfinished = 2 * sum(blank) >= len(rows) or at_the_end >= max(_UNFINISHED_ROWS, sum(blank) / 2)
    is_none = any(blank) and not (spells_it_out or is_unfinished)
    if is_none:
        notes.append(
            f"Took {counted(sum(blank), 'row')} of {sheet.file} with no label as photos that have none of the labels. "
            "If they are only not labelled yet, delete those rows."
        )
    elif any(blank):
        remedy = "0 in its columns" if columns.one_hot else f"{NO_LABELS} in its cell"
        notes.append(f"Took the blank rows of {sheet.file} as not labelled yet. If a photo has no label, put {remedy}.")
    return is_none

"""Settling whether lists give a photo one label or any number, and how they write them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, groupby, takewhile

from scenecli.errors import SceneError
from scenecli.label_sets import NO_LABELS
from scenecli.sources.columns import unused
from scenecli.sources.discovery import Candidate
from scenecli.sources.entries import is_widespread
from scenecli.sources.label_cells import SAYS_NONE, TITLES_OF_SEVERAL, names_in_cell, separator_of, written_as_list
from scenecli.sources.labels import class_key
from scenecli.sources.lists import columns_set, combine, label_text
from scenecli.sources.reading import Sets
from scenecli.sources.refusals import MULTI_LABEL, SINGLE_LABEL
from scenecli.sources.several_labels import several_in_a_row, several_in_one
from scenecli.sources.sheet import title_key
from scenecli.wording import counted

# So many blank rows at the end of a list are work that is not done yet.
_UNFINISHED_ROWS = 10


def lists_give_sets(lists: Sequence[Candidate], asked: bool | None) -> bool:
    """Raises the reason if some photo seems to have several labels, but the lists leave a doubt."""
    if asked or (asked is None and any(_is_own_list_of_sets(each) for each in lists)):
        return True
    in_a_row = next(filter(None, (several_in_a_row(each.sheet, each.columns, each.listed) for each in lists)), None)
    if in_a_row:
        if asked is None and (_cells_leave_no_doubt(lists) or any(map(_columns_leave_no_doubt, lists))):
            return True
        raise in_a_row
    doubts = [(each, doubt) for each in lists if asked is None and (doubt := _repeated_rows(each))]
    if doubts and not any(_rows_leave_no_doubt(each) for each, _ in doubts):
        raise doubts[0][1]
    return bool(doubts)


def as_sets(lists: Sequence[Candidate], notes: list[str]) -> list[Candidate]:
    """The lists, to be read as multi-label ones. `notes` gains a line for each that has rows with no label."""
    cells = _cells(lists)
    separator = _separator(lists)
    split = [names_in_cell(cell, separator) for cell in cells]
    by_place = _are_flags(split)
    settled = []
    for each in lists:
        own = "" if each.columns.whole else ";" if each.sheet.is_own_output else separator
        sets = Sets(own, _blank_is_none(each, notes), by_place)
        settled.append(Candidate(each.sheet, replace(each.columns, sets=sets)))
    return settled


def overlap_freely(sets: Collection[Collection[str]]) -> bool:
    """Whether these are sets of labels, rather than the levels of a hierarchy or the words of names.

    They differ in size, and most of those with several have two labels that each occur without the other too.
    """
    distinct = {frozenset(map(class_key, names)) for names in sets}
    uses = Counter(name for names in distinct for name in names)
    pairs = {names: list(combinations(sorted(names)[:30], 2)) for names in distinct if len(names) > 1}
    together = Counter(pair for own in pairs.values() for pair in own)
    free = sum(any(together[a, b] < min(uses[a], uses[b]) for a, b in own) for own in pairs.values())
    return len({len(names) for names in distinct if names}) > 1 and 2 * free > len(pairs)


def _is_own_list_of_sets(candidate: Candidate) -> bool:
    sheet, column = candidate.sheet, candidate.columns.label
    return sheet.is_own_output and column is not None and sheet.titles[column] == "labels"


def _cells(lists: Sequence[Candidate]) -> Counter[str]:
    columns = [(each.sheet, each.columns.label) for each in lists if not each.columns.whole]
    return Counter(cell for sheet, column in columns if column is not None for cell in sheet.values(column) if cell)


def _titles(lists: Sequence[Candidate]) -> set[str]:
    return {title_key(each.sheet.name_of(each.columns.label)) for each in lists if each.columns.label is not None}


def _separator(lists: Sequence[Candidate]) -> str:
    """Spaces divide only where the words recur as tags do. With a row for each label, a comma is part of a name."""
    if any(map(_repeated_rows, lists)):
        return ";"
    cells = _cells(lists)
    like_tags = any(several_in_one(cells, title) for title in _titles(lists))
    like_tags = like_tags or overlap_freely([cell.split() for cell in cells])
    return separator_of(cells, spaces_divide=like_tags)


def _are_flags(cells: Sequence[Sequence[str]]) -> bool:
    """Whether each cell is a row of zeros and ones, all of one length."""
    lengths = {len(names) for names in cells if names}
    return len(lengths) == 1 and min(lengths) > 1 and all(name in ("0", "1") for names in cells for name in names)


def _cells_leave_no_doubt(lists: Sequence[Candidate]) -> bool:
    cells, separator = _cells(lists), _separator(lists)
    names = {cell: names_in_cell(cell, separator) for cell in cells}
    are_numbers = all(name.isdecimal() for own in names.values() for name in own)
    if not are_numbers and any(len(written_as_list(cell) or ()) > 1 for cell in cells):
        return True
    if separator == " " and not are_numbers and _titles(lists).isdisjoint([*TITLES_OF_SEVERAL, "labels"]):
        return False
    several = sum(count for cell, count in cells.items() if len(names[cell]) > 1)
    return several >= 3 and overlap_freely(names.values())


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
    if len(set(rows)) < len(rows) or unused(candidate.sheet, candidate.columns):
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
        return sheet.holds_guesses
    labelled_splits = {row.cell(columns.split) for row in sheet.photos if label_text(sheet, columns, row)}
    rows = [row for row in sheet.photos if row.cell(columns.split) in labelled_splits]
    cells = [[row.cell(column) for column in columns.one_hot or [columns.label]] for row in rows]
    blank = [not any(own) for own in cells]
    spells_it_out = any("0" in own if columns.one_hot else own[0] in SAYS_NONE for own in cells)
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

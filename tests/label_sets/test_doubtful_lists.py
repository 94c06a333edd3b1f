"""Lists as other programs write them: each is read right, or refused with flags that read it right."""

import csv
import json
from pathlib import Path

import pytest

from scenecli.errors import SceneError
from tests.label_sets.conftest import TRUTH, labels_in

NAMES = ["beach", "city", "forest"]
LABELLED = {name: names for name, names in TRUTH.items() if names}


def write(header, rows):
    with open("ds/labels.csv", "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def write_cells(cell, title="labels"):
    write(["path", title], [[f"img/{name}", cell(names)] for name, names in TRUTH.items()])


def write_in_turn(cells, title):
    write(["path", title], [[f"img/{name}", cells[n % len(cells)]] for n, name in enumerate(TRUTH)])


def flags(names, no=0):
    return [1 if name in names else no for name in NAMES]


def refusal(project, **given):
    with pytest.raises(SceneError) as caught:
        project.add("ds", **given)
    return str(caught.value)


STRUCTURED = {
    "an object with a list": lambda names: names[0] if len(names) == 1 else json.dumps({"choices": names}),
    "Python sets": lambda names: str(set(names)),
    "NumPy strings": lambda names: "[" + ", ".join(f"np.str_({name!r})" for name in names) + "]",
    "NumPy arrays": lambda names: f"array({names}, dtype=object)" if names else "[]",
    "R vectors": lambda names: f"c({json.dumps(names)[1:-1]})" if names else "[]",
}


@pytest.mark.parametrize("form", STRUCTURED)
def test_a_cell_with_structure_is_parsed(form, loose, project):
    write_cells(STRUCTURED[form])
    project.add("ds")
    assert labels_in(project) == TRUTH


@pytest.mark.parametrize("cell", ['[{"x": 1, "name": "city"}]', '{"city": 1, "beach": 0}', "['city', 'bea", "[['a']]"])
def test_any_other_structure_is_never_cut_into_labels(cell, loose, project):
    write_cells(lambda names: ";".join(names) or cell)
    assert "line 13" in refusal(project, multi_label=True)


def test_a_number_in_a_servers_path_does_not_make_its_column_the_label(loose, project):
    cell = STRUCTURED["an object with a list"]
    rows = [
        [1, cell(names), f"2024-01-01T10:0{n % 3}:00Z", f"/data/upload/1/{name}"]
        for n, (name, names) in enumerate([*TRUTH.items()] * 2)
    ]
    write(["annotator", "choice", "created_at", "image"], rows)
    project.add("ds/labels.csv")
    assert labels_in(project) == TRUTH


def write_verdicts(title, no=0):
    rows = [[f"img/{name}", label, 1 if label in TRUTH[name] else no] for name in TRUTH for label in NAMES]
    write(["path", "LabelName", title], rows)


def test_a_row_with_no_confidence_gives_no_label(loose, project):
    write_verdicts("Confidence")
    assert [Path(each.path).name for each in project.add("ds").skipped] == ["111.jpg"]
    assert project.add("ds").unchanged == len(LABELLED)
    assert labels_in(project) == LABELLED


def test_another_column_that_may_deny_a_label_is_asked_about(loose, project):
    write_verdicts("Confidence", no=0.2)
    assert "present=none" in refusal(project, multi_label=True)
    write_verdicts("seen")
    assert "--multi-label --columns present=seen" in refusal(project, multi_label=True)
    project.add("ds", multi_label=True, columns="present=seen")
    assert labels_in(project) == LABELLED
    project.add("ds", columns="present=none")
    assert labels_in(project) == dict.fromkeys(TRUTH, NAMES)


@pytest.mark.parametrize("header", ["12\nbeach city forest", "file beach city forest", "file,beach,city,forest"])
def test_minus_one_is_no(header, loose, project):
    separator = "," if "," in header else " "
    rows = [separator.join([name, *(f"{n:2}" for n in flags(names, no=-1))]) for name, names in TRUTH.items()]
    Path("ds/list_attr.txt").write_text("\n".join([header, *rows]))
    project.add("ds")
    assert labels_in(project) == TRUTH


def test_minus_one_beside_zero_needs_the_flag(loose, project):
    write(["path", *NAMES], [[f"img/{name}", *flags(TRUTH[name], no=-(n % 2))] for n, name in enumerate(TRUTH)])
    assert "label=one-hot" in refusal(project)
    project.add("ds", columns="label=one-hot")
    assert labels_in(project) == TRUTH


@pytest.mark.parametrize(
    "classes",
    [
        ["forest", "forest road", "road", "mountain road", "mountain"],
        ["bar", "pool", "pool bar", "hotel", "hotel bar", "hotel pool"],
        ["indoor", "indoor|kitchen", "indoor|pool", "outdoor", "outdoor|pool"],
        ["fish", "chips", "fish, chips", "salad"],
        ["a", "b", "c", "a+b", "a+c", "b+c"],
    ],
)
def test_names_of_several_words_or_levels_are_not_split_unasked(classes, loose, project):
    write_in_turn(classes, "labels")
    assert all(flag in refusal(project) for flag in ("--multi-label", "--single-label"))
    assert sorted(project.add("ds", multi_label=False).classes) == sorted(classes)


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("tags", ["clear primary", "haze primary", "haze primary water", "cloudy", "clear water", "clear road"]),
        ("labels", ["healthy", "scab", "rust", "scab leaf_spot", "leaf_spot complex", "rust complex", "leaf_spot"]),
    ],
)
def test_tags_between_spaces_need_no_flag(title, cells, loose, project):
    write_in_turn(cells, title)
    assert set(project.add("ds").classes) == set(" ".join(cells).split())


@pytest.mark.parametrize("titles", [["label", "label 2"], ["tag1", "tag2"], ["primary_label", "secondary_labels"]])
def test_several_label_columns_are_all_read(titles, loose, project):
    write(["path", *titles], [[f"img/{name}", *names] for name, names in TRUTH.items()])
    project.add("ds")
    assert project.add("ds").unchanged == len(TRUTH)
    assert labels_in(project) == TRUTH


def test_a_further_label_that_runs_on_is_refused(loose, project):
    write(
        ["path", "label", "label 2"], [[f"img/{name}", *(names or ["city", "a\nb"])] for name, names in TRUTH.items()]
    )
    assert "runs on" in refusal(project, multi_label=True)


def test_label_columns_that_may_be_votes_are_refused(loose, project):
    write(["path", "label", "label 2"], [[f"img/{name}", names[0], names[-1]] for name, names in LABELLED.items()])
    assert all(flag in refusal(project) for flag in ("--multi-label", "--single-label"))
    project.add("ds", multi_label=False)
    assert project.add("ds").unchanged == len(LABELLED)
    assert labels_in(project) == {name: names[0] for name, names in LABELLED.items()}


def test_a_missing_value_is_no_label(loose, project):
    write_cells(lambda names: names[0] if names else "nan")
    assert "class=labels" in refusal(project)
    write_cells(lambda names: ";".join(names) or "nan")
    assert len(project.add("ds").skipped) == 1
    assert labels_in(project) == LABELLED


def test_train_among_one_hot_columns_may_be_a_split(loose, project):
    rows = [[f"img/{name}", *flags(TRUTH[name]), int(n < 9), int(n >= 9)] for n, name in enumerate(TRUTH)]
    write(["path", *NAMES, "train", "test"], rows)
    assert "one column" in refusal(project, columns="split=train")
    write(["path", *NAMES, "train"], [row[:-1] for row in rows])
    assert all(flag in refusal(project) for flag in ("split=train", "split=none"))
    assert "train" in project.add("ds", columns="split=none", dry_run=True).classes
    assert project.add("ds", columns="split=train").splits == {"train": 9, "val": 0, "test": 3}
    assert labels_in(project) == TRUTH


def test_a_refusal_shows_the_labels_that_its_flag_gives(loose, project):
    write_cells(flags)
    assert "`--multi-label` gives 3 classes ('0', '1', '2')" in refusal(project)
    rows = [[f"img/{name}", "|".join(names), "MF"[n % 2]] for n, (name, names) in enumerate(LABELLED.items())]
    write(["path", "findings", "sex"], rows)
    assert "`--multi-label --columns label=findings` gives 3 classes ('beach', 'city', 'forest')" in refusal(project)


@pytest.mark.parametrize("row", ["img/100.jpg,\n", ""])
def test_an_emptied_cell_or_a_deleted_row_is_no_missing_photo(row, tagged):
    tagged.label("ds/img/100.jpg", "sky")
    before, listed = tagged.images(), Path("ds/labels.csv")
    listed.write_text((text := listed.read_text()).replace("img/100.jpg,beach\n", row))
    assert tagged.add("ds").missing == tagged.datasets()[0].missing == 0
    assert (tagged.images(), tagged.images(missing=True)) == (before[1:], [])
    assert tagged.progress.said("no label from any source") and not tagged.progress.said("missing")
    listed.write_text(text)
    tagged.add("ds")
    assert tagged.images() == before


ONE_EACH = {name: NAMES[number % 3] for number, name in enumerate(TRUTH)}
REMARKS = {
    "night": lambda n: [n % 2],
    "ok": lambda n: [1],
    "odd one": lambda n: [int(n == 4)],
    "night,rain": lambda n: [n % 2, int(n > 6)],
    "difficult,rain": lambda n: [n % 2, int(n > 6)],
}


def write_one_hot(titles=(), cells=lambda n: []):
    rows = [[f"img/{name}", *cells(n), *flags([label])] for n, (name, label) in enumerate(ONE_EACH.items())]
    write(["path", *titles, *NAMES], rows)


@pytest.mark.parametrize("titles", REMARKS)
@pytest.mark.parametrize("later", [False, True])
def test_columns_that_alone_spoil_one_hot_rows_are_asked_about(titles, later, loose, project):
    if later:
        write_one_hot()
        project.add("ds")
    write_one_hot(titles.split(","), REMARKS[titles])
    message = refusal(project)
    assert f"ignore={titles}" in message and "--multi-label --columns label=one-hot,ignore=none" in message
    project.add("ds", columns=f"ignore={titles}")
    assert project.add("ds").unchanged == len(TRUTH)
    assert labels_in(project) == ONE_EACH
    project.add("ds", multi_label=True, columns="ignore=none")
    assert set(project.add("ds").classes) == {*NAMES, *titles.split(",")}


def test_a_remark_among_several_labels_is_known_by_its_header(loose, project):
    write(
        ["path", *NAMES, "Is verified"], [[f"img/{name}", *flags(TRUTH[name]), n % 2] for n, name in enumerate(TRUTH)]
    )
    assert "ignore=Is verified" in refusal(project)
    project.add("ds", columns="ignore=Is verified")
    assert labels_in(project) == TRUTH


def test_a_few_labels_that_exclude_each_other_among_more_that_do_not_need_no_flag(loose, project):
    rows = [[f"img/{name}", *flags(TRUTH[name]), n % 2, 1 - n % 2] for n, name in enumerate(TRUTH)]
    write(["path", *NAMES, "clear", "cloudy"], rows)
    assert len(project.add("ds").classes) == 5


def test_remarks_are_not_the_labels_of_a_list_that_has_others(loose, project):
    rows = [[f"img/{name}", label, n % 2, int(n > 6)] for n, (name, label) in enumerate(ONE_EACH.items())]
    write(["path", "choice", "difficult", "occluded"], rows)
    assert "label=choice" in refusal(project)


@pytest.mark.parametrize("several", [None, True])
@pytest.mark.parametrize("header", [["path", "label"], ["path", "label", "label 2"]])
def test_a_label_column_that_is_added_or_filled_later_counts(several, header, loose, project):
    write(header, [[f"img/{name}", names[0]] for name, names in LABELLED.items()])
    project.add("ds", multi_label=several)
    write(["path", "label", "label 2"], [[f"img/{name}", *names] for name, names in LABELLED.items()])
    if not several:
        assert all(each in refusal(project) for each in ("'label 2'", "--multi-label", "--single-label"))
    project.add("ds", multi_label=None if several else True)
    assert labels_in(project) == LABELLED


def test_a_column_that_is_added_later_and_not_used_is_named(loose, project):
    write(["path", "label"], [[f"img/{name}", label] for name, label in ONE_EACH.items()])
    project.add("ds", columns="label=label")
    write(["path", "label", "label 2"], [[f"img/{name}", label, "sky"] for name, label in ONE_EACH.items()])
    project.add("ds")
    assert labels_in(project) == ONE_EACH and project.progress.said("not used: 'label 2'")


@pytest.mark.parametrize("cell", ["#N/A", "#REF!"])
def test_a_spreadsheets_error_does_not_become_a_class_later(cell, loose, project):
    write_cells(lambda names: names[0] if names else "city")
    project.add("ds")
    write_cells(lambda names: names[0] if names else cell)
    assert f"line 13: '{cell}'" in refusal(project)

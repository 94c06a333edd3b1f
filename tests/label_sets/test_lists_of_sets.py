import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenecli.errors import SceneError
from scenecli.label_sets import as_cell, joined, members
from scenecli.sources.label_cells import names_in_cell
from scenecli.sources.split import assign_splits
from tests.label_sets.conftest import TRUTH, labels_in, put_list

NAMES = ["beach", "city", "forest"]
LABELLED = {name: names for name, names in TRUTH.items() if names}


def table(header, cell):
    return "\n".join([header, *(f"img/{name},{cell(names)}" for name, names in TRUTH.items())])


def numbers(names):
    return [NAMES.index(name) for name in names]


def flags(names):
    return [int(name in names) for name in NAMES]


FORMS = {
    "semicolons, in any order and case": table(
        "path,label", lambda names: "; ".join(names[::-1]).replace("; c", "; C")
    ),
    "bars": table("path,label", "|".join),
    "commas": table("path,label", lambda names: f'"{", ".join(names)}"'),
    "one row typed with a comma": table("path,label", ";".join).replace("city;forest", '"city, forest"'),
    "spaces": table("path,tags", " ".join),
    "Python lists": table("path,label", lambda names: f'"{names}"'),
    "NumPy arrays": table("path,label", lambda names: str(names).replace(",", "")),
    "JSON lists": table("path,label", lambda names: '"' + json.dumps(names).replace('"', '""') + '"'),
    "numbers": table("path,label", lambda names: " ".join(map(str, numbers(names)))),
    "lists of numbers": table("path,label", lambda names: f'"{numbers(names)}"'),
    "one-hot columns": table("path,beach,city,forest", lambda names: ",".join(map(str, flags(names)))),
    "ones and blanks": table("path,beach,city,forest", lambda names: ",".join("1" * flag for flag in flags(names))),
    "a row for each label": "path,label\n"
    + "\n".join(f"img/{name},{label}" for name, names in TRUTH.items() for label in names or ["(none)"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_sets(form, loose, project):
    Path("ds/labels.csv").write_text(FORMS[form])
    Path("ds/classes.txt").write_text("\n".join(NAMES))
    preview, added = project.add("ds", dry_run=True), project.add("ds")
    assert labels_in(project) == TRUTH
    for summary in preview, added:
        assert (summary.classes, summary.multi_label, summary.with_none) == (NAMES, True, 1)
        assert sum(summary.splits.values()) == len(TRUTH)
        assert {name: sum(row.values()) for name, row in summary.counts.items()} == {"beach": 6, "city": 5, "forest": 5}
    assert project.add("ds").unchanged == len(TRUTH)


def test_json_lines_keep_a_separator_inside_a_name(loose, project):
    truth = {name: [each.replace("city", "a;b, c") for each in names] for name, names in TRUTH.items()}
    rows = [json.dumps({"file_name": f"img/{name}", "labels": names}) for name, names in truth.items()]
    Path("ds/metadata.jsonl").write_text("\n".join(rows))
    project.add("ds")
    assert labels_in(project) == {name: sorted(names) for name, names in truth.items()}


def test_a_cell_of_zeros_and_ones_is_a_flag_for_each_label(loose, project):
    Path("ds/labels.csv").write_text(table("path,label", lambda names: f'"{flags(names)}"'))
    Path("ds/classes.txt").write_text("\n".join(NAMES))
    project.add("ds", multi_label=True)
    assert labels_in(project) == TRUTH


DOUBTFUL = {
    "a hierarchy": table("path,label", lambda names: f"{'inland' if len(names) > 1 else 'coast'}|{'-'.join(names)}"),
    "words under the header label": table("path,label", " ".join),
    "votes": "path,label,by\n" + "\n".join(f"img/{name},{x},v{n}" for name in TRUTH for n, x in enumerate(TRUTH[name])),
    "corrections at the end": "path,label\n"
    + "\n".join(f"img/{name},{names[n]}" for n in (0, 1) for name, names in TRUTH.items() if len(names) > n),
}


@pytest.mark.parametrize("form", DOUBTFUL)
def test_a_doubt_is_refused_with_both_flags_working(form, loose, project):
    Path("ds/labels.csv").write_text(DOUBTFUL[form])
    with pytest.raises(SceneError, match="--multi-label"):
        project.add("ds")
    assert project.add("ds", dataset="several", multi_label=True).multi_label
    assert not project.add("ds", dataset="one", multi_label=False).multi_label


def test_single_label_takes_a_cell_as_one_class_and_is_kept(loose, project):
    put_list("ds/labels.csv", LABELLED)
    project.add("ds", multi_label=False)
    assert "beach;city" in project.add("ds", exclude="nothing").classes


def test_a_second_label_in_a_settled_list_stops_and_names_the_flag(loose, project):
    put_list("ds/labels.csv", {name: names[:1] for name, names in LABELLED.items()})
    project.add("ds")
    put_list("ds/labels.csv", LABELLED)
    with pytest.raises(SceneError, match="--multi-label"):
        project.add("ds")
    project.add("ds", multi_label=True)
    assert labels_in(project) == LABELLED


@pytest.mark.parametrize("blank", ["", "0,0,0"])
def test_a_test_list_with_no_labels_is_not_labelled(blank, loose, project):
    *train, _ = FORMS["one-hot columns" if blank else "bars"].split("\n")
    Path("ds/train.csv").write_text("\n".join(train[:-2]))
    Path("ds/test.csv").write_text("\n".join([train[0], *(f"img/{name},{blank}" for name in list(TRUTH)[-3:])]))
    project.add("ds", multi_label=True)
    assert labels_in(project) == dict(list(TRUTH.items())[:-3])


def test_a_split_with_no_labels_is_not_labelled(loose, project):
    rows = [f"img/{name},{';'.join(names)},train" for name, names in list(TRUTH.items())[2:]]
    Path("ds/labels.csv").write_text("\n".join(["path,labels,split", "img/100.jpg,,test", "img/101.jpg,,test", *rows]))
    project.add("ds")
    assert labels_in(project) == dict(list(TRUTH.items())[2:])


def test_blank_rows_are_not_labelled_in_a_list_that_is_half_done_or_spells_none_out(loose, project):
    for number, cells in enumerate([["beach;city", "city", *[""] * 10], ["", "(none)", *["beach;city", "city"] * 5]]):
        rows = [f"img/{name},{cell}" for name, cell in zip(TRUTH, cells, strict=True)]
        Path("ds/labels.csv").write_text("\n".join(["path,labels", *rows]))
        added = project.add("ds", dataset=str(number), multi_label=True)
        assert (added.with_none, len(added.skipped)) == (cells.count("(none)"), cells.count(""))


AWKWARD = st.lists(
    st.text(";,|\" '[](){}=é\n", min_size=1).map(str.strip).filter(bool) | st.just("(none)"), unique=True
)


@given(AWKWARD)
def test_any_names_come_back_from_a_cell_and_from_the_store(names):
    assert list(names_in_cell(as_cell(names), ";")) == names
    assert sorted(members(joined(names))) == sorted(names)
    assert joined(names) == joined(names[::-1])


@pytest.mark.parametrize("seed", range(5))
def test_every_label_with_five_photos_is_in_every_split(seed):
    sets = [["common", *([f"rare {n // 5}"] * (n < 50)), *(["third"] * (n % 3 == 0)), f"only {n}"] for n in range(200)]
    hashes, shares = [f"{n:03}" for n in range(200)], {"train": 0.7, "val": 0.15, "test": 0.15}
    splits = assign_splits(list(map(joined, sets)), hashes, [None] * 200, [None] * 200, seed, shares, multi_label=True)
    for label in ["common", "third", *(f"rare {n}" for n in range(10))]:
        assert {split for split, names in zip(splits, sets, strict=True) if label in names} == set(shares)
    assert abs(splits.count("test") - 30) <= 2

import shutil
from pathlib import Path

import pytest

from scenecli.errors import SceneError, UsageError
from tests.label_sets.conftest import TRUTH, labels_in, put_list, put_photo

ONE_EACH = {name: names[:1] for name, names in TRUTH.items() if names}


def renamed(truth, old, new):
    return {name: sorted({new if each == old else each for each in names}) for name, names in truth.items()}


def test_set_add_remove_none_and_undo_each(tagged, scene):
    steps = [
        (["ds/img/100.jpg", "Forest;city"], ["city", "forest"]),
        (["ds/img/100.jpg", "--add", "sky, blue"], ["city", "forest", "sky, blue"]),
        (["ds/img/100.jpg", "--remove", "city,forest"], ["sky, blue"]),
        (["ds/img/100.jpg", "--none"], []),
    ]
    for words, expected in steps:
        assert scene("label", *words, "--json").json["changes"][0]["new"] == expected
    tagged.add("ds")
    assert labels_in(tagged) == TRUTH | {"100.jpg": []}
    for expected in [*(names for _, names in steps[-2::-1]), ["beach"]]:
        tagged.undo_label()
        assert labels_in(tagged) == TRUTH | {"100.jpg": expected}


def test_people_see_names_and_never_the_stored_form(tagged, scene):
    commands = [
        ["images"],
        ["datasets"],
        ["label", "ds/img/103.jpg", "--add", "forest"],
        ["label", "--undo"],
        ["audit", "--method", "tiny"],
        ["similar", "ds/img/100.jpg", "--method", "tiny"],
    ]
    for form in [], ["--csv"], ["--json"]:
        for command in commands:
            shown = scene(*command, *form).out
            assert ('[\\"' if form == ["--json"] else '["beach') not in shown.replace('""', '"')
    assert "beach;city" in scene("images").out and "(none)" in scene("images").out
    assert scene("audit", "--method", "tiny", "--json").json["imbalance"]["counts"] == {
        "beach": 6,
        "city": 5,
        "forest": 5,
    }


def test_images_of_one_label(tagged):
    assert labels_in(tagged, label="City") == {name: names for name, names in TRUTH.items() if "city" in names}
    assert labels_in(tagged, label="(none)") == {"111.jpg": []}


def test_merges_reach_into_sets_and_new_rows_and_are_undone_in_turn(tagged):
    tagged.label("ds/img/100.jpg", ["city", "sky"])
    start = labels_in(tagged)
    tagged.merge_classes("city", "town")
    tagged.merge_classes("town", "forest")
    put_photo("ds/img/200.jpg", 40)
    put_list("ds/labels.csv", TRUTH | (new := {"200.jpg": ["city", "river"]}))
    tagged.add("ds")
    assert labels_in(tagged) == renamed(start | new, "city", "forest")
    tagged.undo_label()
    assert labels_in(tagged) == renamed(start | new, "city", "town")
    tagged.undo_label()
    assert labels_in(tagged) == start | new


def test_an_edited_row_outranks_an_earlier_label_and_a_renamed_label_does_not(tagged):
    tagged.label(["ds/img/103.jpg", "ds/img/105.jpg"], "sky")
    edited = renamed(TRUTH, "city", "town") | {"105.jpg": ["beach", "forest", "town"]}
    put_list("ds/labels.csv", edited)
    tagged.add("ds")
    assert labels_in(tagged) == edited | {"103.jpg": ["sky"]}
    tagged.undo_label()
    assert labels_in(tagged)["105.jpg"] == ["sky"]


@pytest.mark.parametrize("how", ["export", "images"])
def test_what_is_written_is_read_back_whole(how, tagged, scene):
    tagged.label("ds/img/100.jpg", ["=a;b", 'c, "d"', "(none)", "e|f g"])
    if how == "export":
        tagged.export_labels("out.csv")
    else:
        Path("out.csv").write_text(scene("images", "--csv").out)
    before = tagged.images()
    tagged.add("out.csv", dataset="again")
    assert tagged.images(dataset="again") == before


def test_a_short_list_of_corrections_is_read_as_its_dataset_is(tagged):
    put_list("ds/fixes.csv", {"100.jpg": ["city", "sky"], "101.jpg": []}, header="path,label")
    tagged.add("ds/fixes.csv", dataset="ds")
    assert labels_in(tagged) == TRUTH | {"100.jpg": ["city", "sky"], "101.jpg": []}


def test_a_guess_stays_a_guess_when_one_label_is_added(tagged):
    put_photo("pool/200.jpg", 40)
    tagged.add("pool", dataset="ds", unlabelled=True)
    assert [Path(each.path).name for each in tagged.suggest(3, method="tiny")] == ["200.jpg"]
    tagged.label("pool", ["city"], suggested=True)
    tagged.label("pool", "beach", add=True)
    tagged.export_labels("out.csv")
    assert "pool/200.jpg,beach;city,train,,suggested" in Path("out.csv").read_text()


def test_a_single_label_dataset_says_how_to_allow_several(photos, project, scene):
    project.add(photos)
    with pytest.raises(UsageError, match="scene add photos --multi-label"):
        project.label("photos/beach/beach-000.jpg", "city", add=True)
    assert {"multi_label", "with_none"}.isdisjoint(scene("datasets", "--json").json[0])


def test_a_persons_labels_outlast_a_change_of_kind_or_prevent_it(loose, project):
    put_list("ds/labels.csv", ONE_EACH)
    project.add("ds")
    project.label("ds/img/100.jpg", "sky")
    project.merge_classes("city", "town")
    before = project.images()
    project.add("ds", multi_label=True)
    assert [(row.label, row.split) for row in project.images()] == [([row.label], row.split) for row in before]
    project.label("ds/img/101.jpg", "sky", add=True)
    with pytest.raises(SceneError, match=r"stays multi-label.*101\.jpg"):
        project.add("ds", multi_label=False)
    assert labels_in(project)["101.jpg"] == ["sky", "town"]
    project.undo_label()
    project.add("ds", multi_label=False)
    assert project.images() == before


@pytest.mark.parametrize("several", [False, True])
def test_changes_are_undone_after_a_change_of_kind(several, loose, project):
    put_list("ds/labels.csv", ONE_EACH)
    project.add("ds", multi_label=several)
    states = []
    for change in [
        lambda: project.label("ds/img/100.jpg", "sky"),
        lambda: project.merge_classes("city", "town"),
        lambda: project.merge_classes(["town", "sky"], "forest"),
        lambda: project.label("ds/img/100.jpg", "sea"),
    ]:
        states.append(labels_in(project))
        change()
    project.add("ds", multi_label=not several)
    for state in reversed(states):
        project.undo_label()
        assert labels_in(project) == {name: label[0] if several else [label] for name, label in state.items()}


def test_a_merge_is_undone_after_its_photos_gained_labels(loose, project):
    put_list("ds/labels.csv", ONE_EACH)
    project.add("ds")
    project.merge_classes("forest", "wood")
    put_list("ds/labels.csv", gained := {name: [*names, "sky"] for name, names in ONE_EACH.items()})
    project.add("ds", multi_label=True)
    project.undo_label()
    assert labels_in(project) == gained


def test_undoing_to_several_labels_waits_until_they_are_allowed_again(loose, project):
    put_list("ds/labels.csv", ONE_EACH)
    project.add("ds", multi_label=True)
    project.label("ds/img/100.jpg", ["sea", "sky"])
    project.label("ds/img/100.jpg", "sea")
    project.add("ds", multi_label=False)
    with pytest.raises(SceneError, match="scene add ds --multi-label"):
        project.undo_label()
    project.add("ds", multi_label=True)
    project.undo_label()
    assert labels_in(project)["100.jpg"] == ["sea", "sky"]


def test_classes_that_were_whole_cells_become_sets(loose, project):
    labelled = {name: names for name, names in TRUTH.items() if names}
    put_list("ds/labels.csv", labelled)
    project.add("ds", columns={"class": "labels"})
    project.label("ds/img/100.jpg", "forest;city")
    project.add("ds", multi_label=True)
    assert labels_in(project) == labelled | {"100.jpg": ["city", "forest"]}


def test_a_single_label_folder_joins_and_stays_while_the_list_is_away(tagged, photos):
    tagged.add(photos, dataset="ds", multi_label=False)
    shutil.move("ds", "away")
    assert tagged.add(photos).multi_label
    assert labels_in(tagged)["city-003.jpg"] == ["city"]


def test_suggested_sets_are_read_back_as_guesses(tagged, scene):
    tagged.train(method="tiny")
    for number in range(3):
        put_photo(f"pool/{number}.jpg", 40 + number)
    tagged.add("pool", dataset="ds", unlabelled=True)
    expected = {Path(each.path).name: each.suggested for each in tagged.suggest(3) if not each.unfamiliar}
    Path("guesses.csv").write_text(scene("label", "--suggest", 3, "--csv").out)
    tagged.add("guesses.csv", dataset="ds")
    assert (
        expected and {name: names for name, names in labels_in(tagged).items() if names is not None} == TRUTH | expected
    )

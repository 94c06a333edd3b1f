from collections import Counter
from pathlib import Path

import pytest

from scenecli import Project, SceneError
from scenecli.analysis.metrics import wilson_interval
from store import runs
from tests.commands.test_histories import frame

NEAREST = {"method": "tiny", "settings": {"k": 1}}


@pytest.fixture
def bursts(tmp_path):
    """Three shots each of 60 scenes, under labels that mean nothing. Chance is a third."""
    for scene in range(60):
        (folder := tmp_path / "bursts" / "abc"[scene % 3]).mkdir(parents=True, exist_ok=True)
        for shot in range(3):
            (folder / f"{scene}-{shot}.jpg").write_bytes(frame(scene, shot))
    return tmp_path / "bursts"


def scenes_of(photos):
    return {Path(photo.path).name.partition("-")[0] for photo in photos}


def test_bursts_score_as_chance_and_count_once(project, bursts):
    assert project.train(bursts, **NEAREST).validation_accuracy < 0.6
    scored = project.evaluate()
    assert (scored.images, scored.independent, scored.excluded) == (36, 12, 0)
    assert scored.accuracy_interval == pytest.approx(wilson_interval(scored.accuracy * 12, 12))


def test_relatives_in_a_published_test_split_are_left_out_unless_kept(scene, project, bursts):
    rows = [
        f"{path},{path.parent.name},{'test' if path.stem.endswith('0') else 'train'}" for path in bursts.glob("*/*")
    ]
    Path("list.csv").write_text("\n".join(["path,label,split", *rows]))
    project.train("list.csv", **NEAREST)
    for split in ("test", "train"):
        assert "or a relative" in scene("evaluate", "--split", split, status=1).err
    assert "duplicates kept" in " ".join(scene("evaluate", "--keep-duplicates").out.split())
    assert project.runs()[0].accuracy is None
    project.report(out="report.html")
    page = Path("report.html").read_text()
    assert "</b>, duplicates kept" in page
    assert '"soft">100%' not in page


def test_another_source_is_checked_for_relatives_too(project, bursts, tmp_path):
    project.train(bursts, **NEAREST)
    for scene in range(70):
        (folder := tmp_path / "later" / "abc"[scene % 3]).mkdir(parents=True, exist_ok=True)
        (folder / f"{scene}.jpg").write_bytes(frame(scene, 1) + b"another program's note")
    scored = project.evaluate(on=tmp_path / "later")
    assert (scored.images, scored.excluded) == (22, 48)


def test_a_pooled_draw_takes_whole_scenes(project, bursts):
    project.add(bursts)
    repeated = project.repeat(2, train=60, pool=True, keep_models=True, **NEAREST)
    assert [(size.train_images, size.test_images) for size in repeated.sizes] in ([(60, 117)], [(60, 120)])
    used = runs.images_of(project.open_store(), repeated.draws[0].run)
    train, test = (scenes_of(image for image in used if image.role == role) for role in ("train", "test"))
    assert not train & test


def test_an_evaluation_is_reused_only_for_the_same_photos(project, photos):
    project.train(photos, method="tiny")
    for _ in range(2):
        assert len(project.predictions()) == 9
    assert len(project.show().evaluations) == 1
    Path(project.images(split="test")[0].path).unlink()
    assert len(project.predictions()) == 8
    photos.rename("unmounted")
    assert len(project.predictions()) == 8
    with pytest.raises(SceneError, match="nothing is lost"):
        project.evaluate()


def test_guesses_are_trained_on_but_never_held_out(project, photos, bursts):
    project.add(photos)
    project.add(bursts, dataset="photos", unlabelled=True)
    project.label(bursts, "city", suggested=True)
    project.split({"val": 20, "test": 20})
    assert Counter(row.split for row in project.images() if row.path.startswith(str(bursts))) == {"train": 180}
    project.split({"test": 20})
    details = project.train(method="tiny").details
    assert (details["images"]["train"], details["validation_images"]) == (216, 36)


def test_a_run_on_every_split_is_not_ranked(project, photos):
    project.train(photos, method="tiny", settings={"size": 2})
    project.train(method="color", all=True)
    assert [row.run for row in project.runs(best=5)] == [row.run for row in project.best_runs()] == [1]


def test_a_figure_on_few_photos_says_so(scene, project, photos):
    project.train(photos, method="color")
    project.remove_images([row.path for row in project.images(split="test", label="city")])
    assert "no photos of city" in scene("evaluate").out
    for command in ("evaluate", "show", "runs"):
        assert "% of 6" in scene(command).out
        assert "100.0%  " not in scene(command).out.replace("to 100.0%", "")


def test_an_imported_model_is_not_scored_on_retagged_training_photos(project, photos, tmp_path):
    project.export(project.train(photos, method="tiny").run, "model.scene")
    for path in photos.glob("*/*"):
        path.write_bytes(path.read_bytes() + b"a keyword")
    with Project(tmp_path, store="elsewhere.db") as elsewhere:
        elsewhere.import_("model.scene")
        assert elsewhere.evaluate(on=photos).excluded >= 36
        assert elsewhere.evaluate(on=photos, keep_duplicates=True).images == 45


def test_photos_that_share_no_class_with_the_model_are_refused(project, photos, bursts):
    project.train(photos, method="tiny")
    with pytest.raises(SceneError, match="these photos are of a, b, c"):
        project.evaluate(on=bursts)


def listed(name, photos, group=None):
    rows = [f"{path},{path.parent.name},{group or ''}" for path in photos]
    Path(name).write_text("\n".join(["path,label,group", *rows]))
    return name


def test_a_run_remembers_its_groups_after_its_dataset_is_removed(project, photos):
    every = sorted(photos.glob("*/*"))
    project.train(listed("first.csv", every[::2], "trip"), method="tiny")
    project.remove(datasets=["first"])
    with pytest.raises(SceneError, match="or a relative"):
        project.evaluate(1, on=listed("second.csv", every[1::2], "trip"))


def test_an_accuracy_that_turns_out_to_have_leaked_is_withdrawn(project, photos):
    project.train(listed("list.csv", photos.glob("*/*")), method="tiny")
    project.evaluate()
    listed("list.csv", photos.glob("*/*"), "one trip")
    with pytest.raises(SceneError, match="or a relative"):
        project.evaluate()
    assert project.runs()[0].accuracy is None

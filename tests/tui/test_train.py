from pathlib import Path

import pytest

from scenecli import UsageError
from scenecli.tui.form import Form


async def test_from_an_empty_folder_to_a_runs_matrix(dash, project, photos):
    async with dash() as user:
        await user.press("a", sees="Type or paste a path")
        await user.press(*"pho", "tab", sees="beach/")
        await user.press("enter", sees=["Reading:", "in 3 classes", "train on them"])
        assert [each.dataset for each in project.datasets()] == ["photos"]
        await user.press("t", sees="scene train --dataset photos --method clip+dinov2")
        await user.press("down")
        await user.answer("enter", "Any timm model", "tiny")
        await user.press(*["down"] * 8, sees=["--method tiny --classifier knn", "in pixels (a whole number"])
        await user.answer("enter", "accept", "-3")
        await user.sees("size must be at least", "accept")
        await user.press("backspace", "backspace", "8", "enter")
        await user.press("down", "right", sees=["size=8", "normalize=false"])
        await user.press("backspace")
        await user.until(lambda: "normalize=" not in user.text)
        await user.press("t", sees=["Run 1: tiny", "Confusion"])
        await user.press("escape", sees="evaluate run 1")
    (run,) = project.runs()
    assert (run.status, run.method, run.settings["size"], run.settings["normalize"]) == ("finished", "tiny", 8, True)


async def go_to(user, name):
    await user.sees("Classifier")
    names = [row.name for row in user.app.screen.lines.rows]
    await user.press("g", *["down"] * names.index(name))


async def test_a_command_that_fails_before_it_has_a_job_shows_its_error(dash, trained):
    async with dash() as user:
        await user.press("2")
        await go_to(user, "--name")
        await user.answer("enter", "accept", "taken")
        trained.rename(1, "taken")
        await user.press("t", sees=["✗ train", "The name 'taken' already stands for run 1"])
        await user.hears("already stands for run 1")
        await user.press("tab", "enter", sees="Choose another.")


async def test_finetune_and_target_precision(dash, trained):
    async with dash((120, 40)) as user:
        await user.press("2")
        await go_to(user, "--finetune")
        await user.press("right", sees=["--seed 0 --finetune", "blocks"])
        await user.press("g", "down")
        await user.answer("enter", "Any timm model", "color")
        await go_to(user, "--target-precision")
        await user.press("enter", *"98", "enter", sees=["above 0 and under 1", "accept"])
        await user.press("home", "0", ".", "enter", sees="--seed 0 --target-precision 0.98")
        await user.press("t", sees="Run 3: color")
    assert trained.show(3).command.endswith("--target-precision 0.98")


async def test_multi_label_reads_the_dataset_again_with_a_classifier_that_suits(dash, project, photos):
    Path("scenes.toml").write_text('method = "color"\n')
    project.add(photos)
    async with dash((120, 40)) as user:
        await user.press("2", sees="--classifier svm")
        await go_to(user, "--multi-label")
        await user.press("right", sees=["train photos --multi-label", "--classifier logistic"])
        await user.press("t", sees="Avg precision")
        await user.press("escape", sees="scene train --dataset photos --method color --classifier logistic")
    assert project.show().multi_label


def entry(form, key):
    return next(each for each in form.entries() if each.setting.key == key)


def test_the_form_starts_from_scenes_toml_and_can_go_back_to_a_built_in_default(project, photos):
    Path("scenes.toml").write_text('method = "tiny"\n[tiny]\nsize = 8\n')
    form = Form.begin(project).on(project.add(photos))
    assert (form.method, entry(form, "size").value, entry(form, "size").changed) == ("tiny", 8, False)
    assert form.answered(entry(form, "size"), "16").arguments()[-2:] == ["--set", "size=16"]


def test_settings_outlast_a_change_of_classifier_only_where_they_still_apply(project):
    form = Form.begin(project).using("tiny")
    form = form.answered(entry(form, "size"), "8").answered(entry(form, "k"), "3")
    assert form.using("tiny", "svm").settings == {"size": 8}
    assert form.using("dinov2").settings == {}


def test_the_forms_command_is_one_that_scene_takes(project, photos, scene):
    form = Form(project, "color+tiny", "knn").on(project.add(photos))
    for key, text in {"tiny.size": "8", "name": "-007", "seed": "4", "per_class": "6"}.items():
        form = form.answered(entry(form, key), text)
    scene(*form.arguments())
    run = project.show("-007")
    assert (run.seed, run.settings["tiny.size"], run.details["images"]["train"]) == (4, 8, 18)
    with pytest.raises(UsageError, match="per_class must be at least 1"):
        form.answered(entry(form, "per_class"), "0")


async def test_a_key_pressed_twice_starts_one_job(dash, trained):
    Path("scenes.toml").write_text('method = "tiny"\n')
    async with dash() as user:
        await user.press("2", sees="--method tiny")
        await user.press("t", "t", "1")
        await user.hears("on validation")
        assert [launch.kind for launch in user.app.launches].count("train") == 1
    assert len(trained.runs()) == 3

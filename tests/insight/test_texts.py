"""Zero-shot and search, with a small random SigLIP."""

from pathlib import Path

import numpy as np
import pytest

from scenecli import Project, UsageError
from scenecli.classifiers.names import beyond_clip
from scenecli.config.runtime import Runtime
from scenecli.features.backbones.siglip import Siglip, SiglipSettings
from scenecli.model.extractor import open_image
from store.database import REVISION
from tests.features.test_siglip import small  # noqa: F401


@pytest.fixture
def flags(small):  # noqa: F811
    return ["--weights", small[1], "--precision", "float32", "--method", "siglip"]


def cosines(flags, paths, texts):
    siglip = Siglip(SiglipSettings(), Runtime("cpu", "float32", flags[1]))
    return siglip.describe([open_image(path, siglip.least_side) for path in paths], {}) @ siglip.embed_text(texts).T


def test_labels_need_no_project_and_invent_no_confidence(scene, flags, unseen):
    outcome = scene("classify", unseen, "--labels", "forest, a,beach,", "--prompt", "a {}", "--json", *flags)
    literal = cosines(flags, [each["path"] for each in outcome.json], ["a forest", "a a", "a beach"])
    ranked = np.array(["forest", "a", "beach"])[np.argsort(-literal)]
    assert [[guess["label"] for guess in each["top"]] for each in outcome.json] == ranked.tolist()
    scores = [[guess["score"] for guess in each["top"]] for each in outcome.json]
    np.testing.assert_allclose(scores, -np.sort(-literal), atol=1e-5)
    assert {(each["run"], each["confidence"], each["unfamiliar"]) for each in outcome.json} == {(None, None, None)}
    assert "no confidence" in outcome.err
    assert not Path(".scenes").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_one_label_a_line(scene, flags, unseen, encoding):
    Path("labels.txt").write_bytes("# mine\r\nforest\r\n\r\n café, outside \r\n#1 beach".encode(encoding))
    first, *_ = scene("classify", unseen, "--labels-file", "labels.txt", "--top", 9, "--json", *flags).json
    assert {guess["label"] for guess in first["top"]} == {"forest", "café, outside", "#1 beach"}


def test_a_line_that_may_be_a_label_or_a_comment_is_named(project, unseen):
    Path("labels.txt").write_text("forest\nbeach\n#kitchen\n")
    with pytest.raises(UsageError, match="line 3: '#kitchen' may be a label or a comment"):
        project.classify(unseen, labels_file="labels.txt")


def test_a_zero_shot_run_keeps_the_texts_scores_and_gains_a_confidence(scene, flags, sample, unseen):
    scene("train", sample, "-c", "zero-shot", "-s", "prompt=a {}", *flags)
    with Project(weights=flags[1], precision="float32") as project:
        model, paths = project.model(), sorted(unseen.glob("*/*"))
        scores = model.scores([np.stack(model.extractors[0].describe_batch(paths))])
        np.testing.assert_allclose(scores, cosines(flags, paths, ["a beach", "a city", "a forest"]), atol=1e-5)
        assert project.evaluate().calibration_error is not None


def test_search_orders_by_cosine_in_a_folder_or_a_dataset(scene, flags, unseen):
    loose = scene("search", "a beach", unseen, "--top", 99, "--json", *flags).json
    literal = cosines(flags, [each["path"] for each in loose], ["a beach"])[:, 0]
    np.testing.assert_allclose([each["similarity"] for each in loose], np.sort(literal)[::-1], atol=1e-5)
    np.testing.assert_allclose([each["similarity"] for each in loose], literal, atol=1e-5)
    assert len(loose) == 15
    assert not Path(".scenes").exists()
    scene("add", unseen, "--unlabelled")
    found = scene("search", "a beach", "--top", 3, "--json", *flags).json
    assert [each["path"] for each in found] == [each["path"] for each in loose[:3]]


def test_mistakes_are_refused_before_any_weights_are_needed(scene, sample):
    for arguments, said in [
        (["classify", sample, "--labels", "beach,Beach"], "different labels"),
        (["classify", sample, "--labels", "a,b", "--prompt", "a photo"], "needs {}"),
        (["classify", sample, "--labels", "a,b", "--run", 1], "only one of"),
        (["train", sample, "-m", "color", "-c", "zero-shot"], "--method clip"),
        (["classify", sample, "--labels-file", "absent.txt"], "Cannot read the labels"),
        (["classify", sample, "--method", "siglip"], "go with --labels"),
        (["search", "beach", sample, "--method", "color"], "--method clip"),
        (["search", " ", sample], "what to look for"),
        (["search", "a", "beach"], "Put quotes"),
        (["search", "beach"], "Name a folder"),
    ]:
        assert said in scene(*arguments, "--weights", "none", status=2).err


@pytest.mark.parametrize("text", ["厨房,沙漠", "кухня,desert"])
def test_another_script_is_refused_unless_a_method_is_named(scene, flags, unseen, text):
    photo = next(unseen.glob("*/*"))
    for command in (["classify", photo, "--labels", text], ["search", text, photo]):
        refusal = " ".join(scene(*command, status=2).err.split())
        assert "--method siglip" in refusal and "1.5 GB" in refusal
        assert scene(*command, "--json", "--method", "clip").json
        assert scene(*command, "--json", *flags).json


def test_accents_and_signs_are_no_other_script():
    assert beyond_clip(["café", "Straße nº 3", "20 m² 🏔", "Hawaiʻi"]) is None


def test_class_folders_in_another_script_are_told_of_siglip(scene, photos):
    (photos / "city").rename(photos / "город")
    assert "--method siglip" in " ".join(scene("train", photos, "-m", "clip", "--per-class", 1).err.split())


@pytest.mark.parametrize("words", [["kitchen,", "desert"], ["living", "room,desert"], ["a,b,", "c"]])
def test_labels_that_the_shell_cut_apart_get_a_hint(scene, unseen, words):
    assert "Put quotes" in scene("classify", unseen, "--labels", *words, status=2).err


def test_the_cache_outside_a_project_is_named_by_its_format(scene, flags, unseen, monkeypatch, tmp_path):
    monkeypatch.setenv("SCENE_CACHE", str(tmp_path / "cache"))
    scene("search", "a beach", unseen, *flags)
    assert [file.name for file in (tmp_path / "cache/descriptors").glob("*.db")] == [f"descriptors-{REVISION}.db"]

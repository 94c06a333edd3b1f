"""For each kind of model, the traced graph gives what `Model.judge` gives from the same descriptors."""

import shutil
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from scenecli import Progress, Project
from scenecli.features.engines.graph import Graph
from scenecli.features.engines.tracing import Traced
from scenecli.images.sample import PAINTERS, draw_scene
from scenecli.model.onnx_file import add_answer


@pytest.fixture(scope="module")
def workbench(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("answers"), device="cpu") as project:
        yield project


@pytest.fixture(scope="module")
def train(workbench):
    return lambda source, **options: workbench.load_model(workbench.find_run(workbench.train(source, **options).run))


@pytest.fixture(scope="module")
def default(train, sample):
    return train(sample)


@pytest.fixture(scope="module")
def described(default, sample):
    """By method: known scenes, strangers, a training photo, and blends that leave a model in doubt."""
    photos = [draw_scene(kind, number) for kind in PAINTERS for number in range(100, 103)]
    photos += sorted(sample.glob("beach/*"))[:2]
    stacks = {each.method: np.stack(list(each.describe_all(photos, Progress()))) for each in default.extractors}
    return {method: np.vstack([rows, (rows + np.roll(rows, 3, axis=0)) / 2]) for method, rows in stacks.items()}


def few(sample, folder, **counts):
    for kind, count in counts.items():
        (folder / kind).mkdir(parents=True)
        for photo in sorted((sample / kind).iterdir())[:count]:
            shutil.copy(photo, folder / kind)
    return folder


def answers(model, described):
    """The graph's outputs and the model's verdicts, once they have been seen to agree."""
    stacks = {each.method: described[each.method] for each in model.extractors}
    graph = Graph()
    inputs = [Traced(graph, graph.take(name, np.float32, [1, own.shape[1]]), own[:1]) for name, own in stacks.items()]
    add_answer(graph, model, inputs)
    session = onnxruntime.InferenceSession(graph.serialise())
    verdicts = model.judge(list(stacks.values()))
    rows = [
        session.run(None, {name: own[row, None] for name, own in stacks.items()}) for row in range(len(verdicts.scores))
    ]
    outputs = {each.name: np.array([row[place] for row in rows]) for place, each in enumerate(session.get_outputs())}
    assert outputs["probabilities"].argmax(axis=1).tolist() == verdicts.ranking[:, 0].tolist()
    assert outputs["accepted"].tolist() == verdicts.accepted.tolist()
    assert outputs["unfamiliar"].tolist() == [bool(verdicts.is_unfamiliar(row)) for row in range(len(rows))]
    if model.multi_label:
        assert outputs["labels"].tolist() == verdicts.given.tolist()
    if verdicts.confidences is not None:
        np.testing.assert_allclose(outputs["probabilities"], verdicts.confidences, atol=1e-4)
    return outputs


def mixed(flags):
    return flags.any() and not flags.all()


def deciding(model, **changes):
    return replace(model, decision=replace(model.decision, **changes))


def test_the_default(default, described):
    assert "names" in default.fitted and default.decision.familiarity.rivals
    outputs = answers(default, described)
    assert list(outputs) == ["probabilities", "unfamiliar", "accepted"]
    assert mixed(outputs["unfamiliar"])


def test_an_svm(train, sample, described):
    assert mixed(answers(train(sample, method="dinov2", classifier="svm"), described)["unfamiliar"])


def test_levelled_scores(default, described):
    levelled = replace(default, fitted=default.fitted | {"levelling": np.array([0.5], np.float32)})
    change = answers(levelled, described)["probabilities"] - answers(default, described)["probabilities"]
    assert np.abs(change).max() > 0.01


def test_a_threshold(default, described):
    doubtful = deciding(default, temperature=4 * default.decision.temperature)
    plain = answers(doubtful, described)
    threshold = float(plain["probabilities"].max(axis=1)[plain["accepted"]].mean())
    assert mixed(answers(deciding(doubtful, threshold=threshold), described)["accepted"][plain["accepted"]])


def test_a_threshold_for_each_class(default, described):
    familiarity = replace(default.decision.familiarity, class_thresholds=np.array([2.0, -2.0, -2.0]))
    outputs = answers(deciding(default, familiarity=familiarity), described)
    assert outputs["unfamiliar"].tolist() == (outputs["probabilities"].argmax(axis=1) == 0).tolist()


def test_one_photo_a_class(train, sample, described, tmp_path):
    model = train(few(sample, tmp_path / "ones", beach=1, city=1))
    assert model.decision.assumed
    assert answers(model, described)["probabilities"].max() == pytest.approx(0.95)


def test_no_calibration(train, sample, described, tmp_path):
    model = train(few(sample, tmp_path / "plain", beach=1, city=1), method="dinov2")
    assert model.decision.temperature is None
    assert answers(model, described)["accepted"].all()


def test_one_class(train, sample, described, tmp_path):
    outputs = answers(train(few(sample, tmp_path / "beaches", beach=15)), described)
    assert mixed(outputs["accepted"]) and (outputs["probabilities"] == 1).all()


def tag(sample, file):
    tags = {"beach": "beach;nature", "forest": "forest;nature", "city": "city"}
    rows = [f"{photo},{tags[photo.parent.name]}" for photo in sorted(sample.glob("*/*"))]
    file.write_text("\n".join(["path,labels", *rows]))
    return file


def test_several_labels(train, sample, described, tmp_path):
    model = train(tag(sample, tmp_path / "tags.csv"), multi_label=True)
    labels = answers(model, described)["labels"]
    assert {0, 1, 2} <= set(labels.sum(axis=1))
    strict = answers(deciding(model, precise_from=[2.0, 0.0, 0.0, 0.0]), described)["labels"]
    assert labels[:, 0].any() and not strict[:, 0].any()
    closest = answers(deciding(model, thresholds=[2.0] * 4, at_least_one=True), described)
    assert closest["labels"].sum(axis=1).tolist() == (~closest["unfamiliar"]).tolist()

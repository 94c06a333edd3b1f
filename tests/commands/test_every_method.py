"""One contract over the table of methods: shape, determinism, and saving and loading."""

import math

import numpy as np
import pytest
from PIL import Image

import scenecli
from scenecli import Project
from scenecli.config.methods import METHODS
from scenecli.jobs.training.selection import Selection, holdouts
from store.images import Photo

QUICK = {
    "dinov2": {},
    "timm": {"model": "resnet18.a1_in1k"},
    "spm": {"words": 20, "scales": [1, 2], "alpha": 50, "assign": "soft", "idf": True},
    "sift": {"words": 20, "step": 8},
    "fisher": {"max_side": 96},
    "color": {"gradients": True, "augment": True},
    "tiny": {},
    "mlp": {"epochs": 3, "size": 16},
    "cnn": {"epochs": 3, "size": 16, "augment": 1},
    "color+sift": {"sift.words": 20, "step": 8},
    "tiny+color": {},
}
# Their weights are too large for a test run; benchmarks/ covers them.
LARGE = {"clip", "siglip", "vgg16"}


def test_the_contract_covers_the_table():
    assert set(METHODS) <= set(QUICK) | LARGE


@pytest.mark.parametrize("method", QUICK)
def test_contract(method, sample, tmp_path):
    probes = [str(path) for path in sorted(sample.glob("*/*-00[01].jpg"))]
    answers = []
    for folder in ("one", "two"):
        with Project(tmp_path / folder) as project:
            trained = project.train(sample, method=method, settings=QUICK[method], per_class=8)
            answers.append(project.classify(probes))
            project.export(trained.run, "model.scene")
    model = scenecli.load("model.scene")
    answers.append(model.classify(probes))
    for other in answers[1:]:
        assert [each.label for each in other] == [each.label for each in answers[0]]
        assert [each.confidence for each in other] == pytest.approx([each.confidence for each in answers[0]], abs=1e-4)

    descriptors = [np.stack(each.describe_batch(probes)) for each in model.extractors]
    vectors = model.transform(descriptors)
    assert vectors.shape == (len(probes), *model.classifier.task.shape)
    assert vectors[0].size == trained.details["length"]

    for size in ((1, 1), (1, 5000), (3000, 90), (64, 64)):
        (odd,) = model.classify(Image.new("RGB", size, "grey"))
        assert odd.error if odd.label is None else odd.confidence is None or math.isfinite(odd.confidence)


def test_joined_methods_weigh_the_same(project, sample):
    project.train(sample, method="color+tiny", settings={"tiny.normalize": False})
    model = project.model()
    paths = [image.path for image in project.images(split="train")]
    vectors = model.transform([np.stack(each.describe_batch(paths)) for each in model.extractors])
    assert np.square(vectors[:, :1024]).sum() == pytest.approx(np.square(vectors[:, 1024:]).sum(), rel=1e-3)


def test_a_large_set_is_validated_on_fewer_folds(project, sample, monkeypatch):
    monkeypatch.setattr("scenecli.jobs.training.selection.ENOUGH_HELD_OUT", 10)
    assert project.train(sample, method="color").details["validated_on"] == "2 of 5 folds of train"


def test_views_and_groups_stay_in_their_fold():
    train = [Photo(n, "", f"{n:064x}", label="ab"[n % 2], unit=f"g{n // 4}") for n in range(40)]
    folds = holdouts(Selection(train, []), views=2, share=None, seed=0)
    assert sorted(row for fold in folds for row in fold.held) == list(range(40))
    for fold in folds:
        assert len(fold.fit) == 3 * (40 - len(fold.held))
        assert not {row % 40 // 4 for row in fold.fit} & {row // 4 for row in fold.held}

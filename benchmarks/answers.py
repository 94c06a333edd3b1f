"""How far the answers of a model trained on scene15 can be trusted.

python -m benchmarks.answers DATA calibration    expected calibration error on the test split
python -m benchmarks.answers DATA unfamiliar     ten known classes against five others, and unrelated pictures
python -m benchmarks.answers DATA explain        hiding the marked region against hiding a random one
python -m benchmarks.answers DATA zero-shot      accuracy with no training, and the precision of `search`
"""

import numpy as np
from PIL import ImageFilter
from sklearn.metrics import roc_auc_score

from benchmarks import scene15
from benchmarks.unrelated import unrelated_pictures
from scenecli import Progress
from scenecli.analysis import occlusion
from scenecli.classifiers.names import words_of
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.inspection.explain import scores_of
from scenecli.model.calibration import confidences
from scenecli.model.extractor import open_image

DRAWS = 20
EXPLAINED = 30
RANDOM_REGIONS = 4


def calibration(bench):
    with bench.dataset(bench.rows("train", "test")):
        bench.project.train(method=bench.method)
        scored = bench.project.evaluate()
    print(
        f"{scored.method}: calibration error {scored.calibration_error:.4f} at an accuracy of {scored.accuracy:.1%}; "
        f"{scored.unfamiliar / scored.images:.1%} of {scored.images:,} test photos flagged as unfamiliar"
    )


def unfamiliar(bench):
    project, rows = bench.project, bench.rows("train", "test")
    with bench.dataset(rows):
        project.train(method=bench.method)
        model, seen = project.model(), {photo.hash for photo in project.images(split="train")}
        test = [photo for photo in project.images(split="test") if photo.hash not in seen]
    for kind, pictures in unrelated_pictures().items():
        print(f"{kind}: {sum(each.unfamiliar for each in model.classify(pictures))} of {len(pictures)} flagged")

    figures = []
    for seed in range(DRAWS):
        known = list(np.random.default_rng(seed).choice(model.classes, 10, replace=False))
        with bench.dataset([row for row in rows if row.split == "train" and row.label in known]):
            project.train(method=bench.method)
            partial = project.model()
        closeness, scores = _judged(project, partial, test)
        stranger = np.array([photo.label not in known for photo in test])
        flagged = closeness < partial.decision.familiarity.threshold
        doubt = -confidences(scores, partial.decision.temperature).max(axis=1)
        areas = [roc_auc_score(stranger, each) for each in (-closeness, doubt)]
        figures.append([*areas, flagged[~stranger].mean(), flagged[stranger].mean()])
    names = ("AUROC", "AUROC of low confidence alone", "known photos flagged", "photos of other classes flagged")
    for name, values in zip(names, np.transpose(figures), strict=True):
        print(f"{name}: mean {values.mean():.3f} over {DRAWS} draws, from {values.min():.3f} to {values.max():.3f}")


def _judged(project, model, photos):
    """Closeness is not among the results of `classify`, so this reads the descriptors as a job does."""
    with project.job("benchmark", "unfamiliar") as job:
        embedding = Embedding.of_model(model, job)
        blocks = [descriptors for _, descriptors in embedding.descriptors(job, embedding.described(job, photos))]
    closeness = np.concatenate([model.decision.familiarity.closeness(model.transform(each), each) for each in blocks])
    return closeness, np.concatenate([model.scores(each) for each in blocks])


def explain(bench):
    """`explain` marks the region where a flat patch hurts most, so under that patch it wins by construction. The
    check that can fail hides the regions in another way, by blurring them."""
    rng, test, figures = np.random.default_rng(0), bench.rows("test"), {"a flat patch": [], "a blur": []}
    with bench.dataset(bench.rows("train")):
        bench.project.train(method=bench.method)
        model = bench.project.model()
        for row in rng.choice(len(test), EXPLAINED, replace=False):
            found, image = bench.project.explain(test[row].path, top=1), open_image(test[row].path, 512)
            drawn = rng.choice(len(occlusion.PATCHES), 1 + RANDOM_REGIONS, replace=False)
            places = [drawn[0] if found.region is None else occlusion.PATCHES.index(found.region), *drawn[1:]]
            painted, number = occlusion.occluded(image), model.classes.index(found.label)
            hidden = {
                "a flat patch": [painted[place] for place in places],
                "a blur": [_blurred(image, occlusion.PATCHES[place]) for place in places],
            }
            for way, images in hidden.items():
                odds = occlusion.log_odds(
                    scores_of(model, [image, *images], Progress()) / model.decision.temperature, number
                )
                figures[way].append([odds[0] - odds[1], odds[0] - odds[2:].mean()])
    for way, pairs in figures.items():
        marked, random = np.transpose(pairs)
        print(
            f"Hidden by {way}, the log-odds fall by {marked.mean():.2f} for the marked region and {random.mean():.2f} "
            f"for a random one; by more for the marked one in {(marked > random).sum()} of {EXPLAINED} photos"
        )


def _blurred(image, region):
    box, copy = occlusion.box_of(region, image), image.copy()
    copy.paste(image.crop(box).filter(ImageFilter.GaussianBlur(min(image.size) / 20)), box)
    return copy


def zero_shot(bench):
    project, rows = bench.project, bench.rows("train", "test")
    with bench.dataset(rows):
        project.train(method=bench.method, classifier="zero-shot")
        scored, model = project.evaluate(), project.model()
    print(
        f"zero-shot from the folders' names: mean per-class accuracy {scored.mean_class_accuracy:.1%}, "
        f"accuracy {scored.accuracy:.1%}, calibration error {scored.calibration_error:.3f}"
    )
    print("weakest:", ", ".join(f"{c.class_} {c.accuracy:.0%}" for c in sorted(scored.per_class, key=_accuracy)[:3]))
    with bench.dataset(bench.rows("test")):
        texts = {name: f"a photo of a {words_of(name)}." for name in model.classes}
        hits = [
            match.label == name
            for name, text in texts.items()
            for match in project.search(text, top=10, method=bench.method)
        ]
    print(f"search for each class's sentence: {sum(hits)} of the {len(hits)} first matches are of that class")


def _accuracy(scores):
    return scores.accuracy


if __name__ == "__main__":
    scene15.run(
        __doc__, {"calibration": calibration, "unfamiliar": unfamiliar, "explain": explain, "zero-shot": zero_shot}
    )

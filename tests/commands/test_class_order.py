import numpy as np

NUMBERS = {"forest": 0, "beach": 2, "city": 10}


def test_classes_keep_the_order_of_a_lists_numbers(project, photos, scene):
    paths = sorted(photos.glob("*/*"))
    files = [str(path.relative_to(photos)) for path in paths]
    np.savez(photos / "data.npz", files=files, labels=[NUMBERS[path.parent.name] for path in paths])
    order = list(NUMBERS)
    assert scene("add", photos, "--dry-run", "--json").json["classes"] == order
    assert project.add(photos).classes == order

    project.train(method="color")
    evaluation = project.evaluate()
    assert evaluation.classes == order and evaluation.confusion == (3 * np.eye(3)).tolist()
    project.train(method="tiny")
    assert [each["class"] for each in scene("compare", 1, 2, "--json").json["per_class"]] == order
    assert [each.class_ for each in project.repeat(folds=2, method="tiny").classes] == order

    scene("label", *paths[:2], "alps")
    assert project.datasets()[0].classes == [*order, "alps"]

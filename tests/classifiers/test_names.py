"""Class names, from their spelling to their weight in logistic regression."""

from scenecli.classifiers.names import Wording


def test_class_names_become_words():
    classes = ["LivingRoom", "open_country", "03_coast", "church/outdoor", "3 dogs", "1.5", "007"]
    words = Wording.of(classes, {"007": "spy"}).words
    assert words == ["living room", "open country", "coast", "church outdoor", "3 dogs", "1.5", "spy"]

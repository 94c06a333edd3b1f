"""A wrong type is named, wherever it is given."""

import inspect
import json

import numpy as np
import pytest

import scenecli
from scenecli import Project, SceneError, WrongType
from scenecli.jobs.workspace import Workspace
from scenecli.typechecks import parameter_types

METHODS = [
    name
    for name, _ in inspect.getmembers(Project, inspect.isfunction)
    if not (hasattr(Workspace, name) or name.startswith("_"))
]


@pytest.mark.parametrize("name", [*METHODS, "model", "Project", "load"])
def test_every_argument_refuses_what_fits_nothing(project, name):
    function = getattr(project if hasattr(project, name) else scenecli, name)
    parameters = inspect.signature(function).parameters.values()
    required = [each.name for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    for argument in parameter_types(function):
        with pytest.raises(WrongType, match=rf"{name}\(\): `{argument}` is object\. It takes \w"):
            function(**{argument: object()} | {other: None for other in required if other != argument})
    assert not project.exists


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.train("photos", seed="1"), "`seed` is str '1'. It takes a whole number."),
        (lambda p: p.train("photos", per_class=True), "`per_class` is bool True. It takes a whole number or None."),
        (lambda p: p.train("photos", all="no"), "It takes True or False."),
        (lambda p: p.train("photos", settings=["words=3"]), "It takes a dict or None."),
        (lambda p: p.train("photos", methd="spm"), "Did you mean 'method'?"),
        (lambda p: p.evaluate(1, "test"), "given by name"),
        (lambda p: p.compare("12"), "`runs` is str '12'. It takes a list (each a whole number or text)."),
        (lambda p: p.compare([1, 2.5]), "`runs` holds float 2.5."),
        (lambda p: p.sweep({"method": "spm"}), "`grid` holds str 'spm'."),
        (lambda p: p.classify(None), "`photos` is None. It takes a path, bytes"),
        (lambda p: p.classify({"a.jpg": 1}), "`photos` is dict"),
        (lambda p: p.classify("a.jpg", builtin="yes"), "`builtin` is str"),
        (lambda p: p.classify_into(np.zeros((9, 9, 3)), "sorted"), "`paths` holds ndarray"),
        (lambda p: p.split(rename=("val",)), "a tuple (text, text)"),
    ],
)
def test_the_message_says_what_was_given_and_what_is_taken(project, call, message):
    with pytest.raises(TypeError) as raised:
        call(project)
    assert message in str(raised.value) and isinstance(raised.value, SceneError)


def test_numpy_values_serve_as_pythons_own(project, photos):
    trained = project.train(photos, method="tiny", classifier="knn", seed=np.int64(3), settings={"k": np.int32(1)})
    shown = project.show(np.int64(trained.run))
    assert json.dumps(shown.seed) == "3" and shown.settings["k"] == 1
    assert len(project.sweep({"k": np.array([1, 3])}, method="tiny", classifier="knn").trials) == 2
    assert project.remove(runs={np.int64(1)}).runs == [1]

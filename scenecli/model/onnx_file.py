"""A model as one ONNX file, in standard operators. docs/onnx.md describes it.

The engines write the networks. All that follows them is `Model.judge` itself, traced.
"""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import helper

from scenecli.errors import SceneError, UsageError
from scenecli.features.backbones.base import Backbone
from scenecli.features.engines.graph import Graph, TooLarge
from scenecli.features.engines.portable import NotPortable, add_framing, add_network
from scenecli.features.engines.tracing import Traced, as_input
from scenecli.model.model import Model
from scenecli.progress import Progress

CLASSIFIERS = ("logistic", "svm")
INPUT = "image"
INSTEAD = "A .scene file holds any model."
# What the file gives for one photo, by name.
Outputs = dict[str, np.ndarray]


def check_portable(model: Model) -> None:
    """Cheap."""
    if handmade := [each.method for each in model.extractors if not isinstance(each.feature, Backbone)]:
        raise UsageError(f"ONNX takes only pretrained methods, not {' or '.join(handmade)}. {INSTEAD}")
    if model.classifier_name not in CLASSIFIERS:
        raise UsageError(
            f"ONNX takes only the classifiers {' and '.join(CLASSIFIERS)}, not {model.classifier_name}. {INSTEAD}"
        )


def outputs_of(model: Model, descriptors: list[Any]) -> dict[str, Any]:
    """What the file gives, with a row for each photo. The descriptors are arrays, or are traced."""
    verdicts = model.judge(descriptors)
    probabilities = verdicts.confidences
    if probabilities is None:
        # They still rank the classes.
        probabilities = replace(model.decision, temperature=1.0).confidences(verdicts.scores)
    unfamiliar = np.zeros(len(verdicts.scores), bool) if verdicts.unfamiliar is None else verdicts.unfamiliar
    outputs = {"probabilities": probabilities, "unfamiliar": unfamiliar, "accepted": verdicts.accepted}
    return outputs | {"labels": verdicts.given} if model.multi_label else outputs


def onnx_file(model: Model) -> bytes:
    """For a model that has passed `check_portable` and `check_weights`. It always gives the same bytes."""
    graph = Graph()
    image = graph.take(INPUT, np.uint8, ["height", "width", 3])
    try:
        descriptors = [_add_backbone(graph, image, each.feature) for each in model.extractors]
        add_answer(graph, model, descriptors)
    except TooLarge:
        raise SceneError(f"This {model.method} model is past the 2 GB that an ONNX file can hold. {INSTEAD}") from None
    graph.model.producer_name = "scene"
    metadata = {"classes": model.classes, "calibrated": model.decision.temperature is not None}
    helper.set_model_props(graph.model, {name: json.dumps(value) for name, value in metadata.items()})
    return graph.serialise()


def add_answer(graph: Graph, model: Model, descriptors: list[Any]) -> None:
    """From one photo's traced descriptors to the file's outputs."""
    for name, rows in outputs_of(model, descriptors).items():
        dtype = bool if rows.dtype == bool else np.float32
        graph.give(name, graph.add("Identity", as_input(rows[0], dtype)), dtype, list(rows.shape[1:]))


def _add_backbone(graph: Graph, image: str, backbone: Any) -> Any:
    framing, weights = backbone.framing, backbone.weights.file(Progress())
    pixels, int8 = add_framing(graph, image, framing), backbone.runtime.precision == "auto"
    try:
        with backbone.reading(weights):
            row = add_network(graph, pixels, framing.size, backbone.network(), weights, int8)
    except NotPortable as error:
        raise SceneError(f"torch cannot write {backbone.repository} as ONNX ({error}). {INSTEAD}") from error
    return backbone.descriptors_from(Traced(graph, row, np.ones((1, backbone.length()), np.float32)))


class OnnxModel:
    """Runs the file as another program would."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Waiting threads would spin against those that describe the photos.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])

    def __call__(self, levels: np.ndarray) -> Outputs:
        names = [output.name for output in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, {INPUT: levels}), strict=True))

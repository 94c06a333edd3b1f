"""A backbone in standard ONNX operators: from a photo of any size to the network's output."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Resampling

from scenecli.features.engines.graph import OPSET, Graph, floats, integers
from scenecli.features.engines.int8_graph import Steps, add_transformer
from scenecli.features.engines.network import LONGEST_STRIP, Framing, Network, open_tensors
from scenecli.parallel import one_blas_thread

_FILTERS = {Resampling.BILINEAR: "linear", Resampling.BICUBIC: "cubic"}
# With these, Resize is Pillow's, but for rounding.
_AS_PILLOW: dict[str, Any] = {"antialias": 1, "cubic_coeff_a": -0.5, "exclude_outside": 1}


class NotPortable(Exception):
    """Why torch cannot write a network in standard operators."""


def add_framing(graph: Graph, image: str, framing: Framing) -> str:
    """From uint8 levels shaped (height, width, 3) to standardised pixels shaped (1, height, width, 3)."""
    size = integers(*framing.size)
    frame = np.floor(size / framing.kept).astype(np.int64)
    levels = graph.add("Unsqueeze", image, integers(0))
    resized: str | np.ndarray = frame
    if framing.fit == "center":
        levels = _without_far_ends(graph, levels)
    if framing.fit != "squash":
        resized = _in_proportion(graph, _sides(graph, levels), frame, covering=framing.fit == "center")
    sizes = graph.add("Concat", integers(1), resized, integers(3), axis=0)
    levels = graph.add("Resize", levels, "", "", sizes, mode=_FILTERS[framing.resampling], **_AS_PILLOW)

    pixels, mean = graph.cast(levels, np.float32), 255 * floats(*framing.mean)
    if framing.fit == "border":
        pixels = _padded(graph, pixels, size, colour=np.rint(mean))
    if framing.fit != "squash" or framing.kept != 1:
        spare = graph.cast(graph.add("Sub", _sides(graph, pixels), size), np.float32)
        corner = graph.cast(graph.add("Round", graph.add("Div", spare, floats(2))), np.int64)
        pixels = _cut(graph, pixels, corner, size)
    # Whole rows at a time: broadcasting over an axis of three is slow.
    height, width = framing.size
    centred = graph.add("Sub", graph.reshape(pixels, height, width * 3), np.tile(mean, width))
    return graph.reshape(graph.add("Div", centred, np.tile(255 * floats(*framing.std), width)), 1, height, width, 3)


def add_network(graph: Graph, pixels: str, size: tuple[int, int], network: Network, weights: Path, int8: bool) -> str:
    """One row. Only a transformer can be `int8`."""
    if network.transformer is None:
        return _add_module(graph, pixels, size, network, weights)
    with one_blas_thread():
        transformer = network.transformer(open_tensors(weights))
        if not int8:
            transformer = replace(transformer, delicate_blocks=len(transformer.blocks))
        side = math.isqrt(len(transformer.embed.weight) // 3)
        grid = graph.reshape(pixels, size[0] // side, side, size[1] // side, side * 3)
        patches = graph.reshape(graph.add("Transpose", grid, perm=[0, 2, 1, 3]), 1, -1, side * side * 3)
        return graph.reshape(add_transformer(Steps(graph), patches, transformer), 1, -1)


def torch_export(network: Network, module: Any, size: tuple[int, int]) -> Any:
    """torch's own ONNX model of the stock module, for one photo shaped (1, 3, height, width)."""
    import torch

    class Whole(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.module = module

        def forward(self, batch: Any) -> Any:
            return network.forward(self.module, batch)

    with warnings.catch_warnings(action="ignore"):
        try:
            example = (torch.zeros(1, 3, *size),)
            program = torch.onnx.export(Whole().eval(), example, opset_version=OPSET, dynamo=True, verbose=False)
        except torch.onnx.OnnxExporterError as error:
            raise NotPortable(" ".join(str(error.__cause__ or error).split())[:120]) from error
    assert program is not None
    return program.model_proto


def _add_module(graph: Graph, pixels: str, size: tuple[int, int], network: Network, weights: Path) -> str:
    assert network.module
    module = network.module(weights)
    graph.check_room(sum(parameter.nbytes for parameter in module.parameters()))
    exported = torch_export(network, module, size).graph
    if foreign := [node.op_type for node in exported.node if node.domain]:
        raise NotPortable(f"{foreign[0]} is no standard operator")
    for part in (*exported.node, *exported.initializer):
        # torch notes each one's place in its source, with the paths of this machine.
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return graph.include(exported, graph.add("Transpose", pixels, perm=[0, 3, 1, 2]))


def _sides(graph: Graph, photo: str) -> str:
    return graph.add("Shape", photo, start=1, end=3)


def _cut(graph: Graph, photo: str, corner: str, sides: str | np.ndarray) -> str:
    return graph.add("Slice", photo, corner, graph.add("Add", corner, sides), integers(1, 2))


def _without_far_ends(graph: Graph, photo: str) -> str:
    sides = _sides(graph, photo)
    kept = graph.add("Min", sides, graph.add("Mul", graph.add("ReduceMin", sides), integers(LONGEST_STRIP)))
    return _cut(graph, photo, graph.add("Div", graph.add("Sub", sides, kept), integers(2)), kept)


def _in_proportion(graph: Graph, sides: str, frame: np.ndarray, covering: bool) -> str:
    """The sides at which a photo just covers a square frame, or just fits within it. They are rounded as by timm."""
    if covering:
        return graph.add("Div", graph.add("Mul", sides, frame), graph.add("ReduceMin", sides))
    ratio = graph.add("Div", graph.cast(graph.add("ReduceMax", sides), np.float64), frame.astype(np.float64))
    within = graph.add("Round", graph.add("Div", graph.cast(sides, np.float64), ratio))
    return graph.add("Max", graph.cast(within, np.int64), integers(1))


def _padded(graph: Graph, photo: str, size: np.ndarray, colour: np.ndarray) -> str:
    """With equal borders, up to `size`."""
    lacking = graph.add("Max", graph.add("Sub", size, _sides(graph, photo)), integers(0))
    before = graph.add("Div", lacking, integers(2))
    borders = graph.add("Concat", before, graph.add("Sub", lacking, before), axis=0)
    # Pad fills with one number for all channels.
    return graph.add("Add", graph.add("Pad", graph.add("Sub", photo, colour), borders, "", integers(1, 2)), colour)

"""An ONNX graph under construction, in standard operators."""

from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, compose, helper, numpy_helper

# The first with Gelu. ONNX Runtime has had it since 1.17.
OPSET = 20
# A file is one protobuf message, and cannot pass 2 GiB. This leaves room for the nodes.
MOST_BYTES = 2**31 - 2**24


class TooLarge(Exception):
    """The constants do not fit in one file."""


class Graph:
    """Collects nodes. A value is known by its name, and an array given as an input becomes a constant."""

    def __init__(self) -> None:
        self.model = helper.make_model(
            helper.make_graph([], "network", [], []), ir_version=9, opset_imports=[helper.make_opsetid("", OPSET)]
        )
        self._bytes = 0

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self.add_with_outputs(1, operator, *inputs, **attributes)[0]

    def add_with_outputs(self, count: int, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"value{len(self.model.graph.node)}.{place}" for place in range(count)]
        self.model.graph.node.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def cast(self, value: str, dtype: Any) -> str:
        return self.add("Cast", value, to=_element_type(dtype))

    def reshape(self, value: str, *shape: int) -> str:
        return self.add("Reshape", value, integers(*shape))

    def include(self, other: GraphProto, source: str) -> str:
        """The one output of another graph, whose one input is `source`."""
        compose.add_prefix_graph(other, f"part{len(self.model.graph.node)}.", inplace=True)
        self.model.graph.node.append(helper.make_node("Identity", [source], [other.input[0].name]))
        self.model.graph.node.extend(other.node)
        for tensor in other.initializer:
            self._keep(tensor)
        return other.output[0].name

    def take(self, name: str, dtype: Any, shape: list[int | str]) -> str:
        """Declare an input. A word in its shape stands for any length."""
        self.model.graph.input.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))
        return name

    def give(self, name: str, value: str, dtype: Any, shape: list[int] | None) -> None:
        """Declare an output."""
        self.model.graph.node.append(helper.make_node("Identity", [value], [name]))
        self.model.graph.output.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))

    def check_room(self, more_bytes: int) -> None:
        if self._bytes + more_bytes > MOST_BYTES:
            raise TooLarge

    def serialise(self) -> bytes:
        """Without the nodes and constants that no output needs."""
        graph = self.model.graph
        needed = {output.name for output in graph.output}
        for place in reversed(range(len(graph.node))):
            if needed.isdisjoint(graph.node[place].output):
                del graph.node[place]
            else:
                needed.update(graph.node[place].input)
        for place in reversed(range(len(graph.initializer))):
            if graph.initializer[place].name not in needed:
                del graph.initializer[place]
        return self.model.SerializeToString()

    def _constant(self, values: np.ndarray) -> str:
        name = f"constant{len(self.model.graph.initializer)}"
        self._keep(numpy_helper.from_array(values, name))
        return name

    def _keep(self, tensor: TensorProto) -> None:
        size = len(tensor.raw_data)
        self.check_room(size)
        self._bytes += size
        self.model.graph.initializer.append(tensor)


def integers(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


def floats(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def _element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

"""Turn NumPy code into ONNX nodes by running it, so that an exported model needs no second copy of its logic.

A `Traced` stands in for an array. Each operation on one adds nodes to a graph, and is also done on an example, which
settles the result's shape and type. An operation that is not listed here raises TypeError, and so does any look at the
values, such as `if` or `np.asarray`: a graph is never silently other than the code. Slices are copies, not views.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from scenecli.features.engines.graph import Graph, integers

_OPERATORS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.power: "Pow",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.negative: "Neg",
    np.sqrt: "Sqrt",
    np.exp: "Exp",
    np.tanh: "Tanh",
    np.equal: "Equal",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
    np.invert: "Not",
}


class Traced(NDArrayOperatorsMixin):
    def __init__(self, graph: Graph, name: str, example: Any) -> None:
        self.graph, self.name, self.example = graph, name, np.asarray(example)
        self.shape, self.ndim, self.dtype = self.example.shape, self.example.ndim, self.example.dtype

    def __len__(self) -> int:
        return len(self.example)

    def __bool__(self) -> bool:
        raise TypeError("A graph cannot branch on a photo's values. Use np.where.")

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError("A traced value is no plain array.")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        # `x += y` binds x to the result, so nothing need be written in place.
        if options.get("out", (None,))[0] is self:
            del options["out"]
        if ufunc not in _OPERATORS or method != "__call__" or options:
            return NotImplemented
        examples = [_example(each) for each in inputs]
        with np.errstate(all="ignore"):
            example = ufunc(*examples)
        return self._node(example, _OPERATORS[ufunc], *self._alike(inputs))

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        return _FUNCTIONS[function](self, *arguments, **options) if function in _FUNCTIONS else NotImplemented

    def __getitem__(self, key: Any) -> "Traced":
        places = self._places()[key]
        if np.array_equal(places.ravel(), self._places().ravel()):
            return self.reshape(*places.shape)
        return self._node(self.example[key], "Gather", self.graph.reshape(self.name, -1), np.asarray(places))

    def __setitem__(self, key: Any, values: "Traced") -> None:
        flat, new = (self.graph.reshape(each.name, -1) for each in (self, values.astype(self.dtype)))
        filled = self.graph.add("ScatterElements", flat, self._places()[key].ravel(), new)
        self.name = self.graph.reshape(filled, *self.shape)

    def astype(self, dtype: Any, copy: bool = True) -> "Traced":
        same = portable_type(dtype) == portable_type(self.dtype)
        name = self.name if same else self.graph.cast(self.name, portable_type(dtype))
        return Traced(self.graph, name, np.zeros(self.shape, dtype))

    def reshape(self, *shape: int) -> "Traced":
        example = self.example.reshape(shape)
        return self if example.shape == self.shape else self._node(example, "Reshape", self.name, integers(*shape))

    def max(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("ReduceMax", axis, keepdims)

    def mean(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("ReduceMean", axis, keepdims)

    def sum(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("ReduceSum", axis, keepdims)

    def partition(self, kth: int, axis: int) -> None:
        """A full sort is one of the orders that this allows."""
        self.name = self._sorted(axis)[0]

    def _sorted(self, axis: int) -> list[str]:
        """The values and their places. Ties keep their order."""
        return self.graph.add_with_outputs(2, "TopK", self.name, integers(self.shape[axis]), axis=axis, largest=0)

    def _reduced(self, operator: str, axis: int, keepdims: bool) -> "Traced":
        example = self.example.max(axis=axis, keepdims=keepdims)
        return self._node(example, operator, self.name, integers(axis), keepdims=int(keepdims))

    def _places(self) -> np.ndarray:
        return np.arange(self.example.size, dtype=np.int64).reshape(self.shape)

    def _node(self, example: Any, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> "Traced":
        return Traced(self.graph, self.graph.add(operator, *inputs, **attributes), example)

    def _alike(self, values: Sequence[Any]) -> list[str | np.ndarray]:
        """As inputs of one type, which ONNX demands."""
        common = np.result_type(*map(_example, values))
        return [as_input(each, common) for each in values]

    def _where(self, condition: Any, chosen: Any, otherwise: Any) -> "Traced":
        example = np.where(_example(condition), _example(chosen), _example(otherwise))
        return self._node(example, "Where", as_input(condition, bool), *self._alike([chosen, otherwise]))

    def _concatenate(self, parts: Sequence[Any], axis: int = 0) -> "Traced":
        example = np.concatenate([_example(part) for part in parts], axis)
        return self._node(example, "Concat", *self._alike(parts), axis=axis)

    def _hstack(self, parts: Sequence[Any]) -> "Traced":
        return self._concatenate(parts, axis=min(1, self.ndim - 1))

    def _argsort(self, _: Any, axis: int, kind: str) -> "Traced":
        return Traced(self.graph, self._sorted(axis)[1], np.zeros(self.shape, np.int64))

    def _take_along_axis(self, values: Any, places: Any, axis: int) -> "Traced":
        example = np.take_along_axis(_example(values), _example(places), axis)
        return self._node(example, "GatherElements", *self._alike([values]), as_input(places, np.int64), axis=axis)

    def _zeros_like(self, _: Any, *arguments: Any, **options: Any) -> "Traced":
        zeros = np.zeros_like(self.example, *arguments, **options)
        return self._node(zeros, "Identity", as_input(zeros, zeros.dtype))

    def _einsum(self, subscripts: str, first: Any, second: Any) -> "Traced":
        return (first * second).sum(axis=1) if subscripts == "ij,ij->i" else NotImplemented


_FUNCTIONS: dict[Any, Callable[..., Traced]] = {
    np.where: Traced._where,
    np.concatenate: Traced._concatenate,
    np.hstack: Traced._hstack,
    np.argsort: Traced._argsort,
    np.take_along_axis: Traced._take_along_axis,
    np.zeros_like: Traced._zeros_like,
    np.empty_like: Traced._zeros_like,
    np.einsum: Traced._einsum,
}


def portable_type(dtype: Any) -> np.dtype:
    """Many runtimes have no float64."""
    return np.dtype(np.float32 if np.dtype(dtype).kind == "f" else dtype)


def as_input(value: Any, dtype: Any) -> str | np.ndarray:
    """For `Graph.add`, whether or not the value depends on the photo."""
    return value.astype(dtype).name if isinstance(value, Traced) else np.asarray(value, portable_type(dtype))


def _example(value: Any) -> Any:
    return value.example if isinstance(value, Traced) else value

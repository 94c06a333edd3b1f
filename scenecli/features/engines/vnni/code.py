"""Write machine code from Python, by way of LLVM.

A kernel is a function that is run once, with stand-ins for its arguments, and whatever it does with them is recorded.
So Python's own loops and branches vanish from the result, and only `code.range` makes a loop. Numba could compile the
same kernels, but takes half a second to start in each process. Nothing checks bounds.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from llvmlite import binding, ir

LANES = 16
_FLOAT, _INTEGER, _WORD = ir.FloatType(), ir.IntType(64), ir.IntType(32)
_FLOATS, _WORDS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_WORD, LANES)

Operand: TypeAlias = "Value | float"


@dataclass(frozen=True)
class Value:
    """An integer, or sixteen floats. Operators work lane by lane."""

    builder: ir.IRBuilder
    raw: Any

    def __add__(self, other: Operand) -> "Value":
        return self._apply("add", "fadd", other)

    def __sub__(self, other: Operand) -> "Value":
        return self._apply("sub", "fsub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self._apply("mul", "fmul", other)

    def __truediv__(self, other: Operand) -> "Value":
        """Integers are rounded down."""
        return self._apply("udiv", "fdiv", other)

    def times_plus(self, factor: Operand, term: Operand) -> "Value":
        return self._new(_call(self.builder, "llvm.fma.v16f32", self.raw, self._like(factor), self._like(term)))

    def plus_byte_products(self, unsigned: "Value", signed: "Value") -> "Value":
        """Each lane holds an int32 here, and gains the four products of the other two's bytes in that lane."""
        words = [each._words() for each in (self, unsigned, signed)]
        return self._from_words(_call(self.builder, "llvm.x86.avx512.vpdpbusd.512", *words))

    def as_float(self) -> "Value":
        """From an integer, or from lanes that hold int32s."""
        if self.raw.type == _INTEGER:
            return _spread(self.builder, self.builder.sitofp(self.raw, _FLOAT))
        return self._new(self.builder.sitofp(self._words(), _FLOATS))

    def shifted(self, bits: int) -> "Value":
        """Each lane's bits, moved left."""
        return self._from_words(self.builder.shl(self._words(), _WORDS([bits] * LANES)))

    def sqrt(self) -> "Value":
        return self._new(_call(self.builder, "llvm.sqrt.v16f32", self.raw))

    def at_most(self, other: Operand) -> "Value":
        return self._other_where(">", other)

    def at_least(self, other: Operand) -> "Value":
        return self._other_where("<", other)

    def shuffled(self, other: "Value", lanes: list[int]) -> "Value":
        """These lanes, where those of `other` count from 16."""
        return self._new(self.builder.shuffle_vector(self.raw, other.raw, _WORDS(lanes)))

    def _other_where(self, comparison: str, other: Operand) -> "Value":
        compare = self.builder.icmp_signed if self.raw.type == _INTEGER else self.builder.fcmp_ordered
        limit = self._like(other)
        return self._new(self.builder.select(compare(comparison, self.raw, limit), limit, self.raw))

    def _apply(self, on_integers: str, on_floats: str, other: Operand) -> "Value":
        instruction = getattr(self.builder, on_integers if self.raw.type == _INTEGER else on_floats)
        return self._new(instruction(self.raw, self._like(other)))

    def _like(self, other: Operand) -> Any:
        if isinstance(other, Value):
            return other.raw
        return _INTEGER(other) if self.raw.type == _INTEGER else _FLOATS([float(other)] * LANES)

    def _new(self, raw: Any) -> "Value":
        return Value(self.builder, raw)

    def _words(self) -> Any:
        return self.builder.bitcast(self.raw, _WORDS)

    def _from_words(self, words: Any) -> "Value":
        return self._new(self.builder.bitcast(words, _FLOATS))


@dataclass(frozen=True)
class Memory:
    """An address. Offsets count words of four bytes."""

    builder: ir.IRBuilder
    raw: Any

    def __add__(self, offset: Value | int) -> "Memory":
        index = offset.raw if isinstance(offset, Value) else _INTEGER(offset)
        return Memory(self.builder, self.builder.gep(self.raw, [index]))

    def load(self) -> Value:
        return Value(self.builder, self.builder.load(self._of(_FLOATS), align=4))

    def spread(self) -> Value:
        """One word in every lane."""
        return _spread(self.builder, self.builder.load(self.raw))

    def store(self, value: Value) -> None:
        self.builder.store(value.raw, self._of(_FLOATS), align=4)

    def store_first(self, value: Value) -> None:
        self.builder.store(self.builder.extract_element(value.raw, _WORD(0)), self.raw)

    def store_low_bytes(self, value: Value) -> None:
        kind = ir.VectorType(ir.IntType(8), LANES)
        self.builder.store(self.builder.trunc(self.builder.bitcast(value.raw, _WORDS), kind), self._of(kind), align=4)

    def prefetch(self) -> None:
        """Ask for this line in the second-level cache. Any address is safe."""
        arguments = [self._of(ir.IntType(8)), _WORD(0), _WORD(2), _WORD(1)]
        _call(self.builder, "llvm.prefetch.p0", *arguments, result=ir.VoidType())

    def _of(self, kind: Any) -> Any:
        return self.builder.bitcast(self.raw, kind.as_pointer())


class Variable:
    """Sixteen floats that a loop may change. They stay in a register."""

    def __init__(self, builder: ir.IRBuilder, start: Value) -> None:
        self._builder = builder
        with builder.goto_entry_block():
            self._place = builder.alloca(_FLOATS)
        self.value = start

    @property
    def value(self) -> Value:
        return Value(self._builder, self._builder.load(self._place))

    @value.setter
    def value(self, new: Value) -> None:
        self._builder.store(new.raw, self._place)


@dataclass(frozen=True)
class Code:
    """A kernel's first parameter."""

    builder: ir.IRBuilder

    def constant(self, number: float) -> Value:
        return self.lanes([number] * LANES)

    def lanes(self, numbers: Sequence[float]) -> Value:
        return Value(self.builder, _FLOATS([float(number) for number in numbers]))

    def variable(self, start: float = 0) -> Variable:
        return Variable(self.builder, self.constant(start))

    def range(self, stop: Value | int, step: int = 1) -> Iterator[Value]:
        """A loop from 0. Its body runs at least once."""
        builder, before = self.builder, self.builder.block
        body, after = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(_INTEGER)
        index.add_incoming(_INTEGER(0), before)
        yield Value(builder, index)
        following = builder.add(index, _INTEGER(step))
        index.add_incoming(following, builder.block)
        limit = stop.raw if isinstance(stop, Value) else _INTEGER(stop)
        builder.cbranch(builder.icmp_signed("<", following, limit), body, after)
        builder.position_at_end(after)


def object_file(kernels: Mapping[str, Callable[..., None]], machine: binding.TargetMachine) -> bytes:
    """The kernels, compiled. After `Code`, each positional parameter is annotated as `Memory` or as `Value`."""
    module = ir.Module()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for name, kernel in kernels.items():
        parameters = list(inspect.signature(kernel).parameters.values())[1:]
        kinds = [each.annotation for each in parameters if each.kind != each.KEYWORD_ONLY]
        types = [_FLOAT.as_pointer() if kind is Memory else _INTEGER for kind in kinds]
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), types), name)
        builder = ir.IRBuilder(function.append_basic_block())
        kernel(Code(builder), *(kind(builder, raw) for kind, raw in zip(kinds, function.args, strict=True)))
        builder.ret_void()
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    options = binding.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = False
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(parsed, passes)
    return machine.emit_object(parsed)


def _spread(builder: ir.IRBuilder, number: Any) -> Value:
    first = builder.insert_element(_FLOATS(None), number, _WORD(0))
    return Value(builder, builder.shuffle_vector(first, first, _WORDS(None)))


def _call(builder: ir.IRBuilder, name: str, *arguments: Any, result: Any = None) -> Any:
    kind = ir.FunctionType(result or arguments[0].type, [each.type for each in arguments])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, kind, name), arguments)

"""The file names and labels in a NumPy `.npz` list, read without running anything in it."""

import math
import pickletools
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from scenecli.errors import SceneError
from scenecli.sources.cells import cell_text
from scenecli.sources.entries import check_list_size

_NAME_ARRAYS = ("files", "image_names", "paths", "filenames")
# What a damaged archive raises, and a pickle that is shaped like no array.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, LookupError, TypeError, AttributeError)


def read_npz(path: Path) -> list[list[str]]:
    """A header, and a row for each file name. Nothing at all if the file has no array of names."""
    try:
        with zipfile.ZipFile(path) as zipped:
            held = {member.filename.removesuffix(".npy"): member for member in zipped.infolist()}
            names = next((name for name in _NAME_ARRAYS if name in held), None)
            if names is None:
                return []
            columns = {}
            for name, title in {names: "path", "labels": "label", "splits": "split", "groups": "group"}.items():
                if name in held:
                    check_list_size(path, size=held[name].file_size)
                    with zipped.open(held[name]) as file:
                        columns[title] = [_text(value) for value in _values(path, file)]
    except _DAMAGE as error:
        raise SceneError(f"{path} is not a usable list ({error}). Save plain arrays with numpy.savez.") from error
    for title, values in columns.items():
        if len(values) != len(columns["path"]):
            raise SceneError(
                f"{path} has {len(columns['path'])} names but {len(values)} {title}s. Give one {title} a name."
            )
    # The header `features` shows that `scene extract` wrote the file.
    header = [*columns, "features"] if names == "paths" and "features" in held else list(columns)
    return [header, *map(list, zip(*columns.values(), strict=True))]


def _values(path: Path, file: IO[bytes]) -> list[Any]:
    version = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
    check_list_size(path, rows=math.prod(shape))
    if dtype.hasobject:
        return _pickled_values(file.read())
    return np.frombuffer(file.read(), dtype).tolist()


def _pickled_values(pickled: bytes) -> list[Any]:
    """The items of a pickled object array.

    The opcodes are followed on a stack of inert values: a call just becomes the list [function, arguments], to
    which its state is appended. The last part of the array's state is the list of its items.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(pickled):
        if opcode.name == "MARK":
            marks.append(len(stack))
        elif opcode.name == "MEMOIZE" or opcode.name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif opcode.name.endswith("GET"):
            stack.append(memo[argument])
        elif opcode.stack_after:
            marked = pickletools.markobject in opcode.stack_before
            start = marks.pop() if marked else len(stack) - len(opcode.stack_before)
            operands, stack[start:] = stack[start:], []
            if opcode.name == "APPENDS":
                stack[-1] += operands
            elif opcode.name in ("APPEND", "BUILD"):
                operands[0].append(operands[1])
                stack.append(operands[0])
            else:
                stack.append(operands if operands or opcode.name == "EMPTY_LIST" else argument)
    _, _, (*_, items) = stack[-1]
    return [_scalar(item) if isinstance(item, list) else item for item in items]


def _scalar(call: list[Any]) -> Any:
    """A NumPy string or number in an object array, or an array of just one, as `scipy.io.loadmat` makes them.

    They are pickled as scalar(dtype(code), raw bytes), and as an empty array whose state ends with those two.
    """
    if len(call) == 2:
        dtype, raw = call[1]
    else:
        _, _, dtype, _, raw = call[2]
    _, (code, *_), (_, byte_order, *_) = dtype
    return np.frombuffer(_bytes(raw), np.dtype(byte_order + code)).item()


def _bytes(raw: Any) -> bytes:
    """Older pickles hold bytes as Latin-1 text, bare or in a call that encodes it."""
    if isinstance(raw, list):
        raw = raw[1][0]
    return raw.encode("latin-1") if isinstance(raw, str) else raw


def _text(value: object) -> str:
    if value is None or isinstance(value, bytes | float | str | int):
        return cell_text(value)
    raise ValueError("it holds something other than text and numbers")

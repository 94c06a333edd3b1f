"""What `Project` returns. The fields of each result are the keys of its JSON."""

import dataclasses
import os
from typing import Any

# As the metadata of a field: its key is left out of the JSON while it has its default.
UNLESS_DEFAULT = {"json": "unless default"}


def as_json(result: Any) -> Any:
    """Plain dicts and lists. A field such as `class_` loses the underscore that Python needs."""
    if result is None or isinstance(result, str | int | float):
        return result
    if dataclasses.is_dataclass(result):
        shown = [f for f in dataclasses.fields(result) if not f.metadata or getattr(result, f.name) != f.default]
        return {f.name.removesuffix("_"): as_json(getattr(result, f.name)) for f in shown}
    if isinstance(result, dict):
        return {key: as_json(value) for key, value in result.items()}
    return os.fspath(result) if isinstance(result, os.PathLike) else [as_json(item) for item in result]

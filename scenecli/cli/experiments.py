"""Sweeps, repeats, pictures and reports."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []

"""Checking and improving the photos, their labels and the model."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []

"""Keeping house, and moving models."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []

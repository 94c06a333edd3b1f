"""The result of `verify`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    method: str
    check: str
    measure: str
    value: float
    tolerance: float
    passed: bool


@dataclass(frozen=True)
class Verified:
    path: str
    passed: bool
    checks: list[Check]

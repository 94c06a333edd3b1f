"""How far a fast path is from its definition."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Difference:
    check: str
    # What `value` is, such as "largest difference" or "share of words that differ".
    measure: str
    value: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.value <= self.tolerance

"""How long work tells a front end where it stands."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Epoch:
    """One pass of a network over its training images."""

    epoch: int
    loss: float
    accuracy: float
    validation_loss: float | None
    validation_accuracy: float | None


class Progress:
    """`Progress` ignores every report. A subclass overrides those that it shows."""

    def stage(self, name: str, total: int | None = None) -> None:
        """A stage of `total` steps begins, and the one before it ends."""

    def advance(self, steps: int = 1) -> None:
        """Some steps of the current stage are done."""

    def note(self, text: str) -> None:
        """One line that the user should read."""

    def epoch(self, epoch: Epoch) -> None:
        """A network finished an epoch."""

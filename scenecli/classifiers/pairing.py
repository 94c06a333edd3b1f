"""Which features a classifier can take."""

from scenecli.classifiers.base import Task
from scenecli.errors import UsageError


def need_vectors(classifier: str, task: Task) -> None:
    if task.kind == "pixels":
        raise UsageError(f"{classifier} takes feature vectors, not raw pixels. Use mlp or cnn, or another method.")


def need_histograms(task: Task, remedy: str) -> None:
    if task.kind == "counts":
        raise UsageError("Intersection compares histograms that sum to 1, not raw counts. Use normalize=true.")
    if task.kind != "histogram":
        raise UsageError(f"Intersection compares histograms, and these features can be negative. {remedy}")


def need_pixels(classifier: str, task: Task) -> None:
    if task.kind != "pixels":
        raise UsageError(f"{classifier} learns from raw pixels, not feature vectors. Use --method {classifier}.")

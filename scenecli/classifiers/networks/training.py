"""Train a network with softmax and cross-entropy, and keep its best validation epoch.

AdamW's step size rises linearly, then falls to zero along a cosine. Of epochs with equal validation accuracy the one
with the lower loss is kept, and with nothing held out, the last. The training figures are running means, taken with
dropout and jitter on, so they can be worse than those of validation.
"""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from scenecli.classifiers.base import Fit, Layer, Training
from scenecli.classifiers.networks.settings import NetworkSettings
from scenecli.classifiers.tuning import accuracy, demote_absent, fit_weights, row_weights, stack_scores
from scenecli.config.hardware import fallback_note
from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError
from scenecli.features.base import Arrays
from scenecli.features.engines.torch_device import batch_on, deterministic_convolutions, working_on
from scenecli.parallel import cores
from scenecli.progress import Epoch, Progress

_WARM_UP = 0.15
_MOST_SHIFT = 1 / 8
# The weights that are validated and kept are a running mean over this share of the steps so far.
_AVERAGED_SHARE = 0.1
# Smaller batches for few photos, so that an epoch still has this many steps.
_LEAST_STEPS = 8
# With fewer multiplications than this in a step, another thread costs more in waiting than it saves.
_PRODUCTS_PER_THREAD = 50_000_000


def fully_connected(inputs: int, hidden: list[int], classes: int, dropout: float) -> list[nn.Module]:
    modules: list[nn.Module] = [nn.Flatten()]
    for width in hidden:
        modules += [nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout)]
        inputs = width
    return [*modules, nn.Linear(inputs, classes)]


def weighted_loss(logits: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The mean of weight × cross-entropy. Its gradient in a row's logits is weight × (p − y) / rows."""
    return (cross_entropy(logits, labels, reduction="none") * weights).mean()


def jitter(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mirror half of the photos, and shift each a little, repeating its edge."""
    count, height, width, _ = pixels.shape

    def shifted(side: int) -> np.ndarray:
        most = int(side * _MOST_SHIFT)
        return np.clip(np.arange(side) + rng.integers(-most, most + 1, (count, 1)), 0, side - 1)

    rows, columns = shifted(height), shifted(width)
    columns = np.where(rng.random((count, 1)) < 0.5, columns, columns[:, ::-1])
    sources = (np.arange(count)[:, None, None] * height + rows[:, :, None]) * width + columns[:, None, :]
    return pixels.reshape(-1, 3).take(sources, axis=0)


def train(
    build: Callable[[], nn.Module],
    layers: list[Layer],
    settings: NetworkSettings,
    runtime: Runtime,
    training: Training,
    progress: Progress,
) -> Fit:
    if note := fallback_note(runtime):
        progress.note(note)
    batch = min(settings.batch_size, len(training.train))
    products = batch * sum(layer.parameters * math.prod(layer.shape[:-1]) for layer in layers)
    threads = min(cores(), 1 + products // _PRODUCTS_PER_THREAD)
    with working_on(runtime, "training", "lower batch_size") as device, _repeatable(training.seed, threads):
        return _train(build().to(device), settings, training, progress)


def predict(
    build: Callable[[], nn.Module], settings: NetworkSettings, runtime: Runtime, arrays: Arrays, pixels: np.ndarray
) -> list[np.ndarray]:
    """The logits of each batch."""
    # On the meta device, building draws no random weights.
    with torch.device("meta"):
        module = build()
    with working_on(runtime, "this model", "train it with a lower batch_size") as device:
        module.load_state_dict({key: torch.tensor(value, device=device) for key, value in arrays.items()}, assign=True)
        return _logits(module, pixels, np.arange(len(pixels)), settings)


def _train(module: nn.Module, settings: NetworkSettings, training: Training, progress: Progress) -> Fit:
    fit_rows = training.holdouts[0].fit if training.holdouts else training.train
    fit_labels = training.labels[fit_rows]
    # There is no refit, so a class that was held out whole is learned all the same, and validates as if unseen.
    rows = np.union1d(fit_rows, training.train[~np.isin(training.labels[training.train], fit_labels)])
    held, held_labels = training.held, training.labels[training.held]
    held_weights = row_weights(held_labels, settings.class_weight)
    averaged = copy.deepcopy(module)
    passes = _passes(module, averaged, settings, training, rows, progress)
    best = (-math.inf, -math.inf)
    for number, (loss, right) in enumerate(passes, start=1):
        scores = stack_scores(_logits(averaged, training.vectors, held, settings), len(training.task.classes))
        if not (math.isfinite(loss) and np.isfinite(scores).all()):
            raise SceneError(f"Training diverged in epoch {number}. Lower learning_rate.")
        scores = demote_absent(scores, fit_labels)
        held_loss = held_right = None
        rank = (float(number), 0.0)
        if len(held):
            held_loss = float(weighted_loss(*map(torch.tensor, (scores, held_labels.astype(np.int64), held_weights))))
            held_right = float(np.mean(scores.argmax(axis=1) == held_labels))
            rank = (accuracy(scores, held_labels, held_weights), -held_loss)
        progress.epoch(Epoch(number, loss, right, held_loss, held_right))
        if rank > best:
            arrays = {key: value.cpu().numpy().copy() for key, value in averaged.state_dict().items()}
            best, fit = rank, Fit(arrays, scores, details={"best_epoch": number})
    return fit


def _passes(
    module: nn.Module,
    averaged: nn.Module,
    settings: NetworkSettings,
    training: Training,
    rows: np.ndarray,
    progress: Progress,
) -> Iterator[tuple[float, float]]:
    """Train, and give the loss and accuracy of each epoch. The step size rises linearly, then falls as a cosine."""
    device = next(module.parameters()).device
    rng = np.random.default_rng(training.seed)
    labels = torch.tensor(training.labels, dtype=torch.int64, device=device)
    weights = torch.tensor(fit_weights(training, rows, settings.class_weight), dtype=torch.float32, device=device)
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=settings.weight_decay, fused=True)
    # Batch normalisation needs two photos.
    batches = max(1, min(len(rows) // 2, max(_LEAST_STEPS, math.ceil(len(rows) / settings.batch_size))))
    pairs = zip(averaged.state_dict().values(), module.state_dict().values(), strict=True)
    means = [(mean, current) for mean, current in pairs if mean.is_floating_point()]
    progress.stage("Training", settings.epochs)
    for epoch in range(settings.epochs):
        total_loss, right = torch.zeros((), device=device), torch.zeros((), device=device)
        for step, batch in enumerate(np.array_split(rng.permutation(rows), batches)):
            done = (epoch + (step + 0.5) / batches) / settings.epochs
            share = min(done / _WARM_UP, (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2)
            optimiser.param_groups[0]["lr"] = settings.learning_rate * share
            pixels = training.vectors[batch]
            logits = module(_inputs(jitter(pixels, rng) if settings.jitter else pixels, device))
            loss = weighted_loss(logits, labels[batch], weights[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            for mean, current in means:
                mean.lerp_(current, 1 / (1 + _AVERAGED_SHARE * (epoch * batches + step)))
            total_loss += loss.detach() * len(batch)
            right += (logits.argmax(dim=1) == labels[batch]).sum()
        progress.advance()
        yield float(total_loss) / len(rows), float(right) / len(rows)


@torch.inference_mode()
def _logits(module: nn.Module, pixels: np.ndarray, rows: np.ndarray, settings: NetworkSettings) -> list[np.ndarray]:
    """Batch by batch. A network that learned from mirrored photos gives the mean of both ways round."""
    module.eval()
    device = next(module.parameters()).device
    parts = []
    for start in range(0, len(rows), settings.batch_size):
        inputs = _inputs(pixels[rows[start : start + settings.batch_size]], device)
        logits = (module(inputs) + module(inputs.flip(3))) / 2 if settings.jitter else module(inputs)
        parts.append(logits.cpu().numpy())
    return parts


def _inputs(pixels: np.ndarray, device: torch.device) -> torch.Tensor:
    """Levels 0 to 255 become −2 to 2."""
    return batch_on(device, pixels).float().div_(64).sub_(2)


@contextmanager
def _repeatable(seed: int, threads: int) -> Iterator[None]:
    """Seed torch and set its thread count, then put the count and CPU generator back."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]), deterministic_convolutions():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)

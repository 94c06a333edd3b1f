"""Train a backbone's last blocks together with a linear head, an epoch at a time.

The logits are unit(descriptor − centre)·weightsᵀ + bias, as in the frozen model that the head comes from. Each step
sees the class token and a random few of the patch tokens, which is both quicker and a guard against overfitting. Up
to half of those come from another photo, whose label counts for the same share of the loss (after CutMix: Yun et al.,
2019). The optimiser is AdamW. Its step size rises linearly, then falls as a cosine.

All chance in an epoch comes from the seed and the epoch's number, so training that is resumed ends as if unbroken.
"""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from scenecli.config.finetuning import Finetuning
from scenecli.config.hardware import NumberFormat
from scenecli.errors import SceneError
from scenecli.features.finetuning.halves import TrainedHalf
from scenecli.features.finetuning.tokens import Tokens
from scenecli.files import replacing
from scenecli.progress import Epoch, Progress

BATCH = 16
WARM_UP = 0.2
HEAD_RATE = 1e-3
WEIGHT_DECAY = 0.05
LABEL_SMOOTHING = 0.1


@dataclass(frozen=True)
class Head:
    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True)
class Examples:
    """Photos to learn from, or to draw the validation curve by."""

    # Their rows in the `Tokens`, shaped (views, photos).
    rows: np.ndarray
    # A class number for each photo or, where photos have several labels, a flag for each label.
    labels: np.ndarray
    # How much each counts in the loss.
    weights: np.ndarray


class Trainer:
    def __init__(
        self, half: TrainedHalf, head: Head, settings: Finetuning, device: torch.device, precision: NumberFormat
    ) -> None:
        self.half, self.settings, self.device, self.precision = half.to(device), settings, device, precision
        self.epochs: list[Epoch] = []
        self._centre, self._weights, self._bias = map(self._tensor, (head.centre, head.weights, head.bias))
        own = {"head.weights": self._weights.requires_grad_(), "head.bias": self._bias.requires_grad_()}
        self._parameters: dict[str, torch.Tensor] = {**half.trained(), **own}
        groups: list[dict[str, Any]] = [
            {"params": list(half.trained().values()), "peak": settings.learning_rate, "weight_decay": WEIGHT_DECAY},
            {"params": list(own.values()), "peak": HEAD_RATE, "weight_decay": 0},
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        # Small gradients vanish in float16, which only older GPUs use.
        self._scaler = torch.amp.GradScaler(device.type, enabled=precision == "float16")

    def run_epoch(self, tokens: Tokens, learned: Examples, held: Examples, seed: int, progress: Progress) -> Epoch:
        number, (views, photos) = len(self.epochs), learned.rows.shape
        rng = np.random.default_rng([seed, number])
        batches = _batches(rng.permutation(photos))
        totals = torch.zeros(2, device=self.device)
        for step, batch in enumerate(batches):
            some = _some_patches(tokens.read(learned.rows[(batch + number) % views, batch]), self.settings, rng)
            mixed, share = _mixed(some, rng)
            logits = self._logits(mixed)
            own_loss, right = self._judge(logits, learned, batch)
            loss = (1 - share) * own_loss + share * self._judge(logits, learned, np.roll(batch, 1))[0]
            self._step(loss / len(batch), done=(number + (step + 0.5) / len(batches)) / self.settings.epochs)
            totals += torch.stack([loss.detach(), right])
            progress.advance(len(batch))
        mean_loss, accuracy = (totals / photos).tolist()
        held_loss, held_accuracy = self._validate(tokens, held)
        if not math.isfinite(mean_loss + held_loss):
            raise SceneError(f"Fine-tuning diverged in epoch {number + 1}. Lower learning_rate.")
        self.epochs.append(Epoch(number + 1, mean_loss, accuracy, held_loss, held_accuracy))
        return self.epochs[-1]

    @property
    def checkpoint_bytes(self) -> int:
        """AdamW keeps two running means of each parameter."""
        return 3 * sum(tensor.nbytes for tensor in self._parameters.values())

    def save(self, path: Path) -> None:
        tensors = {f"{name}/value": tensor for name, tensor in self._parameters.items()}
        for name, tensor in self._parameters.items():
            tensors |= {f"{name}/{kind}": state for kind, state in self._optimiser.state[tensor].items()}
        plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as file:
            file.write(save(plain, {"epochs": json.dumps([asdict(epoch) for epoch in self.epochs])}))

    @torch.no_grad()
    def restore(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            for key in file.offset_keys():
                name, kind = key.split("/")
                if kind == "value":
                    self._parameters[name].copy_(file.get_tensor(key))
                else:
                    self._optimiser.state[self._parameters[name]][kind] = file.get_tensor(key).to(
                        self.device, copy=True
                    )
            self.epochs = [Epoch(**epoch) for epoch in json.loads(file.metadata()["epochs"])]

    def _logits(self, tokens: np.ndarray) -> torch.Tensor:
        short = self.precision != "float32"
        with torch.autocast(self.device.type, getattr(torch, self.precision) if short else None, enabled=short):
            descriptors = self.half(self._tensor(tokens))
        return normalize(descriptors - self._centre) @ self._weights.T + self._bias

    def _judge(self, logits: torch.Tensor, examples: Examples, batch: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The batch's total loss, and how many of its photos are right."""
        labels = torch.tensor(examples.labels[batch], dtype=torch.int64, device=self.device)
        losses, right = (_one_label if labels.ndim == 1 else _several_labels)(logits, labels)
        return losses @ self._tensor(examples.weights[batch]), right.float().sum()

    def _step(self, loss: torch.Tensor, done: float) -> None:
        """`done` is the share of all the steps that have been taken."""
        share = done / WARM_UP if done < WARM_UP else (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * share
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self._parameters.values(), 1.0)
        self._scaler.step(self._optimiser)
        self._scaler.update()

    @torch.no_grad()
    def _validate(self, tokens: Tokens, held: Examples) -> list[float]:
        rows = held.rows[0]
        logits = torch.cat([self._logits(tokens.read(own)) for own in _batches(rows)])
        return [float(total) / len(rows) for total in self._judge(logits, held, np.arange(len(rows)))]

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)


def _one_label(logits: torch.Tensor, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each photo's loss, and whether it is right."""
    losses = cross_entropy(logits, labels, reduction="none", label_smoothing=LABEL_SMOOTHING)
    return losses, logits.argmax(dim=1) == labels


def _several_labels(logits: torch.Tensor, flags: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    losses = binary_cross_entropy_with_logits(logits, flags.float(), reduction="none")
    return losses.sum(dim=1), ((logits > 0) == flags).all(dim=1)


def _batches(photos: np.ndarray) -> list[np.ndarray]:
    return np.array_split(photos, math.ceil(len(photos) / BATCH))


def _some_patches(tokens: np.ndarray, settings: Finetuning, rng: np.random.Generator) -> np.ndarray:
    """Each photo's class token, and a random share of its patch tokens."""
    photos, count, _ = tokens.shape
    ranks = rng.random((photos, count))
    ranks[:, 0] = -1
    kept = ranks.argsort(axis=1)[:, : 1 + math.ceil(settings.token_share * (count - 1))]
    return tokens[np.arange(photos)[:, None], kept]


def _mixed(tokens: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Each photo with its last patch tokens taken from the photo before it, and their share of its patches."""
    patches = tokens.shape[1] - 1
    own = 1 + patches - int(rng.random() * patches / 2)
    mixed = np.concatenate([tokens[:, :own], np.roll(tokens[:, own:], 1, axis=0)], axis=1)
    return mixed, (1 + patches - own) / patches

"""The settings of `train --finetune`, and the methods that it suits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scenecli.config import methods
from scenecli.config.settings import build, setting
from scenecli.errors import UsageError

# The setting that turns it on, and the table of scenes.toml that holds the others.
FINETUNE = "finetune"
CLASSIFIER = "logistic"
# Of a join, only the first of these that it has is tuned.
BACKBONES = ("dinov2", "clip")


@dataclass(frozen=True)
class Switch:
    finetune: bool = setting(False, "Also train the backbone's last layers", neutral=True)


@dataclass(frozen=True)
class Finetuning:
    blocks: int = setting(4, "With finetune: how many of the backbone's last blocks are trained", least=1)
    epochs: int = setting(3, "With finetune: passes over the training photos", least=1, most=1000)
    learning_rate: float = setting(5e-5, "With finetune: the largest step size", above=0, most=1)
    token_share: float = setting(0.5, "With finetune: the share of a photo's patches in each step", above=0, most=1)


def with_switch(settings: Mapping[str, Any], finetune: bool) -> dict[str, Any]:
    """The settings that --finetune is short for."""
    if finetune and not build(Switch, {FINETUNE: settings.get(FINETUNE, True)}).finetune:
        raise UsageError(f"--finetune and the setting {FINETUNE}=false disagree. Give one.")
    return {**settings, FINETUNE: True} if finetune else dict(settings)


def obstacle(method: str, classifier: str) -> str | None:
    """Why these cannot be fine-tuned, if they cannot."""
    if others := [part for part in methods.parts_of(method) if part not in BACKBONES]:
        return f"{others[0]} cannot be fine-tuned. Use --method dinov2, clip or {methods.DEFAULT_METHOD}."
    if classifier != CLASSIFIER:
        return f"Fine-tuning trains the backbone together with the {CLASSIFIER} classifier, and not with {classifier}."
    return None


def tuned_part(method: str) -> str:
    return next(name for name in BACKBONES if name in methods.parts_of(method))

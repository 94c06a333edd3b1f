"""The settings of training, which every network has."""

from dataclasses import dataclass

from scenecli.classifiers.tuning import ClassWeight, class_weight_setting
from scenecli.config.settings import setting

MOST_HIDDEN_LAYERS = 64


@dataclass(frozen=True)
class NetworkSettings:
    epochs: int = setting(30, "Passes over the training photos.", least=1, most=100_000)
    learning_rate: float = setting(0.003, "AdamW's step size at its peak.", above=0, most=10)
    batch_size: int = setting(64, "The most photos in one step.", least=2, most=65_536)
    weight_decay: float = setting(0.05, "AdamW's pull of the weights towards zero.", least=0, most=10)
    jitter: bool = setting(True, "Mirror and shift the training photos at random in each epoch.")
    class_weight: ClassWeight = class_weight_setting()  # noqa: RUF009

"""What the backbones with a text tower share: the tokenizer, and vectors at length 1."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from scenecli.features.backbones.base import Backbone
from scenecli.features.backbones.weights import Weights, other_weights
from scenecli.features.base import S, TextFeature
from scenecli.features.engines.network import WrongWeights
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress

TOKENIZER = "tokenizer.json"
# What an exported model carries. It goes by the hash of the whole file, which its metadata holds.
IMAGE_TOWER = "image_tower.safetensors"
_CUT_FROM = "cut_from_sha256"


class TwoTowers(Backbone[S], TextFeature[S]):
    # How the names of the image tower's tensors begin.
    image_tower: ClassVar[str]

    @abstractmethod
    def text_rows(self, texts: Sequence[str], tokenizer: Any, weights: Path) -> np.ndarray:
        """The text tower's output for each text."""

    @property
    def weights(self) -> Weights:
        whole = super().weights
        only_image_tower = whole.on_disk(IMAGE_TOWER) and not whole.on_disk(whole.tensors)
        return replace(whole, tensors=IMAGE_TOWER, wanted=None) if only_image_tower else whole

    def weights_id(self, progress: Progress) -> str:
        from safetensors import safe_open

        if self.weights.tensors != IMAGE_TOWER:
            return super().weights_id(progress)
        path = self.weights.file(progress)
        with self.reading(path):
            cut_from = (safe_open(path, "numpy").metadata() or {}).get(_CUT_FROM, "")
        if super().weights.wanted not in (None, cut_from):
            raise other_weights(self.repository)
        return cut_from

    def weight_files(self) -> dict[str, np.ndarray]:
        """A model holds the vectors of its texts, so it needs neither the text tower nor the tokenizer."""
        from safetensors import safe_open
        from safetensors.numpy import save

        file = safe_open(self.weights.file(Progress()), "numpy")
        tower = {name: file.get_tensor(name) for name in file.offset_keys() if name.startswith(self.image_tower)}
        content = save(tower, {_CUT_FROM: self.weights_id(Progress())})
        return {f"{self.repository}/{IMAGE_TOWER}": np.frombuffer(content, np.uint8)}

    def descriptors_from(self, outputs: np.ndarray) -> np.ndarray:
        return unit_rows(outputs)

    def embed_text(self, texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        progress = progress or Progress()
        path, tokenizer = self.weights.file(progress, self.tensors_name), self.tokenizer(progress)
        # The tokenizer refuses the lone surrogates that stand for a file name's undecodable bytes.
        encodable = [text.encode(errors="replace").decode() for text in texts]
        with self.reading(path):
            return unit_rows(self.text_rows(encodable, tokenizer, path))

    def tokenizer(self, progress: Progress) -> Any:
        path = self.weights.file(progress, TOKENIZER)
        with self.reading(path):
            return _tokenizer(path, path.stat().st_ctime_ns)


@lru_cache(maxsize=1)
def _tokenizer(path: Path, changed_ns: int) -> Any:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # It raises nothing narrower.
        raise WrongWeights(error) from error


def token_table(weights: Path, name: str) -> Callable[[int], np.ndarray]:
    """Gives a token's row. The table is up to half of the file, so only the rows in use are read."""
    from safetensors import safe_open

    table = safe_open(weights, "numpy").get_slice(name)
    return lambda token: table[token : token + 1][0]

"""What the backbones with a text tower share: the tokenizer, and vectors at length 1."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from scenecli.features.backbones.base import Backbone
from scenecli.features.base import Arrays, S, TextFeature
from scenecli.features.engines.network import WrongWeights
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress

TOKENIZER = "tokenizer.json"


class TwoTowers(Backbone[S], TextFeature[S]):
    @abstractmethod
    def text_rows(self, texts: Sequence[str], tokenizer: Any, weights: Path) -> np.ndarray:
        """The text tower's output for each text."""

    def weight_files(self) -> dict[str, Path]:
        files = super().weight_files()
        # Only texts need the tokenizer, so a model that reads none is exported without fetching it.
        if tokenizer := self.weights.on_disk(TOKENIZER):
            files[f"{self.repository}/{TOKENIZER}"] = tokenizer
        return files

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        return unit_rows(super().describe(images, codebook))

    def embed_text(self, texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        progress = progress or Progress()
        path, tokenizer = self.weights.file(progress), self.tokenizer(progress)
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

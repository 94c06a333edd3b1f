"""Learn the changes to a backbone's weights. Each epoch is saved, and the same request goes on from there."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from safetensors import SafetensorError

from scenecli.classifiers.tuning import ClassWeight, row_weights
from scenecli.config.finetuning import Finetuning
from scenecli.config.hardware import float_format
from scenecli.errors import SceneError, UnreadableImage
from scenecli.features.backbones.tunable import Tunable
from scenecli.features.base import Arrays
from scenecli.features.engines.network import Runner
from scenecli.features.engines.torch_device import working_on
from scenecli.features.finetuning.halves import TrainedHalf, frozen_half
from scenecli.features.finetuning.tokens import Tokens
from scenecli.features.finetuning.trainer import Examples, Head, Trainer
from scenecli.images.augment import view_of
from scenecli.jobs.job import Job
from scenecli.jobs.training.selection import Selection
from scenecli.jobs.tuned_files import checkpoints
from scenecli.model.extractor import Extractor, File, digest, opened
from scenecli.model.model import Model
from scenecli.parallel import batched, parallel_map
from store.images import Photo

# The validation curve is only for watching, so it is drawn from no more photos than this.
CURVE_PHOTOS = 200


@dataclass(frozen=True)
class TunedWeights:
    job: Job
    # Of the one backbone, fitted on the learned photos. Its head is where training starts.
    frozen: Model
    selection: Selection
    # Of each learned photo, the photo itself included. An epoch sees one of them.
    views: int
    settings: Finetuning
    seed: int

    @property
    def checkpoint(self) -> Path:
        photos = [[(photo.hash, photo.label) for photo in own] for own in (self.selection.learned, self.selection.held)]
        shaping = [self._extractor.description, self._extractor.rendering.saved(), self.views, self.seed]
        settings = [asdict(self.settings), asdict(self.frozen.classifier.settings)]
        return checkpoints(self.job.store) / digest([photos, shaping, settings])

    def learn(self) -> Arrays:
        job, settings = self.job, self.settings
        job.stage(f"Loading {self._extractor.method} to fine-tune it")
        head = Head(self.frozen.transform.fitted[0]["mean"], self.frozen.fitted["weights"], self.frozen.fitted["bias"])
        with working_on(job.runtime, "fine-tuning", "lower blocks or token_share") as device:
            half = TrainedHalf(self._backbone, settings.blocks)
            trainer = Trainer(half, head, settings, device, float_format(job.runtime))
            with suppress(FileNotFoundError, SafetensorError):
                trainer.restore(self.checkpoint)
                job.note(f"Fine-tuning goes on after epoch {len(trainer.epochs)}, where it was stopped.")
            for epoch in trainer.epochs:
                job.epoch(epoch)
            if len(trainer.epochs) < settings.epochs:
                self._train(trainer)
            return half.changes()

    def _train(self, trainer: Trainer) -> None:
        learned, held = self.selection.learned, self.selection.held[:CURVE_PHOTOS]
        shown = [(photo, view) for view in range(self.views) for photo in learned] + [(each, 0) for each in held]
        rows = np.arange(len(shown))
        learning = self._examples(learned, rows[: -len(held)])
        judging = self._examples(held, rows[-len(held) :])
        # A new checkpoint is written before the old one goes.
        with closing(Tokens(self.job.store.path.parent, len(shown), spare=2 * trainer.checkpoint_bytes)) as tokens:
            self.job.stage("Running the frozen blocks", len(shown))
            read = partial(self._tokens, frozen_half(self._backbone, self.settings.blocks))
            for own in parallel_map(read, batched(shown, self._backbone.batch_size)):
                tokens.append(own)
                self.job.advance(len(own))
            for number in range(len(trainer.epochs), self.settings.epochs):
                self.job.stage(f"Fine-tuning, epoch {number + 1} of {self.settings.epochs}", len(learned))
                epoch = trainer.run_epoch(tokens, learning, judging, self.seed, self.job)
                trainer.save(self.checkpoint)
                self.job.epoch(epoch)

    def _examples(self, photos: Sequence[Photo], rows: np.ndarray) -> Examples:
        labels = self.selection.targets(photos)
        class_weight: ClassWeight = self.frozen.classifier.settings.class_weight
        weights = np.ones(len(photos)) if self.selection.multi_label else row_weights(labels, class_weight)
        return Examples(rows.reshape(-1, len(photos)), labels, weights)

    def _tokens(self, frozen_blocks: Runner, shown: Sequence[tuple[Photo, int]]) -> np.ndarray:
        pixels = []
        for photo, view in shown:
            try:
                with opened(
                    File(photo.path, photo.hash), self._backbone.least_side, self._extractor.rendering
                ) as image:
                    pixels.append(self._backbone.pixels(view_of(image, view)))
            except UnreadableImage as error:
                raise SceneError(f"Cannot read {photo.path} now: {error}. Run the command again.") from None
        return frozen_blocks(np.stack(pixels))

    @property
    def _extractor(self) -> Extractor:
        return self.frozen.extractors[0]

    @property
    def _backbone(self) -> Tunable[Any]:
        return cast(Tunable[Any], self._extractor.feature)

"""The bands and the range that a dataset's photos are seen with, and which photos those make a difference to."""

from collections.abc import Sequence
from typing import Any

from scenecli.errors import UsageError
from scenecli.images.rendering import Bands, Levels, Rendering
from scenecli.sources.reading import Reading
from scenecli.wording import counted
from store import encodings, images, runs
from store.database import Store
from store.datasets import Dataset
from store.images import Photo


def bands_of(dataset: Dataset) -> Bands | None:
    """A model has one choice of bands, so what one source names holds for the others."""
    named = {bands: each.path for each in dataset.sources if (bands := Reading.from_json(each.reading).bands)}
    if len(named) > 1:
        said = " and ".join(f"{','.join(map(str, bands))} for {path}" for bands, path in named.items())
        raise UsageError(f"A dataset has one choice of --bands, not {said}. Give the same, or name another --dataset.")
    return next(iter(named), None)


def rendering_for(store: Store, dataset: Dataset, training: Sequence[Photo] | None = None) -> Rendering:
    """By default the range is from the train split, or from every photo of a dataset that has none."""
    if not encodings.any_measured(store):
        return Rendering(bands_of(dataset))
    if training is None:
        training = images.find(store, dataset.id, split="train") or images.find(store, dataset.id)
    measured = encodings.levels(store, [photo.hash for photo in training])
    return Rendering.learned([Levels(**levels) for levels in measured.values() if levels], bands_of(dataset))


def rendering_of_run(store: Store, run_id: int) -> Rendering | None:
    """To show photos as a run sees them, without loading its model. None if it stores no rendering."""
    stored = runs.rendering(store, run_id)
    return Rendering.restore(stored) if stored else None


def check_bands_of_run(store: Store, run_id: int, reading: Reading) -> None:
    """A model sees every photo through the bands that it was trained on."""
    if reading.bands is None:
        return
    rendering = rendering_of_run(store, run_id)
    if reading.bands != (own := rendering and rendering.bands):
        trained = f"with --bands {','.join(map(str, own))}" if own else "without --bands"
        raise UsageError(
            f"Run {run_id} was trained {trained}, and sees every photo that way. "
            "Leave --bands out, or train a model with these bands."
        )


def check_bands(store: Store, dataset: Dataset, hashes: dict[str, str]) -> None:
    """Refuse files, given as hashes by path, whose bands the dataset's --bands do not settle."""
    bands, measured = bands_of(dataset), encodings.levels(store, list(hashes.values()))
    counts = {path: len(levels["spans"]) for path, content in hashes.items() if (levels := measured.get(content))}
    if bands is None and (many := [path for path, count in counts.items() if count not in (1, 3)]):
        raise UsageError(
            f"{many[0]} has {counts[many[0]]} bands ({counted(len(many), 'photo')} like it). Say which are red, green "
            f"and blue, counted from 1, as in `--bands {'1,2,3' if counts[many[0]] > 2 else '1,2,1'}`."
        )
    # A few that lack a band are skipped when they are described.
    few = [path for path, count in counts.items() if bands and 1 < count < max(bands)]
    if 2 * len(few) > len(hashes):
        raise UsageError(f"--bands names band {max(bands or ())}, but {few[0]} has only {counts[few[0]]}.")


def rendered(store: Store, rendering: Rendering, hashes: Sequence[str]) -> set[str]:
    """Those whose cache keys must name the rendering. The others have the same pixels under every one."""
    if rendering.version == 1:
        return set()
    return {content for content, kind in encodings.of(store, hashes).items() if kind != "tiff" or rendering.bands}


def key_of(rendering: Rendering) -> dict[str, Any]:
    return {"rendering": rendering.saved()}

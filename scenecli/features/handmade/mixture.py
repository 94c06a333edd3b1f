"""A mixture of Gaussians with diagonal covariances: fitting it by EM, and the Fisher vector that it gives.

Component k has weight w, mean μ and variance σ². Both jobs need only S₀ = Σ γ, S₁ = Σ γx and S₂ = Σ γx², where γ is the
posterior of k given the descriptor x. log(w·N(x)) is linear in (1, x, x²), so one matrix product scores them all.

Over n descriptors, with z = (x − μ)/σ, the Fisher vector (Perronnin, Sánchez and Mensink, 2010) is

    Σ(γ − w) / (n√w)  for all k,  then  Σ γz / (n√w)  for all k,  then  Σ γ(1 − z²) / (n√(2w))  for all k.

That order and the last sign are scikit-image's.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from scenecli.features.handmade.vocabulary import learn_vocabulary
from scenecli.parallel import parallel_map
from scenecli.progress import Progress

ITERATIONS = 20
# As a share of the samples' own variance. Blank sky gives many equal descriptors, on which a component would collapse.
VARIANCE_FLOOR = 0.01
_SEEDS_PER_COMPONENT = 100
# Fixed, so that sums are taken in the same order on any number of cores.
_SAMPLES_PER_TASK = 16_384
_ROWS_IN_CACHE = 512


class Mixture(NamedTuple):
    """Shapes (components,), (components, dimensions) and (components, dimensions)."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray


def learn_mixture(samples: np.ndarray, components: int, seed: int, progress: Progress) -> Mixture:
    """EM from k-means centres. Advances `progress` by ITERATIONS steps."""
    seeds = np.random.default_rng(seed).permutation(len(samples))[: components * _SEEDS_PER_COMPONENT]
    centres = learn_vocabulary(samples[seeds], components, seed, Progress()).astype(np.float64)
    spread = samples.var(axis=0, dtype=np.float64)
    # Where the samples do not vary at all, a lower floor would leave the float32 scores mostly rounding.
    floor = np.maximum(VARIANCE_FLOOR * spread, 1e-5)
    mixture = Mixture(np.full(components, 1 / components), centres, np.tile(np.maximum(spread, floor), (components, 1)))
    parts = [samples[start : start + _SAMPLES_PER_TASK] for start in range(0, len(samples), _SAMPLES_PER_TASK)]
    for _ in range(ITERATIONS):
        counts, first, second = _split(sum(parallel_map(partial(moments, mixture), parts), np.zeros(())))
        # A sliver of each component's old self keeps one that wins no sample finite.
        counts = counts + 1e-3
        means = (first + 1e-3 * mixture.means) / counts
        variances = (second + 1e-3 * (mixture.variances + mixture.means**2)) / counts - means**2
        weights = counts[:, 0] + 1
        mixture = Mixture(weights / weights.sum(), means, np.maximum(variances, floor))
        progress.advance()
    return mixture


def moments(mixture: Mixture, descriptors: np.ndarray) -> np.ndarray:
    """S₀, S₁ and S₂ side by side, shape (components, 1 + 2·dimensions)."""
    from scenecli.features.handmade.kernels.mixture import add_moments, expand

    weights, means, variances = mixture
    constant = np.log(weights) - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
    coefficients = np.vstack([constant, (means / variances).T, -0.5 / variances.T]).astype(np.float32)
    sums = np.zeros(coefficients.shape[::-1], np.float32)
    for start in range(0, len(descriptors), _ROWS_IN_CACHE):
        terms = expand(np.ascontiguousarray(descriptors[start : start + _ROWS_IN_CACHE], np.float32))
        scores = terms @ coefficients
        add_moments(scores, scores.max(axis=1), terms, sums)
    return sums.astype(np.float64)


def fisher_vector(mixture: Mixture, descriptors: np.ndarray) -> np.ndarray:
    """The plain Fisher vector of (n, dimensions) descriptors: components · (1 + 2·dimensions) values."""
    counts, first, second = _split(moments(mixture, descriptors) / len(descriptors))
    weights, means, variances = mixture.weights[:, None], mixture.means, mixture.variances
    by_weight = counts - weights
    by_mean = (first - counts * means) / np.sqrt(variances)
    by_variance = (counts - (second - 2 * first * means + counts * means**2) / variances) / np.sqrt(2)
    return np.concatenate([(part / np.sqrt(weights)).ravel() for part in (by_weight, by_mean, by_variance)])


def improve(vector: np.ndarray) -> np.ndarray:
    """Signed square root, then unit length."""
    return np.sign(vector) * np.sqrt(np.abs(vector) / max(np.abs(vector).sum(), 1e-30))


def _split(sums: np.ndarray) -> list[np.ndarray]:
    return np.split(sums, [1, 1 + sums.shape[1] // 2], axis=1)

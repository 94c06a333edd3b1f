"""The confidence from which answers are right as often as a user asks.

Held-out answers are taken from the most confident down. If k of the first n are right, the precision at that
confidence is at least the lower Clopper-Pearson bound, the RISK quantile of Beta(k, n − k + 1). The threshold is the
lowest confidence whose bound reaches the target.
"""

import math

import numpy as np

from store.records import Promise

# Stricter than the usual 5%, since many thresholds are tried, and the photos to come are a sample too.
RISK = 0.01
# A threshold that no confidence reaches. JSON has no infinity.
NEVER = 2.0


def promise(confidence: np.ndarray, right: np.ndarray, units: np.ndarray, target: float) -> Promise:
    """One value for each held-out answer in each array. Answers of one unit are relatives, and count as one trial."""
    from scipy.special import betaincinv

    order = np.argsort(-confidence, kind="stable")
    confidence, kept = confidence[order], np.arange(1, len(order) + 1)
    precision = np.cumsum(right[order]) / kept
    firsts = np.unique(units[order], return_index=True)[1]
    trials = np.cumsum(np.isin(kept - 1, firsts))
    bound = betaincinv(precision * trials, (1 - precision) * trials + 1, RISK)
    # Equal confidences are kept or dropped together.
    can_cut = np.diff(confidence, append=-1) < 0
    found = Promise(
        target=target, threshold=None, kept=0.0, precision=None, images=len(firsts), needed=fewest_photos(target)
    )
    if len(cuts := np.flatnonzero(can_cut & (bound >= target))):
        cut = cuts[-1]
        found["threshold"], found["precision"] = float(confidence[cut]), float(precision[cut])
        found["kept"] = float(kept[cut] / len(kept))
    return found


def threshold_of(promised: Promise) -> float:
    """A model that cannot keep the promise accepts nothing, so that no caller relies on it unawares."""
    return NEVER if promised["threshold"] is None else promised["threshold"]


def fewest_photos(target: float) -> int:
    """How many answers must be right, with none wrong, to show the target."""
    return math.ceil(math.log(RISK) / math.log(target))

"""Which unlabelled photos are most worth labelling (Zhdanov, 2019: diverse mini-batch active learning).

The CANDIDATES·n photos that the model is least sure of are grouped by k-means into n clusters, and the photo nearest
each centre is picked. Doubt alone would pick n photos of one confusion. With no model, every photo is a candidate.
"""

import warnings

import numpy as np

CANDIDATES = 10
MOST_CANDIDATES = 10_000


def candidates(margins: np.ndarray | None, photos: int, count: int) -> np.ndarray:
    """Row numbers. `margins` holds each photo's gap between its two best scores."""
    if margins is None:
        return np.sort(np.random.default_rng(0).permutation(photos)[: max(count, MOST_CANDIDATES)])
    return np.argsort(margins, kind="stable")[: max(count, min(CANDIDATES * count, MOST_CANDIDATES))]


def spread_out(points: np.ndarray, count: int) -> list[int]:
    """Row numbers of `count` points that stand for the rest, those that stand for the most first."""
    if len(points) <= count:
        return list(range(len(points)))
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        # Raised when photos that look the same leave a cluster empty.
        warnings.simplefilter("ignore", ConvergenceWarning)
        clusters = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(points)
    taken = np.zeros(len(points), bool)
    picked = []
    distances = clusters.transform(points)
    for cluster in np.argsort(-np.bincount(clusters.labels_, minlength=count), kind="stable"):
        picked.append(int(np.where(taken, np.inf, distances[:, cluster]).argmin()))
        taken[picked[-1]] = True
    return picked

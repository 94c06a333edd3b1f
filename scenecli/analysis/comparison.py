"""Whether two classifiers differ by more than chance, judged on the same photos.

Photos that both get right, or both get wrong, say nothing of the difference. If the two were equally good, each of
the other photos would favour either as a fair coin does. McNemar's exact test asks how unusual the split is:

    p = min(1, 2 · Σ_{i ≤ min(gained, lost)} C(n, i) / 2ⁿ),   n = gained + lost.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist

from scenecli.results.scoring import PairedTest

SIGNIFICANCE = 0.05


def paired_tests(right: Mapping[int, Sequence[bool]], independent: float = 1.0) -> list[PairedTest]:
    """Each run against the first. `right` says, by run and in one order of photos, which the run got right.

    Relatives are right or wrong together, so every count is scaled by the `independent` share of the photos.
    """
    (baseline, theirs), *others = right.items()
    pairs = [list(zip(own, theirs, strict=True)) for _, own in others]
    splits = [(own.count((True, False)), own.count((False, True))) for own in pairs]
    p_values = holm([mcnemar(round(gained * independent), round(lost * independent)) for gained, lost in splits])
    photos = len(theirs)
    return [
        PairedTest(
            run,
            baseline,
            gained,
            lost,
            (gained - lost) / photos,
            difference_interval(gained * independent, lost * independent, photos * independent),
            p_value,
            p_value >= SIGNIFICANCE,
        )
        for (run, _), (gained, lost), p_value in zip(others, splits, p_values, strict=True)
    ]


def mcnemar(gained: int, lost: int) -> float:
    n = gained + lost
    whole = math.lgamma(n + 1) - n * math.log(2)
    terms = (math.exp(whole - math.lgamma(i + 1) - math.lgamma(n - i + 1)) for i in range(min(gained, lost) + 1))
    return min(1.0, 2 * math.fsum(terms))


def holm(p_values: Sequence[float]) -> list[float]:
    """Raised so that the chance of any false finding among them stays at the stated level (Holm, 1979)."""
    adjusted, floor = list(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[place] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[place]))
    return adjusted


def difference_interval(gained: float, lost: float, photos: float) -> list[float]:
    """Wald's 95% interval for paired proportions, with half a photo added to each cell (Agresti and Min, 2005)."""
    total = photos + 2
    centre = (gained - lost) / total
    error = math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / total) / total
    half = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2) * error
    return [max(-1.0, centre - half), min(1.0, centre + half)]

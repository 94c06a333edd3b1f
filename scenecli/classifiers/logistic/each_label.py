"""`logistic` for photos with several labels: one regression for each label. The scores are calibrated log-odds.

The labels share C and the weight of the names, which are chosen by the held-out log loss after calibration. The names
and the calibration end up inside the weights, so the model is a matrix and a bias.
"""

from dataclasses import replace

import numpy as np

from scenecli.classifiers.base import Fit, Holdout, Training
from scenecli.classifiers.logistic.classifier import STOPPED_SHORT, Logistic
from scenecli.classifiers.logistic.folds import FINE, ROUGH
from scenecli.classifiers.logistic.name_weight import walk_downhill
from scenecli.classifiers.logistic.platt import Platt, fit_platt
from scenecli.classifiers.logistic.regression import Balance
from scenecli.classifiers.logistic.sigmoid_regression import Shares, SigmoidRegression
from scenecli.classifiers.names import names_flag
from scenecli.classifiers.temperature import LEAST_HELD_OUT
from scenecli.classifiers.tuning import ClassWeight, stack_scores, tuning_holdouts
from scenecli.progress import Progress
from scenecli.wording import some

# A name fits if a photo with the label is this often more like it than a photo without. Chance gives a half.
LEAST_ORDERED = 0.65


class EachLabel(Logistic):
    def fit(self, training: Training, progress: Progress) -> Fit:
        names = self._names(training, progress)
        fit = self._learn(training, None if names is None else training.vectors @ names.T, progress)
        slopes, offsets = fit.arrays.pop("slopes"), fit.arrays.pop("offsets")
        arrays = {"weights": slopes[:, None] * fit.arrays["weights"], "bias": slopes * fit.arrays["bias"] + offsets}
        if names is not None:
            arrays["names"] = slopes[:, None] * names
            arrays["weights"] += fit.chosen.get("name_weight", self.settings.name_weight) * arrays["names"]
        return replace(fit, arrays=arrays)

    def _useful_names(self, names: np.ndarray, training: Training, progress: Progress) -> np.ndarray | None:
        # What a name shares with the others says little. The fewer they are, the less they show of what that is.
        names = names - (names.sum(axis=0) - names) / len(names)
        if self.settings.name_weight:
            return names
        likeness, labels = (training.vectors @ names.T)[training.train], training.labels[training.train]
        fits = np.array([_name_fits(own, has) for own, has in zip(likeness.T, labels.T, strict=True)])
        in_words = self._classes_in_words()
        if misfits := [self.task.classes[number] for number in np.flatnonzero(in_words & ~fits)]:
            progress.note(
                f"These names do not fit their photos, so the photos decide: {some(misfits, 10)}. "
                f"{names_flag(misfits[0])} gives other words."
            )
        return names * (fits & in_words)[:, None] if (fits & in_words).any() else None

    def _fit(self, vectors: np.ndarray, likeness: np.ndarray | None, training: Training, progress: Progress) -> Fit:
        settings, count = self.settings, len(self.task.classes)
        problem = SigmoidRegression(vectors, training.labels, count, likeness, settings.compactness)
        folds = [_Fold(problem, training, holdout, settings.class_weight, ROUGH) for holdout in training.holdouts]
        everything = Holdout(fit=training.train, held=np.empty(0, int))
        final = _Fold(problem, training, everything, settings.class_weight, FINE)
        can_validate = len(training.held) >= LEAST_HELD_OUT
        tuning = folds[: tuning_holdouts(training)] if can_validate else []

        def loss_at(balance: Balance) -> float:
            list(problem.over_folds(lambda fold: fold.solve(balance), tuning))
            return _calibration(final, tuning).loss

        progress.stage("Tuning C" if likeness is None else "Weighing names against photos")
        name_weight = 0.0 if likeness is None else settings.name_weight
        balance = walk_downhill(problem, tuning, loss_at, settings.C, name_weight, progress)

        progress.stage("Fitting", len(folds) + 1)
        if tuning:
            final.parameters = tuning[0].parameters
        for _ in problem.over_folds(lambda fold: fold.solve(balance), [final, *folds]):
            progress.advance()
        if not final.converged:
            progress.note(STOPPED_SHORT)

        platt = _calibration(final, folds if can_validate else [])
        slopes, offsets = platt.slopes.astype(np.float32), platt.offsets.astype(np.float32)
        weights, bias = problem.uncentred(final.parameters)
        return Fit(
            arrays={"weights": weights, "bias": bias, "slopes": slopes, "offsets": offsets},
            held_scores=stack_scores([slopes * fold.held_logits + offsets for fold in folds], count),
            chosen=self._chosen(balance, training),
            details={"converged": final.converged},
            temperature=None if can_validate else 1.0,
        )


class _Fold:
    """A fit to one holdout's rows. Each solve starts from the last solution."""

    def __init__(
        self, problem: SigmoidRegression, training: Training, rows: Holdout, class_weight: ClassWeight, tolerance: float
    ) -> None:
        self.problem, self.rows, self.tolerance = problem, rows, tolerance
        # With the total weight of the final fit, a fold's logits have the scale that the final fit's will have.
        self.shares = Shares.of(training.labels, rows.fit, len(training.train), class_weight)
        self.parameters, self.converged = problem.zero, False
        self.held_labels = training.labels[rows.held]
        self.held_logits = np.zeros(self.held_labels.shape, np.float32)
        # A fit that saw a label on all its rows, or on none, has learned nothing of it.
        seen = training.labels[rows.fit]
        self.counted = np.broadcast_to(seen.any(axis=0) & ~seen.all(axis=0), self.held_labels.shape)

    def solve(self, balance: Balance) -> None:
        self.parameters, self.converged = self.problem.solve(self.shares, balance, self.parameters, self.tolerance)
        self.held_logits = self.problem.logits(self.parameters, balance.name_weight, self.rows.held)


def _calibration(final: _Fold, folds: list[_Fold]) -> Platt:
    """The final fit holds nothing out, but gives the arrays their shape where there are no folds."""
    every = [final, *folds]
    return fit_platt(
        logits=np.concatenate([fold.held_logits for fold in every]),
        labels=np.concatenate([fold.held_labels for fold in every]),
        counted=np.concatenate([fold.counted for fold in every]),
        # This undoes the weighting, which makes a rare label look as common as any other.
        usual_offsets=np.log(final.shares.lacking / final.shares.having),
    )


def _name_fits(likeness: np.ndarray, has: np.ndarray) -> bool:
    """Names are not fitted to photos, so none need be held out. With all the photos on one side, nothing says no."""
    others = np.sort(likeness[~has])
    return not len(others) or np.searchsorted(others, likeness[has]).mean() >= LEAST_ORDERED * len(others)

"""`scene` with a library in the place of one of its solvers: python -m benchmarks.stock_solvers PEER ARGUMENT...

Only the solver changes. The grid of C, the folds, the early stop, the shared Gram matrix and the two threads are
those of `scene`, and each library is imported only where it is used.
"""

import sys
from functools import cache

import numpy as np

from scenecli.cli.main import main


def logistic_regression():
    """Warm-started, in float32, on centred vectors."""
    from sklearn.linear_model import LogisticRegression

    from scenecli.classifiers.logistic.softmax_regression import SoftmaxRegression

    def solve(problem, row_weights, cost, start, tolerance):
        rows = np.flatnonzero(row_weights)
        # With a looser tolerance a warm start hardly moves, and tuning picks a C that is several times off.
        model = LogisticRegression(C=cost, tol=1e-5, max_iter=500, warm_start=True)
        model.coef_, model.intercept_ = start[:, :-1], start[:, -1]
        model.fit(problem.vectors[rows] - problem.centre, problem.labels[rows], row_weights[rows])
        return np.column_stack([model.coef_, model.intercept_]).astype(np.float32), bool(model.n_iter_[0] < 500)

    SoftmaxRegression.solve = solve
    SoftmaxRegression._principal_directions = lambda problem: (None, None)


def l_bfgs_b():
    """SciPy's minimiser on the objective of `scene`."""
    from scipy.optimize import minimize

    from scenecli.classifiers.logistic.softmax_regression import SoftmaxRegression

    def solve(problem, row_weights, cost, start, tolerance):
        shares = row_weights.astype(np.float32)

        def objective(point):
            value, gradient = problem._objective(point.reshape(start.shape).astype(np.float32), shares, cost)
            return value, gradient.ravel().astype(np.float64)

        options = {"ftol": tolerance, "maxcor": 8, "maxiter": 500}
        found = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return found.x.reshape(start.shape).astype(np.float32), bool(found.success)

    SoftmaxRegression.solve = solve
    SoftmaxRegression._principal_directions = lambda problem: (None, None)


def svc():
    """libsvm on the Gram matrix, with its plain hinge loss. It cannot start from an earlier solution."""
    from sklearn import config_context
    from sklearn.svm import SVC

    from scenecli.classifiers.svm.one_vs_rest import Machines

    @cache
    def gram_of(machines):
        return machines.points.rows[np.ix_(machines.rows, machines.rows)].astype(np.float64)

    def solve(machines, label, cost, effort):
        rows = machines.rows
        model = SVC(kernel="precomputed", C=cost, tol=effort.tolerance)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model.fit(gram_of(machines), machines.labels[rows] == label, machines.weights[rows])
        support, beta = rows[model.support_], model.dual_coef_[0]
        machines.beta[label] = 0
        machines.beta[label, support] = beta
        machines.state[label] = beta.astype(np.float32) @ machines.points.rows[support]
        machines.bias[label] = model.intercept_[0]
        return True

    Machines.solve = solve


def svc_and_cdist():
    """SciPy computes the intersection kernel too: Σ min(a, b) = 1 − ‖a − b‖₁/2 for histograms that sum to 1."""
    from scipy.spatial.distance import cdist

    from scenecli.classifiers import intersection

    svc()
    intersection.intersection = lambda left, right: 1 - cdist(left, right, "cityblock") / 2


def linear_svc():
    """liblinear on the centred vectors. It cannot start from an earlier solution."""
    from sklearn.svm import LinearSVC

    from scenecli.classifiers.svm import linear
    from scenecli.classifiers.svm.one_vs_rest import Machines

    @cache
    def vectors_of(machines):
        return (machines.points.rows[machines.rows] - machines.points.centre).astype(np.float64)

    def solve(machines, label, cost, effort):
        rows = machines.rows
        model = LinearSVC(C=cost, dual=True, tol=effort.tolerance, max_iter=effort.passes)
        model.fit(vectors_of(machines), machines.labels[rows] == label, machines.weights[rows])
        machines.state[label], machines.bias[label] = model.coef_[0], model.intercept_[0]
        return bool(model.n_iter_ < effort.passes)

    Machines.solve = solve
    linear.GRAM_LIMIT = 0


def k_means():
    """The same number of Lloyd's iterations, from random samples."""
    from sklearn.cluster import KMeans

    from scenecli.features.handmade import visual_words
    from scenecli.features.handmade.vocabulary import ITERATIONS

    def learn_vocabulary(samples, words, seed, progress):
        model = KMeans(words, init="random", n_init=1, max_iter=ITERATIONS, random_state=seed)
        return model.fit(samples).cluster_centers_

    visual_words.learn_vocabulary = learn_vocabulary


PEERS = {
    "LogisticRegression": logistic_regression,
    "L-BFGS-B": l_bfgs_b,
    "SVC": svc,
    "SVC+cdist": svc_and_cdist,
    "LinearSVC": linear_svc,
    "KMeans": k_means,
}

if __name__ == "__main__":
    PEERS[sys.argv.pop(1)]()
    main()

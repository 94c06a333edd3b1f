"""Vectors in, scores out.

The solvers are this project's own, so that all folds and values of C share one Gram matrix and start from each other's
solutions. The tests hold their predictions against scikit-learn's.
"""

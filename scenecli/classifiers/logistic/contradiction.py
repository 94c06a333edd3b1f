"""Which classes' names go against what a person taught, as when two folders have each other's names."""

import numpy as np

# By how much cosine a name must fit another class's photos better than its own class's, times the logarithm of the
# number of classes, since chance gets further among more of them. Less will do if the two classes' names both cross.
LEAST_LEAD, LEAST_MUTUAL_LEAD = 0.04, 0.05


def claimants(likeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each name, the class that it plainly fits better than its own, or else its own.

    `likeness` holds each photo's cosine to each name.
    """
    classes = likeness.shape[1]
    sums = np.zeros((classes, classes))
    np.add.at(sums, labels, likeness)
    means = sums / np.maximum(np.bincount(labels, minlength=classes), 1)[:, None]
    # Of the photos of the row's class, over those of the column's, for the column's name.
    leads = means - means.diagonal()
    plain = (leads > LEAST_LEAD * np.log(classes)) | (np.minimum(leads, leads.T) > LEAST_MUTUAL_LEAD)
    return np.where(plain.any(axis=0), (leads * plain).argmax(axis=0), np.arange(classes))


def put_right(names: np.ndarray, claimed_by: np.ndarray) -> np.ndarray:
    """The names' vectors, with each contradicted one taken from its class, and given to its claimant if that has lost
    its own. With no name at all, a class loses photos to those that have one."""
    wrong = claimed_by != np.arange(len(names))
    mended, moved = names * ~wrong[:, None], wrong & wrong[claimed_by]
    mended[claimed_by[moved]] = names[moved]
    return mended

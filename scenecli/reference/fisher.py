"""`fisher` as its definition reads, with scikit-learn's posteriors and scikit-image's encoding, in float64."""

import numpy as np
from PIL.Image import Image
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from scenecli.config.runtime import Runtime
from scenecli.features.handmade.fisher import Fisher, FisherSettings
from scenecli.features.handmade.mixture import Mixture
from scenecli.progress import Progress
from scenecli.reference.difference import Difference

# Between two vectors of unit length: a cosine of 0.99995.
TOLERANCE = 0.01


def library_mixture(mixture: Mixture) -> GaussianMixture:
    model = GaussianMixture(len(mixture.weights), covariance_type="diag")
    model.weights_, model.means_, model.covariances_ = mixture
    model.precisions_cholesky_ = mixture.variances**-0.5
    return model


def color_statistics(image: Image, cell: int, stride: int) -> np.ndarray:
    pixels = np.asarray(image) / 255
    patches = []
    for top in range(0, image.height - 4 * cell + 1, stride * cell):
        for left in range(0, image.width - 4 * cell + 1, stride * cell):
            cells = pixels[top : top + 4 * cell, left : left + 4 * cell].reshape(4, cell, 4, cell, 3)
            patches.append(np.concatenate([cells.mean(axis=(1, 3)), cells.std(axis=(1, 3))], axis=2).ravel())
    return np.array(patches)


def check(image: Image) -> list[Difference]:
    """Compare each channel's cached vector. The mixtures are learned from the image upside down, because a mixture's
    own samples have a Fisher vector of zero."""
    fisher = Fisher(FisherSettings(components=16, color_components=8), Runtime())
    fisher.check_size(*image.size)
    fisher.check_training([image.size])
    codebook = fisher.learn(fisher.sample(image.rotate(180), 50, np.random.default_rng(0)), 0, Progress())
    parts = np.split(fisher.describe([image], codebook)[0], [fisher.shape.length])
    differences = []
    for channel, ours in zip((fisher.shape, fisher.color), parts, strict=True):
        if f"{channel.name}_axes" not in codebook:
            continue
        centre, axes, weights, means, variances = (
            codebook[f"{channel.name}_{key}"] for key in ("centre", "axes", "weights", "means", "variances")
        )
        rows = np.vstack(
            [
                np.hstack([(appearance.astype(float) - centre) @ axes, context])
                for appearance, context in fisher.patches(image, channel)
            ]
        )
        theirs = fisher_vector(rows, library_mixture(Mixture(weights, means, variances)), improved=True)
        distance = float(np.linalg.norm(ours - theirs))
        differences.append(Difference(f"Fisher vector of {channel.name}", "distance", distance, TOLERANCE))
    return differences

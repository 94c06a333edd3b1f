"""The two ways that features bring a photo to size."""

from PIL.Image import Image, Resampling


def size_within(width: int, height: int, max_side: int) -> tuple[int, int]:
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def fit_within(image: Image, max_side: int) -> Image:
    """Reduce, never enlarge, keeping the proportions."""
    size = size_within(*image.size, max_side)
    return image if size == image.size else image.resize(size, Resampling.BILINEAR)


def squash(image: Image, side: int, resampling: Resampling = Resampling.BILINEAR) -> Image:
    """Resize to a square, whatever the proportions."""
    return image.resize((side, side), resampling)

"""Extra views of a training photo. A view depends on its number alone, so it can be cached."""

import random

from PIL.Image import Image, Transpose


def view_of(image: Image, view: int) -> Image:
    """View 0 is the photo and view 1 its mirror image. Later ones are crops of 75 to 90% a side, odd ones mirrored."""
    if view > 1:
        draw = random.Random(view)
        share = 0.75 + 0.15 * draw.random()
        width, height = (max(1, round(side * share)) for side in image.size)
        left, top = round((image.width - width) * draw.random()), round((image.height - height) * draw.random())
        image = image.crop((left, top, left + width, top + height))
    return image.transpose(Transpose.FLIP_LEFT_RIGHT) if view % 2 else image

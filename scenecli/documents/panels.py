"""The title and the panels of a picture, for files and the terminal alike."""

from PIL import Image, ImageDraw, ImageStat

from scenecli.results.inspection import Panel, Picture
from scenecli.wording import counted, short_path

MARK = (255, 32, 64)
FIRST_BOX = (255, 214, 0)
# The sRGB level of L = 50.
ZERO = 119
MOST_GAIN = 12


def title_of(picture: Picture) -> str:
    run = f"run {picture.run}" + (f" on {picture.dataset}" if picture.dataset else "")
    if picture.kind == "confusion":
        return run[0].upper() + run[1:]
    subject = counted(len(picture.photos), "photo") if picture.photos else "The filter bank"
    return (short_path(picture.photo) if picture.photo else subject) + (f", by {run}" if picture.run else "")


def drawn(panel: Panel, width: int, height: int) -> Image.Image:
    """The panel at this size. Marks are drawn after resizing, so that they stay sharp however small it gets."""
    resample = Image.Resampling.NEAREST if panel.crisp else Image.Resampling.LANCZOS
    image = panel.image.convert("RGB").resize((width, height), resample)
    if panel.signed and 4 * width < panel.image.width:
        # Shrinking averages fine responses towards zero.
        bands = [(band, ImageStat.Stat(band).median[0]) for band in image.split()]
        gain = min(MOST_GAIN, ZERO / max(1, *(abs(level - zero) for band, zero in bands for level in band.tobytes())))
        image = image.point(
            [min(255, max(0, round(ZERO + gain * (level - zero)))) for _, zero in bands for level in range(256)]
        )
    across, down, pen = width / panel.image.width, height / panel.image.height, ImageDraw.Draw(image, "RGBA")
    reach = max(2, width // 250) if max(width, height) >= 250 else 0
    # In a terminal a line is thick, and would hide the photo if it were solid.
    line = (255, 255, 255, 255 if reach else 64)
    for x, y in ((int((x + 0.5) * across), int((y + 0.5) * down)) for x, y in panel.points):
        if reach:
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), MARK)
        else:
            pen.point((x, y), MARK)
    for number, (left, top, right, bottom) in reversed(list(enumerate(panel.boxes))):
        box = (
            int(left * across),
            int(top * down),
            min(width - 1, int(right * across)),
            min(height - 1, int(bottom * down)),
        )
        pen.rectangle(box, outline=line if number else FIRST_BOX, width=1 + reach // (2 if number else 1))
    return image

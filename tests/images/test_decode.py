import io
import os
import random
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from scenecli.errors import UnreadableImage
from scenecli.images.decode import MAX_FILE_BYTES, content_hash, decode, normalise, preview, read_file
from scenecli.images.rendering import Rendering

# pytest resets the warning filters that the decoder installs; one test checks them in a process of its own.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CORNERS = np.array([[(200, 30, 30), (30, 30, 200)], [(30, 200, 30), (220, 220, 220)]], np.uint8)
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF"]
HEIC = Path(__file__).with_name("quadrants_turned.heic").read_bytes()
WHITE = (255, 255, 255)


def quadrants(width=96, height=64):
    return Image.fromarray(CORNERS).resize((width, height), Image.Resampling.NEAREST)


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def png(width, height, depth, colour_type, rows, **chunks):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    parts = {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}
    named = [name.encode() + body for name, body in parts.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in named
    )


def assert_quadrants(image):
    assert image.mode == "RGB"
    centres = np.asarray(image)[image.height // 4 :: image.height // 2, image.width // 4 :: image.width // 2]
    np.testing.assert_allclose(centres.astype(int), CORNERS, atol=10)


def colours(data, rendering=None):
    return [tuple(pixel) for pixel in np.asarray(decode(data, 224, rendering))[0].tolist()]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_read_by_content(format):
    assert_quadrants(decode(encoded(quadrants(), format), 224))


def test_heic_is_turned_upright_once():
    assert_quadrants(decode(HEIC, 224))
    assert preview(HEIC)[:2] == (96, 64)


@pytest.mark.parametrize("format", ["PPM", "ICO", "TGA", "EPS"])
def test_other_formats_are_not_opened(format):
    with pytest.raises(UnreadableImage, match="not a JPEG"):
        decode(encoded(quadrants(), format), 224)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_come_upright(format, orientation):
    # EXIF says which edge of the scene the first row and the first column hold.
    scene = np.asarray(quadrants())
    rows, columns = (-1 if orientation in (3, 4, 7, 8) else 1), (-1 if orientation in (2, 3, 6, 7) else 1)
    stored = scene[::rows, ::columns].swapaxes(0, 1) if orientation > 4 else scene[::rows, ::columns]
    data = encoded(Image.fromarray(stored), format, exif=oriented(orientation))

    for image in decode(data, 224), normalise(Image.open(io.BytesIO(data))), decode(preview(data).thumbnail, 224):
        assert image.size == (96, 64)
        assert_quadrants(image)
    assert preview(data)[:2] == (96, 64)


@pytest.mark.parametrize(
    "exif", [b"Exif\0\0junk" * 3, oriented(6)[:17], oriented(99), b"Exif\0\0II*\0\xff\xff\xff\x7f"]
)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_keeps_the_pixels(format, exif):
    assert_quadrants(decode(encoded(quadrants(), format, exif=exif), 224))


@pytest.mark.parametrize(("format", "dtype"), [("PNG", "<u2"), ("TIFF", "<u2"), ("TIFF", ">u2"), ("TIFF", "<i4")])
def test_an_older_model_scales_sixteen_bit_grey_as_it_did(format, dtype):
    data = encoded(Image.fromarray(np.array([[0, 200, 257 * 100, 65535]], dtype)), format)
    assert colours(data, Rendering.restore(None)) == [(level,) * 3 for level in (0, 1, 100, 255)]


def test_floating_point_grey_is_scaled_and_nan_is_black():
    data = encoded(Image.fromarray(np.array([[0.2, 1, np.nan]], np.float32)), "TIFF")
    assert colours(data) == [(51, 51, 51), WHITE, (0, 0, 0)]


def test_alpha_is_composited_on_white():
    pixels = np.array([[(255, 0, 0, 0), (0, 0, 0, 102), (1, 2, 3, 255)]], np.uint8)
    assert colours(encoded(Image.fromarray(pixels))) == [WHITE, (153, 153, 153), (1, 2, 3)]
    assert colours(encoded(Image.new("LA", (1, 1), (0, 102)))) == [(153, 153, 153)]


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_palette_transparency_hides_its_colour(format):
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([255, 0, 0, 0, 0, 255])
    assert colours(encoded(image, format, transparency=0)) == [WHITE, (0, 0, 255)]


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "transparent"),
    [
        (2, 0, "40", "0001"),
        (4, 0, "50", "0005"),
        (16, 0, "1234 0000", "1234"),
        (16, 2, "1234" * 3 + "00" * 6, "1234" * 3),
    ],
)
def test_a_transparent_colour_at_any_depth(depth, colour_type, row, transparent):
    data = png(2, 1, depth, colour_type, bytes.fromhex("00" + row), tRNS=bytes.fromhex(transparent))
    assert colours(data) == [WHITE, (0, 0, 0)]


def test_cmyk_grey_and_one_bit():
    assert_quadrants(decode(encoded(quadrants().convert("CMYK"), "JPEG"), 224))
    assert colours(encoded(Image.new("L", (1, 1), 77))) == [(77, 77, 77)]
    assert colours(encoded(Image.frombytes("1", (2, 1), b"\x80"), "TIFF")) == [WHITE, (0, 0, 0)]


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def red_for_blue_profile():
    return srgb_profile().replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


def test_a_colour_profile_is_applied():
    image = Image.new("RGBA", (2, 1), (200, 90, 30, 255))
    image.putpixel((1, 0), (0, 0, 0, 0))
    np.testing.assert_allclose(
        colours(encoded(image, icc_profile=red_for_blue_profile())), [(30, 90, 200), WHITE], atol=1
    )


def test_srgb_damaged_and_mismatched_profiles_change_nothing():
    for profile in srgb_profile(), b"junk" * 50:
        assert decode(encoded(noise(9, 9), icc_profile=profile), 224).tobytes() == noise(9, 9).tobytes()
    assert colours(encoded(Image.new("L", (1, 1), 77), icc_profile=red_for_blue_profile())) == [(77, 77, 77)]


@pytest.mark.parametrize("format", ["GIF", "PNG", "TIFF", "WEBP", "MPO", "AVIF"])
def test_the_first_frame_is_used(format):
    data = encoded(quadrants(), format, save_all=True, append_images=[Image.new("RGB", (96, 64))])
    assert_quadrants(decode(data, 224))


def test_tiny_photos_and_panoramas_decode_but_strips_do_not():
    assert decode(encoded(Image.new("RGB", (1, 1))), 224).size == (1, 1)
    panorama = encoded(Image.new("RGB", (6000, 200)), "JPEG")
    assert decode(panorama, 224).size == (6000, 200)
    assert decode(preview(panorama).thumbnail, 224).size == (96, 3)
    with pytest.raises(UnreadableImage, match="1×5000 is a strip"):
        decode(encoded(Image.new("RGB", (1, 5000))), 224)


@pytest.mark.parametrize("format", ["JPEG", "BMP"])
def test_a_large_photo_is_shrunk_but_keeps_its_least_side(format):
    data = encoded(quadrants(2400, 1600), format)
    assert [decode(data, side).size for side in (224, 500, 1500)] == [(600, 400), (1200, 800), (2400, 1600)]
    assert_quadrants(decode(data, 224))
    assert preview(data)[:2] == (2400, 1600)


def test_an_ordinary_photo_is_never_shrunk():
    data = encoded(noise(500, 375), "JPEG")
    assert decode(data, 16).tobytes() == Image.open(io.BytesIO(data)).tobytes()


def test_two_hundred_megapixels_decode():
    data = encoded(Image.new("L", (16320, 12240), 90), "JPEG")
    image = decode(data, 224)
    assert (image.size, image.getpixel((0, 0))) == ((680, 510), (90, 90, 90))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [16_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    with pytest.raises(UnreadableImage, match="limit of 250 megapixels"):
        decode(png(side, side, 8, 2, b""), 224)


@pytest.mark.parametrize("format", [*FORMATS, "HEIC"])
@pytest.mark.parametrize("read", [preview, lambda data: decode(data, 224)])
def test_truncated_files_are_refused(format, read):
    data = HEIC if format == "HEIC" else encoded(noise(200, 200), format)
    for share in 0.1, 0.5, 0.9:
        with pytest.raises(UnreadableImage, match="truncated or damaged"):
            read(data[: int(len(data) * share)])


def test_empty_files_and_web_pages_say_what_they_are():
    with pytest.raises(UnreadableImage, match="empty"):
        preview(b"")
    with pytest.raises(UnreadableImage, match="not a JPEG"):
        preview(b"<!doctype html><title>404</title>")


@pytest.mark.parametrize("format", FORMATS)
def test_corrupted_bytes_give_pixels_or_a_reason(format):
    chance, whole = random.Random(0), encoded(noise(24, 16), format, exif=oriented(6))
    for _ in range(40):
        data = bytearray(whole)
        data[chance.randrange(min(len(data), 300))] = chance.randrange(256)
        try:
            assert decode(bytes(data), 224).mode == "RGB"
        except UnreadableImage as error:
            assert len(str(error).splitlines()) == 1


def test_normalise_leaves_the_callers_image_alone_and_is_idempotent():
    original = Image.open(io.BytesIO(encoded(noise(8, 5), exif=oriented(6), icc_profile=red_for_blue_profile())))
    before = original.tobytes(), dict(original.info)
    once = normalise(original)
    assert (original.tobytes(), original.info) == before
    assert once.size == (5, 8)
    assert normalise(once) is not once
    assert normalise(once).tobytes() == once.tobytes()


@pytest.mark.parametrize("mode", Image.MODES)
def test_normalise_takes_every_mode(mode):
    image = normalise(Image.new(mode, (3, 2)))
    assert (image.mode, image.size) == ("RGB", (3, 2))


def test_threads_get_the_same_pixels():
    files = [encoded(noise(64, 64), format, icc_profile=red_for_blue_profile()) for format in FORMATS] * 4
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda data: decode(data, 224).tobytes(), files))
    assert together == [decode(data, 224).tobytes() for data in files]


def test_a_jpeg_with_damaged_exif_prints_nothing_and_loads_nothing_heavy():
    script = (
        "import sys; from scenecli.images.decode import decode; decode(sys.stdin.buffer.read(), 224);"
        "print([name for name in sys.modules if name.endswith('_heif') or name == 'numpy'])"
    )
    data = encoded(quadrants(), "JPEG", exif=oriented(6)[:17])
    done = subprocess.run([sys.executable, "-c", script], input=data, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"[]", b"")


def test_reading_files(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    assert content_hash(read_file(tmp_path / "a")).startswith("ba7816bf8f01cfea")
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    reasons = {"gone": "no such file", "pipe": "not a regular", ".": "not a regular", "huge": "limit", "a\0": "name"}
    for name, reason in reasons.items():
        with pytest.raises(UnreadableImage, match=reason):
            read_file(tmp_path / name)


def test_real_orientations_agree(data):
    photos = sorted((data / "formats/orientation").glob("*.jpg"))
    first, *others = (np.asarray(decode(read_file(path), 224), int) for path in photos)
    assert len(others) == 7
    for other in others:
        # All but the digit that is drawn on each.
        assert (np.abs(other - first).max(axis=2) > 20).mean() < 0.01


def test_real_pngs_and_heif(data):
    suite = data / "formats/pngsuite"
    pixels = {path.stem: np.asarray(decode(read_file(path), 224), int) for path in suite.glob("*.png")}
    samples = np.asarray(Image.open(suite / "basn0g16.png"))
    assert np.abs(pixels["basn0g16"][..., 0] - samples / 257).max() < 1
    assert [tuple(pixels[name][0, 0]) for name in pixels if name.startswith(("tb", "tp1"))] == [WHITE] * 10
    assert decode(read_file(data / "formats/samplefilehub.heif"), 224).size == (640, 426)

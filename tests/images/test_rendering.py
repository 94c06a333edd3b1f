"""Deep, many-band, HDR and RAW files, from bytes to pixels."""

import io
import random
import struct
import sys

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from scenecli.errors import UnreadableImage
from scenecli.images.decode import decode, preview
from scenecli.images.frames import encoding_of
from scenecli.images.rendering import Levels, Range, Rendering, common_range
from scenecli.images.sample import draw_scene
from scenecli.model.extractor import open_image

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SCENE = np.array(draw_scene("beach", 0))
SCENE[:8, :8], SCENE[:8, 8:16] = 1, 254
WIDE = SCENE.astype("u2")
RGB = {"photometric": "rgb"}
BANDS = {"photometric": "minisblack", "planarconfig": "contig"}


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def seen(data, rendering):
    return np.asarray(decode(data, 224, rendering)).astype(int)


def as_trained_on(data, bands=None):
    return seen(data, Rendering.learned([preview(data).levels], bands))


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (WIDE * 16, RGB),
        (WIDE * 16, RGB | {"byteorder": ">"}),
        (WIDE * 16, RGB | {"bitspersample": 12}),
        (WIDE * 4, RGB | {"bigtiff": True, "tile": (32, 32)}),
        (np.moveaxis(WIDE * 257, 2, 0), RGB | {"planarconfig": "separate"}),
        (np.moveaxis(WIDE * 16, 2, 0), {"photometric": "minisblack"}),
        (WIDE * 16, {"photometric": "minisblack"}),
        (WIDE * 16, BANDS),
        (WIDE.astype("u4") << 20, RGB),
        (WIDE.astype("i2") * 8 - 1024, RGB),
        ((SCENE / 255).astype("f4"), RGB | {"compression": "zlib", "predictor": 3}),
        ((SCENE / 256).astype("f2"), RGB),
        (SCENE / 8 - 32, RGB),
        (SCENE / 8 + 272, RGB),
        *((WIDE * 16, RGB | {"compression": name}) for name in ("lzw", "zstd", "packbits", "lzma", "lerc", "jpeg2000")),
        (SCENE, BANDS),
        (SCENE, RGB | {"bigtiff": True, "byteorder": ">"}),
        (SCENE, RGB | {"compression": "lerc"}),
        (SCENE, RGB | {"compression": "webp", "compressionargs": {"lossless": True}}),
    ],
)
def test_a_tiff_gives_back_the_picture_that_it_was_made_from(values, options):
    np.testing.assert_array_equal(as_trained_on(tiff(values, **options)), SCENE)


def test_a_deep_colour_png_keeps_its_low_bits():
    np.testing.assert_array_equal(as_trained_on(imagecodecs.png_encode(WIDE * 4)), SCENE)


def test_twelve_bit_jpeg_inside_a_tiff():
    assert np.abs(as_trained_on(tiff(WIDE * 16, **RGB, compression="jpeg", bitspersample=12)) - SCENE).mean() < 2


def test_a_decoded_tiffs_bytes_are_let_go_at_once():
    data = tiff(WIDE, **RGB)
    holders = sys.getrefcount(data)
    preview(data)
    assert sys.getrefcount(data) == holders


def test_white_is_zero_is_inverted():
    data = tiff(65535 - WIDE[..., 1] * 257, photometric="miniswhite")
    np.testing.assert_array_equal(as_trained_on(data)[..., 0], SCENE[..., 1])


def test_a_deep_tiff_comes_upright():
    data = tiff(np.rot90(WIDE * 16), **RGB, extratags=[(274, "H", 1, 6)])
    np.testing.assert_array_equal(as_trained_on(data), SCENE)
    assert preview(data)[:2] == (160, 120)


@pytest.mark.parametrize(
    ("dtype", "hole", "declared"),
    [("f4", np.nan, False), ("f4", -9999, False), ("f4", -3.4e38, False), ("i2", -32768, False), ("u2", 60000, True)],
)
def test_missing_data_is_black_and_has_no_say_in_the_range(dtype, hole, declared):
    values, expected = (WIDE * 16).astype(dtype), SCENE.copy()
    values[40:], expected[40:] = hole, 0
    data = tiff(values, **RGB, extratags=[(42113, "s", 0, str(hole))] if declared else [])
    np.testing.assert_array_equal(as_trained_on(data), expected)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(16)])
def test_bands_are_picked_from_one(scale):
    data = tiff(np.dstack([SCENE[..., :1] // 9, SCENE[..., ::-1], SCENE]) * scale, **BANDS)
    np.testing.assert_array_equal(as_trained_on(data, (4, 3, 2)), SCENE)
    with pytest.raises(UnreadableImage, match=r"unsupported without --bands.*7 bands"):
        as_trained_on(data)
    with pytest.raises(UnreadableImage, match="names band 8"):
        as_trained_on(data, (8, 1, 2))


def test_a_fourth_band_is_alpha_only_with_eight_bits_and_no_bands():
    clear = np.dstack([SCENE, np.zeros_like(SCENE[..., 0])])
    assert (seen(tiff(clear, **RGB), Rendering()) == 255).all()
    np.testing.assert_array_equal(seen(tiff(clear, **RGB), Rendering((1, 2, 3))), SCENE)
    deep = tiff(clear.astype("u2") * 16, **RGB)
    np.testing.assert_array_equal(as_trained_on(deep, (1, 2, 3)), SCENE)
    with pytest.raises(UnreadableImage, match="--bands"):
        as_trained_on(deep)


def test_one_range_keeps_a_dark_photo_dark():
    bright, dark = tiff(WIDE * 16, **RGB), tiff(WIDE * 2, **RGB)
    rendering = Rendering.learned([preview(bright).levels, preview(dark).levels], None)
    np.testing.assert_array_equal(seen(dark, rendering), SCENE // 8)
    assert preview(bright).thumbnail != preview(dark).thumbnail


def test_the_range_holds_still_as_photos_are_added_and_ignores_an_odd_one():
    draw = random.Random(0)
    spans = [Range(draw.uniform(1, 600), draw.uniform(1500, 3500)) for _ in range(300)]
    assert {common_range(spans[:count]) for count in range(20, 300)} == {Range(0, 4096)}
    assert common_range([*spans, Range(-500, 60000)]) == Range(0, 4096)


def test_whole_numbers_and_floats_have_a_range_each():
    rendering = Rendering.learned([Levels("integers", [[9, 4000]]), Levels("floats", [[0.01, 0.9]])], None)
    assert (rendering.integers, rendering.floats) == ((0, 4096), (0, 1))
    assert Rendering.restore(rendering.saved()) == rendering


def test_with_no_range_a_file_must_fill_that_of_its_type():
    for values in WIDE * 257, (SCENE / 255).astype("f4"):
        np.testing.assert_array_equal(seen(tiff(values, **RGB), Rendering()), SCENE)
    for values in WIDE * 16, SCENE.astype("f4"):
        with pytest.raises(UnreadableImage, match=r"unsupported samples.*no known range"):
            seen(tiff(values, **RGB), Rendering())


def test_a_photo_on_another_scale_is_refused_and_not_turned_white():
    with pytest.raises(UnreadableImage, match="far outside the model's 0 to 4096"):
        seen(tiff(WIDE * 257, **RGB), Rendering(integers=Range(0, 4096)))


def test_a_callers_pillow_image_is_seen_as_its_file_is(tmp_path):
    rendering = Rendering(integers=Range(0, 4096))
    (path := tmp_path / "tile.tif").write_bytes(tiff(WIDE * 16, **RGB))
    with Image.open(path) as loaded:
        loaded.load()
    for image in loaded, Image.open(io.BytesIO(path.read_bytes())):
        np.testing.assert_array_equal(open_image(image, 224, rendering), SCENE)
    grey = open_image(Image.fromarray(WIDE[..., 0] * 16), 224, rendering)
    np.testing.assert_array_equal(np.asarray(grey)[..., 0], SCENE[..., 0])
    loaded.thumbnail((50, 50))
    with pytest.raises(UnreadableImage, match="lost its deep samples"):
        open_image(loaded, 224, rendering)


def test_valid_files_that_cannot_be_used_are_unsupported_and_cut_ones_damaged():
    twelve_bit_jpeg = imagecodecs.jpeg8_encode(WIDE * 16, bitspersample=12)
    for data in tiff(SCENE[..., 0].astype("c8")), twelve_bit_jpeg, imagecodecs.jpegxl_encode(SCENE), dng(None):
        with pytest.raises(UnreadableImage, match=r"^unsupported"):
            preview(data)
    for data in tiff(WIDE, **RGB), tiff(WIDE, **RGB, compression="lzw"), imagecodecs.png_encode(WIDE):
        with pytest.raises(UnreadableImage, match=r"^truncated or damaged"):
            preview(data[: len(data) * 9 // 10])


def test_samples_past_the_limit_are_refused_from_the_header():
    data = bytearray(tiff(np.zeros((2, 2, 200), "u2"), **BANDS, metadata=None))
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        for name in "ImageWidth", "ImageLength", "RowsPerStrip":
            struct.pack_into("<I", data, file.pages.first.tags[name].valueoffset, 9000)
    with pytest.raises(UnreadableImage, match="MB of samples"):
        preview(bytes(data))


def test_corrupted_deep_files_give_pixels_or_a_reason():
    draw = random.Random(0)
    for whole in tiff(WIDE[:16, :24], **RGB), tiff(WIDE[:16, :24].astype("f4"), **BANDS, compression="lzw"):
        for _ in range(60):
            data = bytearray(whole)
            data[draw.randrange(300)] = draw.randrange(256)
            try:
                assert preview(bytes(data)).thumbnail
            except UnreadableImage as error:
                assert len(str(error).splitlines()) == 1


def signal(transfer):
    """The scene in BT.2020, with its white at 203 cd/m², by the forward curves of BT.2100."""
    light = np.where(SCENE < 11, SCENE / 255 / 12.92, ((SCENE / 255 + 0.055) / 1.055) ** 2.4)
    light = light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]).T
    if transfer == 16:
        power = (light * 0.0203) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    if transfer == 18:
        shown = light * 0.203
        scene = shown * (shown @ [0.2627, 0.678, 0.0593])[..., None] ** (-1 / 6)
        logarithm = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        return np.where(scene < 1 / 12, np.sqrt(3 * scene), logarithm)
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def hdr_file(format, transfer):
    if format == "AVIF":
        values = np.rint(signal(transfer) * 1023).astype("u2")
        return imagecodecs.avif_encode(values, 95, speed=10, bitspersample=10, primaries=9, transfer=transfer, matrix=9)
    picture = pillow_heif.from_bytes("RGB;16", (160, 120), np.rint(signal(transfer) * 65535).astype("u2").tobytes())
    colours = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    picture.save(file := io.BytesIO(), quality=95, chroma=444, save_nclx_profile=True, full_range_flag=1, **colours)
    return file.getvalue()


@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
@pytest.mark.parametrize("transfer", [16, 18, 13])
def test_hdr_and_wide_colours_look_like_the_ordinary_picture(format, transfer):
    data = hdr_file(format, transfer)
    assert np.abs(seen(data, Rendering()) - SCENE).mean() < 3
    assert np.abs(seen(data, Rendering.restore(None)) - SCENE).mean() > 4


def test_ordinary_files_are_known_from_their_headers():
    image = Image.fromarray(SCENE)
    assert {encoding_of(saved(image, format)) for format in ("JPEG", "PNG", "AVIF", "WEBP")} == {"plain"}
    modes = "1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr"
    assert {encoding_of(saved(image.convert(mode), "TIFF")) for mode in modes} == {"tiff"}


def dng(picture, orientation=1, compression=None):
    """A mosaic of noise, with `picture` as its preview."""
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Maker"), (272, "s", 0, "One"), (274, "H", 1, orientation)]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    mosaic = np.random.default_rng(0).integers(0, 4096, (240, 320), "u2")
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        if picture is not None:
            writer.write(picture, **RGB, compression=compression, subfiletype=1, subifds=1, extratags=camera)
        writer.write(mosaic, photometric="cfa", extratags=pattern + (camera if picture is None else []))
    return file.getvalue()


@pytest.mark.parametrize("compression", [None, "jpeg"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_is_its_preview_upright(orientation, compression):
    image = Image.fromarray(SCENE)
    image.getexif()[274] = orientation
    upright, data = ImageOps.exif_transpose(image), dng(SCENE, orientation, compression)
    assert np.abs(seen(data, Rendering()) - np.asarray(upright)).mean() < 3
    assert preview(data)[:2] == upright.size

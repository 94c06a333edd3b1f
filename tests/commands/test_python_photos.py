"""Photos that a Python program holds in memory."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
import torch
from PIL import Image, ImageSequence

import scenecli
from scenecli import Project, UsageError, WrongType
from scenecli.model import extractor


@pytest.fixture(scope="module")
def trained(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    with Project(folder) as project:
        project.export(project.train(sample, method="color+tiny").run, folder / "model.scene")
        yield project


@pytest.fixture(params=["project", "each", "model file", "loaded"])
def classify(request, trained):
    file = trained.folder / "model.scene"
    return {
        "project": trained.classify,
        "each": lambda photos: list(trained.classify_each(photos)),
        "model file": lambda photos: trained.classify(photos, model=file),
        "loaded": scenecli.load(file).classify,
    }[request.param]


@pytest.fixture
def paths(sample):
    return [str(min((sample / name).iterdir())) for name in ("city", "beach", "forest")]


def pixels(path):
    return np.array(Image.open(path).convert("RGB"))


def scores(results):
    """Every class's score, which another photo or other pixels would move."""
    return np.array([[guess.score for guess in sorted(each.top, key=lambda guess: guess.label)] for each in results])


def assert_same(results, expected):
    np.testing.assert_allclose(scores(results), scores(expected), atol=1e-4)


def just_written(path):
    Image.open(path).save(buffer := io.BytesIO(), "PNG")
    return buffer


FORMS = [
    pixels,
    Image.open,
    just_written,
    lambda path: Path(path).read_bytes(),
    lambda path: bytearray(Path(path).read_bytes()),
    lambda path: np.array(Image.open(path).convert("RGBA")),
    lambda path: pixels(path) / 255,
    lambda path: (pixels(path) / 255).astype(np.float32),
    lambda path: pixels(path).astype(np.uint16) * 257,
    lambda path: np.asfortranarray(pixels(path)),
    lambda path: pixels(path)[None],
    lambda path: torch.from_numpy(pixels(path)),
]


def test_every_form_of_a_photo_gets_the_answer_of_its_file(classify, paths):
    expected = classify(paths[0])
    for form in FORMS:
        assert_same(results := classify(form(paths[0])), expected)
        assert results[0].path is None
    with open(paths[0], "rb") as file, tempfile.NamedTemporaryFile() as temporary:
        temporary.write(Path(paths[0]).read_bytes())
        assert_same(classify(file) + classify(temporary), expected * 2)


def test_grey_arrays(classify, paths):
    grey = Image.open(paths[0]).convert("L")
    assert_same(classify([np.array(grey), np.array(grey)[..., None], np.array(grey) / 255]), classify(grey) * 3)


@pytest.mark.parametrize("container", [list, tuple, iter])
def test_mixed_photos_keep_their_order(classify, paths, container):
    city, beach, forest = paths
    batch = np.stack([pixels(forest), pixels(city)])
    results = classify(container([pixels(city), beach, b"junk", batch, "absent.jpg", just_written(beach)]))
    assert [each.path for each in results] == [None, beach, None, None, None, "absent.jpg", None]
    assert [each.label is None for each in results] == [False, False, True, False, False, True, False]
    assert_same([each for each in results if each.label], classify([city, beach, forest, city, beach]))


def test_a_folder_stands_for_its_photos_in_its_place(trained, sample, paths):
    results = trained.classify(iter([pixels(paths[0]), sample / "beach", pixels(paths[2])]))
    assert [each.label for each in results] == ["city", *["beach"] * 15, "forest"]


def test_an_array_of_paths_is_a_list(classify, paths):
    assert [each.path for each in classify(np.array(paths))] == paths


def test_a_generator_may_reuse_its_buffer_and_close_its_files(classify, paths):
    def photos():
        buffer = pixels(paths[0])
        for path in paths:
            buffer[:] = pixels(path)
            yield buffer
            with Image.open(path) as image:
                yield image
            with open(path, "rb") as file:
                yield file

    assert_same(classify(photos()), classify([path for path in paths for _ in range(3)]))
    first, *others = map(Image.open, paths)
    first.save("pages.tif", save_all=True, append_images=others)
    assert_same(classify(ImageSequence.Iterator(Image.open("pages.tif"))), classify(paths))


def test_a_damaged_image_in_a_generator_spoils_no_other(classify, paths):
    cut = Image.open(io.BytesIO(just_written(paths[0]).getvalue()[:2000]))
    bad, good = classify(iter([cut, pixels(paths[1])]))
    assert "truncated" in bad.error and good.label == "beach"


def test_a_generator_is_drawn_on_only_as_far_as_memory_allows(trained, paths, monkeypatch):
    frame = pixels(paths[0])
    monkeypatch.setattr(extractor, "WINDOW_BYTES", 3 * frame.nbytes)
    frames = iter([frame] * 50)
    results = trained.classify_each(frames)
    assert next(results).label == "city"
    assert len(list(frames)) == 47
    results.close()


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (lambda array: array.transpose(2, 0, 1), "moveaxis"),
        (lambda array: array.transpose(2, 0, 1)[None], "moveaxis"),
        (lambda array: np.stack([array[..., 0]] * 5), r"list\(array\)"),
        (lambda array: array.astype(float), "array / 255"),
        (lambda array: (array / 255 - 0.45) / 0.22, "normalised"),
        (lambda array: array * np.nan, "from 0 to 1"),
        (lambda array: array.astype(int), "uint8"),
        (lambda array: array > 99, "uint8"),
        (lambda array: array.ravel(), "tobytes"),
        (lambda array: array.tolist(), "holds list"),
        (lambda array: np.array(["a.jpg", None]), "holds None"),
        (lambda array: io.StringIO("text"), '"rb"'),
    ],
)
def test_what_is_in_doubt_is_refused_with_the_remedy(trained, paths, spoil, remedy):
    for photos in (spoil(pixels(paths[0])), iter([spoil(pixels(paths[0]))])):
        with pytest.raises(WrongType, match=remedy):
            trained.classify(photos)


def test_eight_bit_values_in_sixteen_bits_are_not_taken_for_a_black_photo(classify, paths):
    assert "no known range" in classify(pixels(paths[0]).astype(np.uint16))[0].error


def test_a_model_of_deep_photos_sees_an_array_as_it_sees_the_tiff(project, sample):
    for path in sorted(sample.glob("*/*"))[::2]:
        bands = np.dstack([pixels(path), pixels(path)[..., :2]]).astype(np.float32) * 12
        (file := Path("deep", path.parent.name, f"{path.stem}.tif")).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(file, bands, photometric="minisblack", planarconfig="contig")
    project.train("deep", method="color", bands=(5, 3, 1))
    assert_same(project.classify(bands), project.classify(file))
    with pytest.raises(WrongType, match="moveaxis"):
        project.classify(bands.transpose(2, 0, 1))


@pytest.mark.parametrize("form", [pixels, Image.open, just_written])
def test_the_other_methods_that_take_a_photo(trained, paths, form):
    path = paths[0]
    explained = trained.explain(form(path), out="why.png")
    assert explained.path is None and Image.open("why.png").width > 500
    np.testing.assert_allclose(explained.heat, trained.explain(path).heat, atol=1e-3)
    assert trained.similar(form(path), run=1)[0].path == path
    assert trained.view("tiny", form(path)).data == trained.view("tiny", path).data
    assert trained.view("tiny", [form(path), path]).photos == ["photo 1", path]
    assert trained.verify(form(path), only=["color"]).passed


def test_a_batch_is_not_one_photo(trained, paths):
    with pytest.raises(UsageError, match="one photo, not 2"):
        trained.explain(np.stack([pixels(paths[0])] * 2))


def test_a_pillow_image_whose_file_was_closed_is_not_called_damaged(project, sample):
    project.train(sample, method="tiny")
    with Image.open(min(sample.glob("*/*"))) as unread, Image.open(min(sample.glob("*/*"))) as read:
        read.load()
    assert project.classify(read)[0].label == "beach"
    with pytest.raises(WrongType, match="closed before it was read"):
        project.classify(unread)

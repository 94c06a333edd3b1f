import io
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rich.console import Console

from scenecli.documents.curves import LinePlot, Spread, repeat_curve
from scenecli.documents.figures import plot_figure, rendered
from scenecli.views.photo import PhotoView
from scenecli.views.plot import PlotView

HOSTILE = '<script>alert("$\\x$")&[b]\x1b'


def lines_of(renderable, width, **options):
    console = Console(width=width, file=io.StringIO(), **options)
    console.print(renderable, crop=False)
    return console.file.getvalue().splitlines()


def test_a_photo_is_two_pixels_a_character():
    image = Image.fromarray(np.array([[[255, 0, 0]], [[0, 0, 255]]], np.uint8))
    (line,) = lines_of(PhotoView(image, 1), 80, color_system="truecolor", force_terminal=True, no_color=False)
    assert "38;2;255;0;0;48;2;0;0;255m▀" in line


@pytest.mark.parametrize(("size", "shown"), [((400, 200), (40, 10)), ((200, 400), (12, 12)), ((1, 5000), (1, 12))])
def test_a_photo_fits_and_keeps_its_shape_without_colour(size, shown):
    lines = lines_of(PhotoView(Image.new("L", size, 255), 60, 12), 40)
    assert lines == ["@" * shown[0]] * shown[1]


def test_a_plot_puts_points_at_their_labels():
    lines = lines_of(PlotView(LinePlot({"": [(0.1, 0.2), (1, 0.6), (10, 0.4)]})), 60)
    rows = {line.split("┤")[0].strip(): line.index("●") for line in lines if "●" in line}
    ticks = [found.start() for found in re.finditer("┬", lines[-2])]
    assert [rows["20%"], rows["60%"], rows["40%"]] == ticks and abs(ticks[0] + ticks[2] - 2 * ticks[1]) <= 1


@given(
    st.lists(st.tuples(st.integers(-5, 10**6) | st.text(), st.none() | st.floats(0, 1) | st.just(np.nan)), max_size=30),
    st.integers(20, 150),
    st.integers(1, 20),
    st.booleans(),
)
def test_a_plot_fits_its_width(points, width, height, percent):
    lines = lines_of(PlotView(LinePlot({"a": points, "b": points[::2]}, "x", "y", height, percent)), width)
    assert max(map(len, lines)) <= width and len(lines) <= max(height, 3) + 5


def test_names_in_a_figure_are_not_mathematics():
    plot = LinePlot({HOSTILE: [(HOSTILE, 0.5)], "_hidden": [("海", 0.6)]}, HOSTILE)
    drawing = rendered(lambda: plot_figure(plot, HOSTILE), "svg").decode()
    assert "$\\x$" in drawing and "_hidden" in drawing and "<script>" not in drawing


@pytest.fixture
def square():
    """Red on the left and blue on the right, with a white square."""
    pixels = np.zeros((60, 100, 3), np.uint8)
    pixels[:, :50, 0] = pixels[:, 50:, 2] = pixels[20:40, 60:80] = 255
    Image.fromarray(pixels).save("square.png")
    return "square.png"


@pytest.mark.parametrize("kind", ["filters", "corners", "blocks", "tiny"])
def test_views_that_need_no_store(scene, square, kind):
    assert "square.png" in scene("view", kind, square).out
    scene("view", kind, square, "--out", "view.png", *(["--set", "scales=[1]"] if kind == "filters" else []))
    assert Image.open("view.png").format == "PNG" and not Path(".scenes").exists()


def test_views_show_what_is_in_the_photo(project, square):
    corners = np.array(project.view("corners", square, settings={"alpha": 4}).data["points"])
    assert np.abs(corners - [(60, 20), (79, 20), (60, 39), (79, 39)]).max() <= 1
    assert [len(row) for row in project.view("filters", square).panels] == [4] * 5
    colours = project.view("blocks", square).panels[0][1].image
    assert (colours.getpixel((5, 5)), colours.getpixel((98, 5))) == ((224, 32, 32), (32, 32, 224))
    pixels = project.view("tiny", square, settings={"size": 10}).data["pixels"]
    assert (pixels[0][0], pixels[0][9]) == (76, 29)


def test_filters_with_no_photo_are_the_kernels(scene, project):
    picture = project.view("filters", settings={"scales": [1, 2]})
    assert [[panel.image.size for panel in row] for row in picture.panels] == [[(9, 9)] * 4, [(17, 17)] * 4]
    gaussian, laplacian, across, down = (np.asarray(panel.image) for panel in picture.panels[0])
    assert (gaussian[4, 4], laplacian[4, 4], across[4, 3], across[4, 5], down[5, 4]) == (255, 0, 0, 255, 255)
    assert "The filter bank" in scene("view", "filters").out


@pytest.mark.parametrize(("kind", "rows"), [("corners", [3]), ("tiny", [4, 2])])
def test_several_photos_make_one_picture(scene, project, square, kind, rows):
    Image.open(square).rotate(90, expand=True).save("tall.png")
    Image.open(square).crop((40, 15, 100, 45)).save("wide.png")
    photos = [square, "tall.png", "wide.png"]
    picture = project.view(kind, photos)
    assert [len(row) for row in picture.panels] == rows and (picture.photo, picture.photos) == (None, photos)
    assert picture.data["photos"] == [project.view(kind, photo).data for photo in photos]
    shown = scene("view", kind, *photos).out
    assert all(photo in shown for photo in photos)
    scene("view", kind, *photos, "--out", "view.png")
    assert Image.open("view.png").format == "PNG"


def test_a_repeat_is_plotted_with_its_mean_and_band(added):
    repeat = added.repeat(4, train=3, method="tiny")
    accuracies = [draw.accuracy for draw in repeat.draws]
    mean, deviation = np.mean(accuracies), np.std(accuracies, ddof=1)
    axes = plot_figure(repeat_curve(repeat)).axes[0]
    assert deviation > 0 and axes.lines[0].get_xydata() == pytest.approx(np.array([[0, mean], [3, mean]]))
    edges = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (edges.min(), edges.max()) == pytest.approx((mean - deviation, mean + deviation))


def test_the_terminal_draws_the_mean_solid_between_dotted_edges():
    plot = LinePlot(
        {"": [(0, 0.1), (9, 0.9)]}, joined=False, band=[Spread(0, 0.4, 0.2), Spread(9, 0.4, 0.2)], height=11
    )
    rows = [line.split("┤") for line in lines_of(PlotView(plot), 60) if "┤" in line]
    dots = {level.strip(): len(re.findall("[\u2801-\u28ff]", row)) for level, row in rows}
    assert dots["40%"] > 50 > dots["20%"] == dots["60%"] > 20 and dots["80%"] == 0


@pytest.mark.parametrize("method", ["spm", "sift"])
def test_words_and_histogram_come_from_the_latest_vocabulary(added, scene, square, method):
    assert "needs the vocabulary" in scene("view", "words", square, status=1).err
    added.train(method=method, classifier="knn", settings={"words": 6, "max_side": 64, "levels": 1}, per_class=2)
    added.train(method="tiny")
    words, histogram = (scene("view", kind, square, "--json").json for kind in ("words", "histogram"))
    counts = np.bincount(np.ravel(words["data"]["word_map"]), minlength=6)
    assert words["run"] == 1 and histogram["data"]["words"] == pytest.approx(counts / counts.sum())
    assert (len(histogram["data"]["pyramid"]), sum(histogram["data"]["pyramid"])) == (30, pytest.approx(1))
    assert "level 1" in scene("view", "histogram", square).out
    scene("view", "histogram" if method == "spm" else "words", square, "--out", "view.png")
    assert "another vocabulary" in scene("view", "words", square, "--set", "words=7", status=2).err
    assert "needs a run of spm or sift" in scene("view", "words", square, "--run", 2, status=2).err


def test_the_confusion_matrix(two, scene):
    assert (
        scene("view", "confusion", "good", "--out", "m.png", "--json").json["data"]["confusion"]
        == two.evaluate(1).confusion
    )
    assert "Run 2 on sample" in scene("view", "confusion").out


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["filter", "square.png"], 2, "Did you mean 'filters'"),
        (["tiny", *["square.png"] * 13], 2, "up to 12 photos"),
        (["tiny", "square.png", "absent.jpg"], 1, "Cannot show absent.jpg"),
        (["confusion", "1", "2"], 2, "takes no photo"),
        (["tiny"], 2, "Name a photo"),
        (["tiny", "absent.jpg"], 1, "Cannot show absent.jpg"),
        (["tiny", "square.png", "--out", "square.png"], 2, "left alone"),
        (["tiny", "square.png", "--set", "sise=3"], 2, "Did you mean 'size'"),
    ],
)
def test_a_bad_view(scene, square, arguments, status, said):
    assert said in scene("view", *arguments, status=status).err


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(Path(path).read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words.append(data)

    def images(self, kind):
        return [own for tag, own in self.tags if tag == "img" and own["src"].startswith(f"data:image/{kind}")]


def test_the_report_is_whole_and_its_names_stay_text(project, photos, scene):
    (photos / "beach").rename(photos / HOSTILE)
    (photos / "city" / "city-001.jpg").rename(photos / "city" / '"><i>\udcff.jpg')
    project.train(photos, method="tiny", settings={"size": 2}, name="<u>")
    project.sweep({"size": [3, 16]}, method="tiny", name="<q>")
    project.repeat(2, train=[3, 6], method="tiny", name="curve")
    outcome = scene("report", "<u>", "<q>", "curve", "--out", "page.html", "--examples", 12, "--json")
    page = Page("page.html")
    assert outcome.json["runs"] == [1, 3] and "evaluated now" in outcome.err
    assert {"script", "u", "q", "i", "link", "iframe"}.isdisjoint(tag for tag, _ in page.tags)
    assert all(own[key].startswith(("data:", "#")) for _, own in page.tags for key in ("src", "href") if key in own)
    assert HOSTILE.replace("\x1b", r"\x1b") in page.text
    assert all(words in page.text for words in ("Sweep <q> on photos", "Repeat curve", "McNemar", "Confusion"))
    mistakes = project.mistakes(1) + project.mistakes(3)
    # Every training and test photo of both runs, and each mistake a second time.
    assert len(page.images("jpeg")) == 2 * 45 + len(mistakes) and len(page.images("svg")) >= 2
    for each in mistakes:
        assert f"true: {each.true}".replace("\x1b", r"\x1b") in page.text
        assert f"predicted: {each.predicted}".replace("\x1b", r"\x1b") in page.text


def test_a_report_outlives_its_photos(project, photos):
    project.train(photos, method="tiny")
    project.evaluate()
    project.report(out="before.html", examples=1)
    shutil.rmtree(photos)
    project.report(out="after.html", examples=1)
    assert len(Page("after.html").images("jpeg")) == len(Page("before.html").images("jpeg")) >= 6


def test_a_report_of_an_unknown_run_writes_nothing(two, scene):
    assert "no run 9" in scene("report", 1, 9, status=2).err
    assert not Path("report.html").exists()

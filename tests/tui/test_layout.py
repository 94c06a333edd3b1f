from itertools import pairwise

import pytest
import textual.constants
from PIL import Image
from rich.color import ColorSystem
from rich.console import Console
from rich.style import Style

from scenecli.tui import survival
from scenecli.tui.widgets.heat_map import HeatMap
from scenecli.tui.widgets.photo_grid import Album
from scenecli.views.confusion import shade
from scenecli.views.photo import PhotoView
from scenecli.views.text import bar


@pytest.mark.parametrize("dark", [True, False])
def test_a_larger_count_stands_out_more_whether_right_or_wrong(dark):
    def brightness(count, right):
        red, green, blue = Style.parse(shade(count, 200, right, dark)).bgcolor.triplet
        return (0.3 * red + 0.59 * green + 0.11 * blue) * (1 if dark else -1)

    for fewer, more in pairwise([1, 10, 50, 200]):
        assert max(brightness(fewer, True), brightness(fewer, False)) < min(
            brightness(more, True), brightness(more, False)
        )


@pytest.mark.parametrize("dark", [True, False])
@pytest.mark.parametrize("right", [True, False])
def test_in_256_colours_a_cell_keeps_its_hue_and_its_order(dark, right):
    styles = [Style.parse(shade(count, 200, right, dark, "256")) for count in (1, 20, 60, 200)]
    shown = [style.bgcolor.downgrade(ColorSystem.EIGHT_BIT).get_truecolor() for style in styles]
    assert all(green > red if right else red > green + 30 for red, green, _ in shown)
    brightness = [0.3 * red + 0.59 * green + 0.11 * blue for red, green, blue in shown]
    assert brightness == sorted(set(brightness), reverse=not dark)


async def test_in_256_colours_the_grey_bars_stay_grey(dash, trained, monkeypatch):
    monkeypatch.setattr(textual.constants, "COLOR_SYSTEM", "256")
    async with dash() as user:
        bar_colour = next(iter(user.app.screen._compositor.render_strips()[-1])).style.bgcolor
    assert len(set(bar_colour.downgrade(ColorSystem.EIGHT_BIT).get_truecolor())) == 1


def test_a_bar_is_a_thin_line_and_shows_any_share_above_nothing():
    assert [bar(share, 4).plain for share in (0, 0.001, 0.625, 1)] == ["    ", "╸   ", "━━╸ ", "━━━━"]


async def test_each_column_of_the_heat_map_is_named_where_it_begins(dash, trained):
    names = [f"room {number:02}" for number in range(40)]
    counts = [[100 + column for column in range(40)] for _ in names]
    async with dash() as user:
        await user.press("3", sees="2 runs")
        await user.press("enter", sees="predicted")
        user.app.screen.query_one(HeatMap).fill(names, counts)
        for key, columns in (("g", range(8)), ("G", range(30, 39))):
            await user.press(key, sees=f"▏{names[columns[0]]}")
            for column in columns:
                (heading,) = (line.index(f"▏{names[column]}") for line in user.lines if f"▏{names[column]}" in line)
                assert user.lines[-5][heading : heading + 3] == str(100 + column)


async def test_few_photos_fill_the_grid_and_many_have_a_preview_beside_it(dash, trained):
    async with dash((160, 45)) as user:
        await user.press("4", sees=["1 of 45", "▀"])
        grid = user.app.screen.grid
        await user.press("G")
        await user.until(lambda: grid.preview.shown and grid.preview.shown.path == trained.images()[-1].path)
        assert grid.preview.region.x >= grid.region.right
        assert grid.preview.size.width > 1.5 * grid.cell.width
        assert grid.scroll_offset.y % grid.cell.height == 0

        small, tiles = grid.cell.width, [grid.album.at(place) for place in range(3)]
        grid.fill(Album.of(tiles))
        await user.until(lambda: not grid.preview.display and grid.cell.width > 2 * small and len(grid.tiles) == 3)
        assert grid.max_scroll_y == 0


async def test_a_caption_too_long_for_its_photo_goes_on_to_a_second_line(dash, trained):
    async with dash() as user:
        await user.press("4", sees=["1 of 45", "▀"])
        grid = user.app.screen.grid
        tiles = [grid.album.at(place)._replace(caption="laundromat → living room") for place in range(9)]
        grid.fill(Album.of(tiles))
        await user.until(lambda: user.text.count("→ living room") == user.text.count("laundromat") == 4)


async def test_a_message_hides_only_the_keys_and_goes_at_the_next_key_once_seen(dash, trained, monkeypatch):
    monkeypatch.setattr(survival, "SEEN_SECONDS", 0)
    async with dash(toasts=True) as user:
        await user.sees("Leaderboard of")
        await user.press("x", sees="No job is running.")
        assert "No job is running." in user.lines[-1]
        await user.press("down", sees="? help")


def test_in_256_colours_a_dim_photo_keeps_its_shades():
    dim = Image.merge("RGB", [Image.linear_gradient("L").point(lambda v, k=k: k + v // 4) for k in (10, 30, 40)])
    console = Console(color_system="256", force_terminal=True, no_color=False)
    shades = {
        part.style.color.downgrade(ColorSystem.EIGHT_BIT).number
        for part in console.render(PhotoView(dim, 40))
        if part.style
    }
    assert len(shades) >= 6


@pytest.mark.parametrize("keys", ["", "T"])
async def test_a_warning_has_the_themes_own_yellow(dash, trained, keys):
    async with dash() as user:
        await user.press(*keys, "4", sees="1 of 45")
        await user.press("L", sees="is a test photo")
        strips = user.app.screen._compositor.render_strips()
        (warning,) = (part for strip in strips for part in strip if "is a test photo" in part.text)
        assert warning.style.color.triplet.hex == user.app.current_theme.warning

import os
import shutil
from pathlib import Path

from PIL import Image

from scenecli.tui.widgets import photo_grid


def colours(user):
    """Of the pixels on the screen."""
    segments = (segment for strip in user.app.screen._compositor.render_strips() for segment in strip)
    return {tuple(segment.style.color.triplet) for segment in segments if "▀" in segment.text}


async def test_browse_by_class_split_and_mistake_a_page_at_a_time(dash, trained, monkeypatch):
    monkeypatch.setattr(photo_grid, "PAGE", 4)
    last = trained.images()[-1]
    shutil.move("photos", "unmounted")
    async with dash() as user:
        await user.press("4", sees=["1 of 45", "▀"])
        await user.press("G", sees=["45 of 45", os.path.basename(last.path)])
        await user.press("]", sees=["class: beach", "1 of 14"])
        await user.press("s", "s", sees=["split: test", "1 of 3", "beach-011.jpg"])
        await user.press("enter", sees="photos/test/beach/beach-011.jpg")
        await user.press("right", sees=["photos/test/beach/beach-012.jpg", "▀"])
        await user.press("o")
        await user.hears("no longer there")
        await user.press("escape", sees="2 of 3")
        await user.answer("c", "Type to narrow", "all")
        await user.press("m", sees=["Mistakes of run 2", f"1 of {len(trained.mistakes(2))}", "→"])


async def test_the_original_opens_in_the_desktops_viewer_or_else_its_path_is_copied(dash, trained, monkeypatch):
    Path("bin").mkdir()
    for name in ("xdg-open", "open"):
        Path("bin", name).write_text('#!/bin/sh\nprintf %s "$1" > opened\n')
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", os.path.abspath("bin"))
    monkeypatch.setenv("DISPLAY", ":0")
    first = trained.images()[0].path
    async with dash() as user:
        await user.press("4", sees="▀")
        await user.press("o")
        await user.until(lambda: Path("opened").exists() and Path("opened").read_text() == first)
        monkeypatch.setenv("PATH", os.path.abspath("nowhere"))
        await user.press("o")
        await user.until(lambda: user.app.clipboard == first)


async def test_classify_a_folder_with_a_chosen_run(dash, trained, sample):
    Path("new").mkdir()
    shutil.copy(sample / "forest" / "forest-012.jpg", "new/a.jpg")
    Image.new("RGB", (64, 48), (200, 10, 30)).save("new/b.png")
    Path("new/c.jpg").write_text("<html>")
    first, _, broken = trained.classify("new", run=1)
    async with dash((120, 30)) as user:
        await user.press("5", sees="run 2: tiny")
        await user.answer("r", "Type to narrow", "color")
        await user.answer("f", "Type or paste", os.path.abspath("new"))
        await user.sees("3 photos", "▀", *(f"{guess.confidence:.1%}" for guess in first.top))
        assert any("a.jpg" in line and "forest" in line for line in user.lines)
        await user.press("down")
        await user.until(lambda: colours(user) == {(200, 10, 30)})
        await user.press("s", sees=broken.error[:30])
        assert user.has_in_order("c.jpg", "a.jpg")


async def test_with_no_run_classify_uses_the_built_in_scenes(dash, project, sample):
    project.add(sample)
    (expected,) = project.classify(photo := sample / "forest" / "forest-012.jpg")
    async with dash((120, 30)) as user:
        await user.press("5", sees="built-in scenes")
        await user.answer("f", "Type or paste", str(photo))
        await user.sees("1 photo", *(guess.label for guess in expected.top))

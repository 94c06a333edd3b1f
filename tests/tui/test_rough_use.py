import os
import shutil
from pathlib import Path

import pytest

from scenecli import command_line


async def test_every_screen_survives_resizing(dash, trained):
    async with dash((40, 10)) as user:
        for keys, text in [("1", "color"), ("2", "Method"), ("3", "tiny"), (["enter"], "→"), ("4", "▀"), ("?", "Help")]:
            await user.press(*keys, sees=text)
            for size in [(160, 50), (3, 2), (40, 10)]:
                await user.pilot.resize_terminal(*size)
            await user.sees(text)


async def test_names_stay_text(dash, project, sample):
    names = {"beach": "[red]a\x1b[2J", "city": os.fsdecode(b"caf\xe9"), "forest": ":smile:[@click=quit]"}
    shown = ["[red]a\\x1b[2J", "caf\\xe9", ":smile:[@click=quit]"]
    source = Path("[b]\x1b]0;x")
    try:
        for kind, name in names.items():
            (source / name).mkdir(parents=True)
            for path in (sample / kind).iterdir():
                shutil.copy(path, source / name / f"img[red]{name}{path.name}")
    except OSError:
        pytest.skip("This file system takes only valid UTF-8")
    project.evaluate(project.train(source, method="color", name="a[/b]").run)

    async with dash((160, 50), toasts=True) as user:

        async def step(*keys, sees):
            await user.press(*keys, sees=sees)
            assert not any(letter == "\x1b" or "\ud800" <= letter <= "\udfff" for letter in user.text)

        await step(sees=[*shown, "a[/b]", "Leaderboard of [b]\\x1b]0;x"])
        await step("enter", sees=[*shown, "Confusion"])
        await step("g", "right", "down", "enter", sees=["img[red]", "▀"])
        await step("d", sees="Type to narrow")
        await step("escape", "2", sees="--dataset '[b]\\x1b]0;x'")
        await step("a", sees="[b]\\x1b]0;x/")
        await step("down", "tab", sees=[f"{name}/" for name in shown])
        await step("escape", "4", sees=[*shown, "▀"])
        await step("c", sees="Type to narrow")
        await step("escape", "3", sees="1 run")
        await step("r", sees="Name of run 1")
        await step("escape", "D", sees="Delete run 1: color with svm on [b]\\x1b]0;x")
        await step("y", sees="Deleted run 1: color with svm on [b]\\x1b]0;x")


async def test_suggested_commands_name_a_store_that_is_not_the_folder_s(dash, trained, tmp_path):
    trained.close()
    store = shutil.copy(trained.store_path, tmp_path / "other store.db")
    program = command_line.join(["scene", "--store", str(store)])
    async with dash((200, 45), store=store) as user:
        await user.press("4", "u")
        await user.hears(f"`{program} label --undo")
        await user.press("2", "y", sees=f"{program} train")
        assert user.app.clipboard.startswith(f"{program} train")
        await user.press("3", sees="2 runs")
        await user.press("enter", sees="predicted")
        await user.press("y")
        assert user.app.clipboard.startswith(f"{program} train")

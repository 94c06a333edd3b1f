import asyncio
import shutil
import time
from contextlib import asynccontextmanager

import pytest
from textual import events

from scenecli import Project
from scenecli.tui import project_app
from scenecli.tui.app import Dashboard
from scenecli.views.faults import EXPECTED

# Only a failing test waits this long.
PATIENCE_SECONDS = 90
NAMES = {
    "#": "number_sign",
    "?": "question_mark",
    "/": "slash",
    ":": "colon",
    "]": "right_square_bracket",
    "=": "equals_sign",
    "*": "asterisk",
}


@pytest.fixture(scope="session")
def trained_folder(sample, tmp_path_factory):
    """Run 1 (color) and run 2 (tiny) of `photos`, both evaluated. One beach is filed as a city, in the test split."""
    folder = tmp_path_factory.mktemp("trained")
    for path in sample.glob("*/*.jpg"):
        split = "test" if int(path.stem[-3:]) >= 11 else "train"
        label = "city" if path.name == "beach-014.jpg" else path.parent.name
        (folder / "photos" / split / label).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / "photos" / split / label)
    with Project(folder) as project:
        for method in ("color", "tiny"):
            project.evaluate(project.train(folder / "photos", method=method).run)
    return folder


@pytest.fixture
def trained(trained_folder, project, tmp_path):
    shutil.copytree(trained_folder, tmp_path, dirs_exist_ok=True)
    return project


class User:
    """Presses keys, and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def messages(self):
        return [each.message for each in self.app._notifications]

    async def until(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            assert time.monotonic() < deadline, f"{self.text}\n{self.messages}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def hears(self, words):
        await self.until(lambda: any(words in message for message in self.messages))

    async def press(self, *keys, sees=()):
        """All in one burst, as a terminal may send them."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            self.app.post_message(events.Key(NAMES.get(key, key), character))
        await self.pilot.pause(0)
        await asyncio.wait_for(self.app.typed.join(), PATIENCE_SECONDS)
        await self.sees(*([sees] if isinstance(sees, str) else sees))

    async def answer(self, key, asked, text):
        """Open a dialog with `key`, paste `text` over what it holds, and press Enter."""
        await self.press(key, sees=asked)
        self.app.post_message(events.Paste(text))
        await self.press("enter")

    async def click_on(self, text, times=1):
        await self.sees(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)

    def has_in_order(self, *texts):
        places = [self.text.find(text) for text in texts]
        return -1 not in places and places == sorted(places)


@pytest.fixture
def dash(tmp_path, monkeypatch):
    """Open the dashboard on the test's folder. Any error that is not a user's mistake fails the test."""
    monkeypatch.setattr(project_app, "POLL_SECONDS", 0.05)
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.delenv("NO_COLOR", raising=False)
    faults, report = [], Dashboard.report

    def noting(app, error):
        faults.extend([] if isinstance(error, EXPECTED) else [error])
        report(app, error)

    monkeypatch.setattr(Dashboard, "report", noting)

    @asynccontextmanager
    async def opened(size=(80, 24), toasts=False, store=None):
        with Project(tmp_path, store=store) as project:
            app = Dashboard(project)
            try:
                async with app.run_test(size=size, notifications=toasts) as pilot:
                    await User(pilot).sees("? help")
                    yield User(pilot)
            finally:
                for launch in app.launches:
                    launch.cancel()
                if faults:
                    raise faults[0]

    opened.faults = faults
    return opened

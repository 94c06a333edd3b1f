import pytest
from textual.widgets import Static

from scenecli.tui.app import Dashboard
from scenecli.tui.screens.overview import Overview
from scenecli.tui.screens.page import Subpage


class Faulty(Static):
    """Fails in one place, and counts the keys that reach it."""

    can_focus = True

    def __init__(self, place):
        super().__init__("whole")
        self.place, self.keys = place, []

    def fail(self, place):
        if place == self.place:
            raise ZeroDivisionError(place)

    def compose(self):
        self.fail("compose")
        return []

    def on_mount(self):
        self.set_timer(0.01, lambda: self.fail("timer"))
        self.call_later(self.fail, "message")
        self.call_after_refresh(self.fail, "refresh")
        self.run_worker(lambda: self.fail("worker"), thread=True)
        self.fail("mount")

    def on_key(self, event):
        self.keys.append(event.key)
        if event.key == "z":
            self.fail("key")

    def render(self):
        self.fail("render")
        return super().render()


class Holder(Subpage):
    def __init__(self, widget):
        super().__init__()
        self.widget = widget

    def body(self):
        yield Static("beside it")
        yield self.widget


@pytest.mark.parametrize("place", ["key", "message", "timer", "worker", "refresh", "mount", "compose", "render"])
async def test_an_error_is_one_message_and_even_its_widget_goes_on(dash, place):
    async with dash(toasts=True) as user:
        faulty = Faulty(place)
        await user.app.push_screen(Holder(faulty))
        await user.press("z", "z", sees=["beside it", f"ZeroDivisionError: {place}"])
        await user.press("escape", sees="no photos here yet")
        assert faulty.keys == ["z", "z", "escape"] and len(user.messages) == 1
        assert {type(fault) for fault in dash.faults} == {ZeroDivisionError}
        dash.faults.clear()


async def test_the_other_screens_work_when_the_first_cannot_be_built(dash, project, monkeypatch):
    monkeypatch.setattr(Overview, "body", lambda _: 1 / 0)
    async with Dashboard(project).run_test() as pilot:
        await pilot.press("3")
        await pilot.app.typed.join()
        assert pilot.app.current_mode == "runs"
    assert isinstance(dash.faults[0], ZeroDivisionError)


async def test_such_an_error_still_fails_a_test(dash):
    with pytest.raises(ZeroDivisionError):
        async with dash() as user:
            await user.app.push_screen(Holder(Faulty("mount")))
            await user.hears("ZeroDivisionError")

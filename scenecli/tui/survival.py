"""An error in a handler is a message, and the dashboard goes on.

Textual ends the app on any error. It has no public way to do otherwise, and it also stops the widget whose handler
failed. So each widget's handlers are guarded as it is mounted, by way of private methods that the tests exercise.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.message import Message
from textual.message_pump import MessagePump
from textual.strip import Strip
from textual.widget import Widget
from textual.worker import WorkerFailed

from scenecli.errors import explain
from scenecli.views.faults import EXPECTED
from scenecli.wording import printable

ERROR_SECONDS = 10
# By then a message has been seen, and the next key takes it away.
SEEN_SECONDS = 1.5
# What stands in for each step of drawing, if it fails.
UNDRAWN: dict[str, Callable[..., Any]] = {
    "render_lines": lambda crop: [Strip.blank(crop.width)] * crop.height,
    "get_content_width": lambda *_: 1,
    "get_content_height": lambda *_: 1,
}


class SurvivingApp(App[None]):
    def __init__(self) -> None:
        super().__init__()
        self._guard_messages(self)
        # When each fault was last shown.
        self._shown: dict[str, float] = {}

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        if isinstance(error, EXPECTED):
            self.notify(explain(error), severity="error")
            return
        # A fault in drawing comes again with every frame.
        message, now = f"{type(error).__name__}: {error}", time.monotonic()
        if message not in self._shown or now - self._shown[message] > ERROR_SECONDS:
            self._shown[message] = now
            self.notify(message, title="A fault in scene", severity="error")

    def notify(self, message: str, *, title: str = "", **options: Any) -> None:
        """Messages quote users' names, so they are never markup."""
        options = {"timeout": ERROR_SECONDS if options.get("severity") == "error" else None} | options
        options["markup"] = False
        # Quick keys would otherwise cover a small screen with their answers.
        shown = list(self._notifications)
        remarks = [each for each in shown if each.severity == "information"]
        for older in [*remarks, *(each for each in shown if each.message == printable(message))]:
            self._unnotify(older)
        super().notify(printable(message), title=printable(title), **options)

    def clear_seen_messages(self) -> None:
        for each in list(self._notifications):
            if time.time() - each.raised_at > SEEN_SECONDS:
                self._unnotify(each)

    async def run_action(self, *action: Any, **options: Any) -> bool:
        with self.reporting():
            return await super().run_action(*action, **options)
        return True

    def _handle_exception(self, error: Exception) -> None:
        """Timers, workers, callbacks and `compose` end here. An app that could not start has nowhere to report."""
        if not self.is_running or not self.screen_stack:
            super()._handle_exception(error)
        elif isinstance(error, WorkerFailed) and isinstance(error.error, Exception):
            self.report(error.error)
        else:
            self.report(error)

    def _register_child(self, parent: DOMNode, child: Widget, before: int | None, after: int | None) -> None:
        if "_dispatch_message" not in vars(child):
            self._guard_messages(child)
            for name, fallback in UNDRAWN.items():
                setattr(child, name, self._guarded(getattr(child, name), fallback))
        super()._register_child(parent, child, before, after)

    def _guard_messages(self, node: MessagePump) -> None:
        dispatch = node._dispatch_message

        async def guarded(message: Message) -> None:
            with self.reporting():
                await dispatch(message)

        node._dispatch_message = guarded  # type: ignore[method-assign]

    def _guarded(self, step: Callable[..., Any], fallback: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(*arguments: Any) -> Any:
            with self.reporting():
                return step(*arguments)
            return fallback(*arguments)

        return guarded

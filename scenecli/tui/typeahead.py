"""Keys take effect in the order they were typed, however fast they come.

Textual hands each key to whatever has the focus when it arrives. In a burst, as over SSH, letters meant for a dialog
would reach the screen under it, where they delete, label or quit. So each key waits until the one before it is done.
"""

import asyncio

from textual import events

from scenecli.tui.survival import SurvivingApp

# No stuck widget may hold up the keyboard for good.
PATIENCE_SECONDS = 10


class TypeaheadApp(SurvivingApp):
    def __init__(self) -> None:
        super().__init__()
        self.typed: asyncio.Queue[events.Event] = asyncio.Queue()

    def on_ready(self) -> None:
        self.run_worker(self._deliver())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _deliver(self) -> None:
        while True:
            event = await self.typed.get()
            self.clear_seen_messages()
            with self.reporting():
                await super().on_event(event)
            # The key rises to the app; what its action announces rises too; a screen that this opens takes the focus.
            for _ in range(3):
                await self._drain()
            self.typed.task_done()

    async def _drain(self) -> None:
        """Wait for the messages that are on their way from the focus up to the app."""
        chain = (self.focused or self.screen).ancestors_with_self if self.screen_stack else []
        for node in chain:
            if not node.is_attached:
                continue
            reached = asyncio.get_running_loop().create_future()
            # A widget that is removed meanwhile never answers, but its task ends.
            endings = [reached] if node is self else [reached, node.task]
            if node.call_later(reached.set_result, None):
                await asyncio.wait(endings, timeout=PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)

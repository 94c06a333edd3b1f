"""Review's list: each photo with its suggestion, and what has become of it, here or in another terminal."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message

from scenecli.documents.captions import confidence_text
from scenecli.label_sets import as_cell, names_in
from scenecli.results.datasets import Standing
from scenecli.sources.labels import class_key
from scenecli.tui.cases import Case, Kind
from scenecli.tui.edits import verdict
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.widgets.listing import Column, Listing
from scenecli.tui.widgets.photo import Tile
from scenecli.views.text import plain


class CaseList(Listing[Case]):
    app: ProjectApp
    BINDINGS: ClassVar[list[BindingType]] = [
        *Listing.SIDEWAYS,
        Binding("enter", "screen.accept", "accept"),
        Binding("space", "screen.keep", "keep", tooltip="keep it as it is, and go on"),
        Binding("asterisk", "screen.accept_all", "all", tooltip="accept many at once"),
    ]

    @dataclass
    class Changed(Message):
        """The store has shown that some photos are no longer as they were."""

    def __init__(self) -> None:
        columns: list[Column[Case]] = [
            Column("Photo", lambda case: os.path.basename(case.photo.path), 3),
            Column("Split", self._split_cell),
            Column("Label", self._label),
            Column("Suggested", self._suggestion, 1),
            Column(">Confidence", _sureness, 2),
        ]
        super().__init__(columns, id="cases", title="Review")
        self.kind: Kind | None = None
        # By path, how the photos now stand that need no more deciding.
        self.decided: dict[str, Standing] = {}
        # The edits' version when the list was made, and when `_stored` was read.
        self._since = self._read_at = 0
        self._stored: dict[str, Standing] = {}

    @property
    def undecided(self) -> list[Case]:
        return [case for case in self.rows if case.photo.path not in self.decided]

    def begin(self, cases: Sequence[Case], empty: str) -> None:
        self._since, self._stored, self.empty = self.app.edits.version, {}, empty
        self.fill(cases)
        self.go(0)

    def suggest_only(self, classes: Collection[str]) -> None:
        """A class that has been merged away since the list was made must not come back with Enter."""
        known = set(map(class_key, classes))
        gone = {case for case in self.undecided if not known.issuperset(map(class_key, names_in(case.suggested)))}
        if gone:
            self.fill([replace(case, suggested=None, confidence=None) if case in gone else case for case in self.rows])
            self.post_message(self.Changed())

    def read_again(self) -> None:
        rows, edits, version = self.rows, self.app.edits, self.app.edits.version

        def found(stored: dict[str, Standing]) -> None:
            if rows is self.rows and (stored, version) != (self._stored, self._read_at):
                self._stored, self._read_at = stored, version
                self.post_message(self.Changed())

        if rows:
            paths = [photo.path for case in rows for photo in (case.photo, case.twin) if photo]
            self.app.read(self, partial(edits.standings, paths, rows[0].photo.dataset), found)

    def update(self) -> None:
        """The store has the last word on a photo, unless that has been changed here since it was read."""
        edits = self.app.edits
        self.decided = edits.decided(self._since)
        for case in self.rows:
            path = case.photo.path
            now = self._stored.get(path) if edits.touched.get(path, -1) < self._read_at else None
            if now is not None and (path in self.decided or verdict(now) != verdict(case.photo)):
                self.decided[path] = now
        total = len(self.rows)
        self.border_subtitle = f"{total - len(self.undecided):,} of {total:,} done" if total else ""
        self.fit()

    @property
    def tile(self) -> Tile | None:
        case = self.current
        return Tile(case.photo.path, case.photo.hash, "", "This photo") if case else None

    @property
    def twin_tile(self) -> Tile | None:
        if (case := self.current) is None or case.twin is None:
            return None
        twin = self.decided.get(case.twin.path) or self._stored.get(case.twin.path, case.twin)
        copy = "identical" if case.has_identical_twin else "near copy"
        fate = "removed" if twin.removed else "stays" if self.kind and self.kind.removes else as_cell(twin.label)
        return Tile(twin.path, twin.hash, "", f"{copy} in {_split(twin)}: {fate}")

    def _as_stored(self, case: Case) -> Standing:
        return self._stored.get(case.photo.path, case.photo)

    def _split_cell(self, case: Case) -> Text:
        photo = self._as_stored(case)
        return plain(_split(photo), "bold yellow" if photo.tested else "dim")

    def _label(self, case: Case) -> Text:
        if (now := self.decided.get(case.photo.path)) is None:
            return plain(as_cell(case.photo.label), "" if case.photo.label else "dim")
        return plain(verdict(now), "dim" if verdict(now) == verdict(case.photo) else "red" if now.removed else "green")

    def _suggestion(self, case: Case) -> str:
        return "remove" if self.kind and self.kind.removes else as_cell(case.suggested) or ""

    @property
    def question(self) -> str:
        if (case := self.current) is None:
            return ""
        split = f"{_split(stored)}: " if (stored := self._as_stored(case)).split else ""
        if (now := self.decided.get(case.photo.path)) is not None:
            return split + verdict(now)
        if not (suggestion := self._suggestion(case)):
            return "Which class?" if case.photo.label is None else f"{split}{as_cell(case.photo.label)}?"
        sure = " The model knows no photo like it." if case.unknown else f" {_sureness(case)}".rstrip()
        return split + ("" if case.photo.label is None else f"{as_cell(case.photo.label)} → ") + f"{suggestion}?{sure}"


def _sureness(case: Case) -> str:
    return "unknown" if case.unknown else "" if case.confidence is None else confidence_text(case.confidence)


def _split(photo: Standing) -> str:
    return f"{photo.split}+test" if photo.tested and photo.split not in (None, "test") else photo.split or "pool"

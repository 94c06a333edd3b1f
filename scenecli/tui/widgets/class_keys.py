"""The keys that give Review's labels. Only those that it has room to show are in force."""

import string

from rich.text import Text

from scenecli.tui.widgets.bars import KeyLine, hint
from scenecli.views.text import plain

# Keys that do something else in Review or answer its questions, and those of moving and undoing with Caps Lock on.
TAKEN = "dghjklnoqrtuxyACDEGHJKLMNOPSTUY"
# Figures and marks go to classes only when the letters have run out.
CLASS_KEYS = "".join(key for key in string.ascii_letters + "7890,.;'[]-=" if key not in TAKEN)
GAP = "  "
# It takes at most one line in so many of the screen's.
SHARE_OF_LINES = 6


class ClassKeys(KeyLine):
    def __init__(self) -> None:
        super().__init__(id="legend")
        # Classes by their key: all that have one, and those in sight.
        self.given: dict[str, str] = {}
        self.shown: dict[str, str] = {}
        self._total = 0

    def show(self, given: dict[str, str], classes: int) -> None:
        self.given, self._total = given, classes
        self.fit()

    def fit(self) -> None:
        width, height = self.app.size.width - self.styles.gutter.width, self.app.size.height
        pairs = list(self.given.items())
        while len(lines := self._lines(pairs, width)) > max(1, height // SHARE_OF_LINES) and pairs:
            pairs.pop()
        self.shown = dict(pairs)
        self.update(Text("\n").join(lines))

    def _lines(self, pairs: list[tuple[str, str]], width: int) -> list[Text]:
        hints = [hint(key, plain(name)) for key, name in pairs]
        if (others := self._total - len(pairs)) > 0:
            hints.append(hint("L", plain(f"the other {others:,}", "italic")))
        lines: list[Text] = []
        for each in hints:
            if lines and lines[-1].cell_len + len(GAP) + each.cell_len <= width:
                lines[-1] += Text(GAP) + each
            else:
                lines.append(each)
        return lines

"""What `classify --xmp` did to the sidecars."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Group, RenderableType

from scenecli.results.scoring import Tagged, Unreadable
from scenecli.views.layout import Lines
from scenecli.views.scoring.classify import classifications_view
from scenecli.views.text import path_text, plain, whole
from scenecli.wording import ABSENT, counted

MOST_LEFT_ALONE = 20


def tagged_view(results: Sequence[Tagged | Unreadable], dry_run: bool) -> RenderableType:
    """Counts, and what was left alone. A dry run also lists each sidecar that would change, a row for each keyword."""
    tagged = [result for result in results if isinstance(result, Tagged)]
    parts: list[RenderableType] = []
    if dry_run and (changing := [each for each in tagged if each.action in ("create", "update")]):
        rows = [
            [path_text(each.path), plain(each.action), whole(keyword)]
            for each in changing
            for keyword in each.keywords or [ABSENT]
        ]
        parts += [Lines(["Photo", "Sidecar", "Keywords"], rows), ""]
    if unreadable := [result for result in results if isinstance(result, Unreadable)]:
        parts += [classifications_view(unreadable), ""]
    if left := [each for each in tagged if each.action == "skip"]:
        rows = [[path_text(each.path), plain(each.reason)] for each in left[:MOST_LEFT_ALONE]]
        more = len(left) - len(rows)
        parts += [Lines(["Photo", "Left alone"], rows), f"And {more:,} more; --json lists them.\n" if more else ""]
    without = sum(not each.keywords for each in tagged)
    found = f"{counted(len(tagged) - without, 'photo')} with keywords, and {without:,} unknown or unsure."
    return Group(*parts, plain(found), plain(_summary(tagged, dry_run), "bold"))


def _summary(tagged: Sequence[Tagged], dry_run: bool) -> str:
    actions = Counter(each.action for each in tagged if each.sidecars)
    written = f"{actions['create'] + actions['update']:,} ({actions['create']:,} new)"
    rest = f"Unchanged: {actions['keep']:,}. Left alone: {actions['skip']:,}."
    return f"Sidecars {'to write' if dry_run else 'written'}: {written}. {rest}"

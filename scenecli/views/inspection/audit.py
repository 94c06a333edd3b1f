"""An audit in the terminal, and as rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.command_line import dataset_flag
from scenecli.config.methods import DEFAULT_METHOD
from scenecli.documents.captions import confidence_text
from scenecli.label_sets import as_cell
from scenecli.results.inspection import Audit, Copies
from scenecli.views.hints import hint
from scenecli.views.layout import Lines
from scenecli.views.text import facts, path_text, plain
from scenecli.wording import counted, some

CSV_COLUMNS = ("finding", "set", "path", "label", "split", "suggested", "confidence", "closeness")
# Below this agreement, most suspects are the features' mistakes and not the labels'.
WEAK_AGREEMENT = 0.8


def audit_view(audit: Audit, limit: int) -> RenderableType:
    found = audit.imbalance
    balance = "no labels" if found.ratio is None else f"the largest class is {found.ratio:.1f} times the smallest"
    summary = facts(
        [
            ("Duplicates", _count(audit.duplicates, "set")),
            ("Near duplicates", _count(audit.near_duplicates, "set")),
            ("Leaks across splits", _leaks(audit)),
            ("Conflicting labels", _count(audit.conflicts, "set")),
            (
                "Suspect labels",
                "not sought among several labels" if audit.multi_label else _count(audit.suspect_labels, "photo"),
            ),
            ("Outliers", _count(audit.outliers, "photo")),
            ("Balance", balance),
            ("Rare classes", some([f"{name} ({found.counts[name]:,})" for name in found.rare], limit) or "none"),
        ]
    )
    title = plain(f"Audit of {audit.dataset}: {counted(audit.images, 'photo')}", "bold")
    return Group(*_sections(audit, limit), title, summary, *_advice(audit))


def _count(findings: Sequence[Any], noun: str) -> Text:
    return plain(counted(len(findings), noun), "yellow") if findings else plain("none", "green")


def _leaks(audit: Audit) -> Text:
    if audit.leaks or audit.near_leaks:
        return plain(f"{len(audit.leaks):,} exact, {len(audit.near_leaks):,} near", "yellow")
    return plain("none", "green")


def _sections(audit: Audit, limit: int) -> Iterator[RenderableType]:
    def section(title: str, total: int, lines: Lines) -> list[RenderableType]:
        more = f" (the first {limit:,} of {total:,})" if total > limit else ""
        return [plain(title + more, "bold cyan"), lines, ""] if total else []

    leaks = [*audit.leaks, *audit.near_leaks]
    shown = {tuple(each.paths) for each in (*leaks, *audit.conflicts)}
    others = [paths for paths in (*audit.duplicates, *audit.near_duplicates) if tuple(paths) not in shown]
    exact = set(map(tuple, audit.duplicates))
    rows = [
        [plain("" if place else "exact" if tuple(paths) in exact else "near"), path_text(path)]
        for paths in others[:limit]
        for place, path in enumerate(_few(paths, limit))
    ]
    yield from section("Copies within one split and class", len(others), Lines(["Copy", "Photo"], rows))
    yield from section("Leaks across splits", len(leaks), _copies_lines(leaks, limit))
    yield from section("One photo under two labels", len(audit.conflicts), _copies_lines(audit.conflicts, limit))

    rows = [
        [
            plain(each.label),
            plain(each.suggested, "bold"),
            plain(confidence_text(each.confidence)),
            path_text(each.path),
        ]
        for each in audit.suspect_labels[:limit]
    ]
    yield from section(
        "Suspect labels, ranked by how badly the label fits",
        len(audit.suspect_labels),
        Lines(["Label", "Suggested", ">Confidence", "Photo"], rows),
    )
    rows = [
        [plain(as_cell(each.label)), plain(f"{each.closeness:.2f}"), path_text(each.path)]
        for each in audit.outliers[:limit]
    ]
    yield from section("Outliers", len(audit.outliers), Lines(["Label", ">Closeness", "Photo"], rows))


def _copies_lines(sets: Sequence[Copies], limit: int) -> Lines:
    rows = [
        [
            plain("" if place else "exact" if each.exact else "near"),
            plain(split),
            plain(as_cell(label)),
            path_text(path),
        ]
        for each in sets[:limit]
        for place, (path, split, label) in enumerate(
            zip(_few(each.paths, limit), each.splits, each.labels, strict=False)
        )
    ]
    return Lines(["Copy", "Split", "Label", "Photo"], rows)


def _few(paths: Sequence[str], limit: int) -> Sequence[str]:
    return paths[: max(limit, 2)]


def _advice(audit: Audit) -> Iterator[RenderableType]:
    advice = []
    if audit.agreement is not None and audit.agreement < WEAK_AGREEMENT:
        again = f" Try `scene audit --method {DEFAULT_METHOD}{dataset_flag(audit.dataset)}`."
        better = "" if audit.method in (DEFAULT_METHOD, "best") else again
        advice.append(
            f"These features bear out only {audit.agreement:.0%} of the labels, so doubt the suspects.{better}"
        )
    if audit.leaks or audit.near_leaks:
        advice.append("Scores leave out the relatives of what a run learned from.")
    if audit.suspect_labels or audit.conflicts:
        advice.append(f"Correct labels in `scene dash` or with `scene label PHOTO CLASS{dataset_flag(audit.dataset)}`.")
    yield from (hint(line, "dim") for line in (["", *advice] if advice else []))


def audit_rows(audit: Audit) -> Iterator[dict[str, Any]]:
    """One row for each photo of each finding. The copies of one picture share a number, in `set`."""
    for finding, groups in (("duplicate", audit.duplicates), ("near_duplicate", audit.near_duplicates)):
        for number, paths in enumerate(groups, 1):
            yield from ({"finding": finding, "set": number, "path": path} for path in paths)
    for finding, sets in (("leak", audit.leaks), ("near_leak", audit.near_leaks), ("conflict", audit.conflicts)):
        for number, each in enumerate(sets, 1):
            for path, label, split in zip(each.paths, each.labels, each.splits, strict=True):
                yield {"finding": finding, "set": number, "path": path, "label": as_cell(label), "split": split}
    yield from (vars(each) | {"finding": "suspect_label"} for each in audit.suspect_labels)
    yield from (vars(each) | {"finding": "outlier", "label": as_cell(each.label)} for each in audit.outliers)
    yield from ({"finding": "rare_class", "label": name} for name in audit.imbalance.rare)

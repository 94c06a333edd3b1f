"""A comparison in words and rows, for the report and the terminal alike."""

from scenecli.documents.captions import brief
from scenecli.documents.label_sets import EXACT_MATCH
from scenecli.results.scoring import ComparedRun, Comparison, Gate, PairedTest
from scenecli.wording import ABSENT, counted, duration, score, share, some


def side_by_side(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    """A row for each fact and each setting that differs, with a column for each run."""
    runs = comparison.runs
    rows = [["Name", *(run.name or ABSENT for run in runs)]] if any(run.name for run in runs) else []
    rows += [
        [key.title(), *(getattr(run, key) or ABSENT for run in runs)] for key in ("dataset", "method", "classifier")
    ]
    rows += [
        [key, *(ABSENT if value is None else brief(value) for value in own)] for key, own in comparison.settings.items()
    ]
    if comparison.multi_label:
        rows.append(["Mean average precision", *(share(run.mean_average_precision, comparison.images) for run in runs)])
        rows.append(["Macro F1", *(share(run.macro_f1, comparison.images) for run in runs)])
    validation = "Validation exact match" if comparison.multi_label else "Validation"
    rows.append([validation, *(score(run.validation_accuracy, run.validation_images) for run in runs)])
    rows.append(["Training time", *(duration(run.seconds) for run in runs)])
    rows.append(["Descriptors cached", *map(_from_cache, runs)])
    return ["", *(f"Run {run.run}" for run in runs)], rows


def verdict(test: PairedTest, multi_label: bool = False) -> str:
    measure = _measure(multi_label)
    if not test.difference:
        return f"Run {test.run} and run {test.baseline} are equally accurate{measure} on these photos."
    amount = f"{abs(test.difference) * 100:.1f} points {'better' if test.difference > 0 else 'worse'}"
    chance = "That could be chance" if test.could_be_chance else "That is unlikely to be chance"
    return f"Run {test.run} is {amount} than run {test.baseline}{measure}. {chance}."


def evidence(test: PairedTest) -> str:
    low, high = map(points, test.difference_interval)
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    changes = f"It gains {counted(test.gained, 'photo')} and loses {test.lost:,}"
    return f"{changes}: {p_value}; 95% interval {low} to {high} points."


def missing_classes(comparison: Comparison) -> list[str]:
    lines = [
        f"Run {run.run} does not know {some(run.missing_classes, 10)}."
        for run in comparison.runs
        if run.missing_classes
    ]
    if comparison.uncompared_classes:
        lines.append(
            f"Not compared, for want of photos that no run has seen: {some(comparison.uncompared_classes, 10)}."
        )
    return lines


def gate_verdict(gate: Gate, test: PairedTest, multi_label: bool = False) -> str:
    baseline = f"run {test.baseline}{_measure(multi_label)}"
    margin = f"{gate.points:g} point{'' if gate.points == 1 else 's'}"
    if gate.passed:
        return f"Passed: run {gate.run} is no more than {margin} worse than {baseline}."
    if gate.accepts_nothing:
        return f"Failed: run {gate.run} could not promise its target precision, so it accepts no answer."
    if gate.unmeasured_classes:
        return (
            f"Failed: no photo in common shows how run {gate.run} does on {some(gate.unmeasured_classes, 10)}. "
            "Score both on photos that neither has seen, with --on PHOTOS."
        )
    if 100 * test.difference_interval[1] < -gate.points:
        return f"Failed: run {gate.run} is more than {margin} worse than {baseline}."
    return (
        f"Failed: run {gate.run} may be up to {-100 * test.difference_interval[0]:.2f} points worse than "
        f"{baseline}, where the limit is {margin}. More test photos would narrow that."
    )


def basis(comparison: Comparison) -> str:
    corrected = ", with Holm's correction" if len(comparison.tests) > 1 else ""
    related = (
        f", which count as {comparison.independent:,} unrelated ones"
        if comparison.independent < comparison.images
        else ""
    )
    tested = (
        f"McNemar's exact test on the {counted(comparison.images, 'distinct photo')} in common{related}{corrected}."
    )
    if (first := comparison.runs[0]).images > comparison.images:
        tested += f" Run {first.run} alone was scored on {first.images:,}."
    return f"{tested} {EXACT_MATCH}" if comparison.multi_label else tested


def table_titles(comparison: Comparison) -> tuple[str, str]:
    """Of the column of names in the table by class, and of its last row."""
    return ("F1 of label", "Exact match") if comparison.multi_label else ("Class", "All")


def points(difference: float) -> str:
    return f"{difference * 100:+.1f}".replace("-", "−") if difference else "0.0"


def _measure(multi_label: bool) -> str:
    return " by exact match" if multi_label else ""


def _from_cache(run: ComparedRun) -> str:
    described = (run.cached or 0) + (run.computed or 0)
    return f"{(run.cached or 0) / described:.0%}" if described else ABSENT

"""What was or would be removed, in the terminal."""

from rich.console import Group, RenderableType

from scenecli.command_line import dataset_flag
from scenecli.results.runs import Removal
from scenecli.views.hints import hint
from scenecli.views.text import sentence
from scenecli.wording import counted, short_path

NAMED = 10


def removal_view(removal: Removal) -> RenderableType:
    kinds = {
        "run": list(map(str, removal.runs)),
        "sweep": removal.sweeps,
        "dataset": removal.datasets,
        "photo": list(map(short_path, removal.images)),
    }
    verb = "Removed" if removal.done else "To remove:"
    named = [
        sentence(f"{verb} {counted(len(names), noun)}", *_in_brackets(names)) for noun, names in kinds.items() if names
    ]
    lines = []
    for dataset, count in removal.own_labels.items():
        labels = f"{counted(count, 'label')} that you set in {dataset}"
        export = f"`scene label --export labels.csv{dataset_flag(dataset)}`"
        lines.append(
            f"Gone with it: {labels}."
            if removal.done
            else f"This destroys {labels}. To keep a list, first run {export}."
        )
    if removal.runs_kept:
        lines.append(f"Kept, and still able to classify: {counted(len(removal.runs_kept), 'run')}.")
    if removal.datasets or removal.images:
        lines.append("Only the store's labels and splits go. The files stay where they are.")
    return Group(*named, *map(hint, lines))


def _in_brackets(names: list[str]) -> list[str]:
    parts = [f"{name}," for name in names[:NAMED]]
    parts[0] = f"({parts[0]}"
    parts[-1] = parts[-1].removesuffix(",")
    parts += [f"and {len(names) - NAMED:,} more"] if len(names) > NAMED else []
    return [*parts[:-1], f"{parts[-1]})"]

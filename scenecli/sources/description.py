"""How a source is read, in one line."""

from scenecli.sources.entries import quoted
from scenecli.sources.folder_names import is_for_prediction
from scenecli.sources.reading import NONE, ONE_HOT, OWN_FOLDER, Layout, ListPlan, Reading, column_names
from scenecli.wording import some

# Enough that a column which is no label, and which tends to come last, is seen.
_LABELS_NAMED = 100


def described(reading: Reading) -> str:
    plan = reading.plan
    clauses = []
    if plan and plan.lists:
        clauses.append(f"photos from {some([each.file for each in plan.lists])}")
        clauses += dict.fromkeys(clause for each in plan.lists for clause in _columns(each))
        clauses += [f"classes from {_folders(plan.listed)}"] if plan.listed else []
        clauses += [f"class names from {plan.names_file or 'the folders'}"] if plan.names else []
    elif reading.keywords is not None and plan and plan.multi_label:
        clauses.append("labels from your keywords" + f" under {'/'.join(reading.keywords)}" * bool(reading.keywords))
    elif plan and plan.unlisted:
        clauses.append(f"classes from {_folders(plan.unlisted)}")
    else:
        clauses.append("every photo, with no label")
    if reading.gives_sets:
        clauses.append("any number of labels a photo")
    if reading.exclude:
        clauses.append(f"without {some(reading.exclude)}")
    if reading.bands:
        clauses.append(f"bands {','.join(map(str, reading.bands))}")
    return "; ".join(clauses)


def _columns(plan: ListPlan) -> list[str]:
    kinds = {"label": "labels", "class": "labels", "split": "splits", "group": "groups", "present": "yes or no"}
    clauses = []
    for role, name in plan.columns.items():
        if name == ONE_HOT:
            labels = [f"'{title}'" for title in plan.one_hot if not is_for_prediction(title)]
            clauses.append(f"labels from the one-hot columns {some(labels, _LABELS_NAMED)}")
        elif role == "ignore" and name != NONE:
            clauses.append(f"ignoring {quoted(column_names(role, name))}")
        elif role in kinds and name != NONE:
            alike = " and any titled like it" if role == "label" and plan.sets and plan.further else ""
            clauses.append(f"{kinds[role]} from column {name if name.isdecimal() else repr(name)}{alike}")
    return clauses


def _folders(layout: Layout) -> str:
    if layout == OWN_FOLDER:
        return "each photo's folder"
    if layout.last is None:
        levels = "the paths below the folders of initials"
    elif layout.last > layout.first:
        levels = f"the folders at levels {layout.first} to {layout.last}"
    else:
        levels = f"the folders in {'/'.join(layout.top)}" if layout.top else f"the folders at level {layout.first}"
    return levels + ", inside split folders" * layout.in_splits

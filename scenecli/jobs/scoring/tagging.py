"""classify --xmp: answers as keywords in the photos' sidecars."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.jobs.arguments import Paths, photos_in
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.job import Job
from scenecli.jobs.scoring.library import Inside, look_inside
from scenecli.jobs.workspace import Workspace
from scenecli.keywords.exiftool import argument_file
from scenecli.keywords.fields import HIERARCHY, Held
from scenecli.keywords.merging import BUILT_IN, CUSTOM, Branches, our_keyword, spelled
from scenecli.keywords.sidecars import SUFFIX, Folders
from scenecli.keywords.writing import Outcome, write_keywords
from scenecli.model.extractor import File
from scenecli.model.model import Model
from scenecli.outputs import remove_drafts, writing_output
from scenecli.paths import Speller
from scenecli.progress import Progress
from scenecli.results.scoring import Classification, Tagged, Unreadable
from scenecli.sources.walk import is_library
from scenecli.wording import counted

# One photo's, by the branch of keywords that each model fills.
Answers = dict[str, Classification]
# A photo with several sidecars is reported by the first of these that applies.
_ACTIONS = ("skip", "create", "update", "keep")


def photos_to_tag(paths: Paths, progress: Progress) -> list[str]:
    """Each once. A shell's `*` also names the sidecars of the last time."""
    named = [path for path in photos_in(paths, progress) if not path.lower().endswith(SUFFIX)]
    real = {folder: os.path.realpath(folder) for folder in set(map(os.path.dirname, named))}
    closed = {folder for folder, place in real.items() if any(map(is_library, Path(place).parts))}
    photos: dict[str, str] = {}
    spell = Speller()
    for path in named:
        folder, name = os.path.split(path)
        if folder not in closed:
            own = spell(os.path.join(real[folder], name))
            # Sidecars go by the name on the disk, in whatever case it was typed.
            photos.setdefault(own, path.removesuffix(name) + os.path.basename(own))
    if closed:
        inside = sum(os.path.dirname(path) in closed for path in named)
        progress.note(f"Passed over {counted(inside, 'photo')} in an Apple library, which only its own app may change.")
    if not photos:
        raise SceneError("There are no photos to give keywords to.")
    return list(photos.values())


def tag(
    workspace: Workspace,
    models: Mapping[str, Model],
    photos: Sequence[str],
    top: int,
    dry_run: bool,
    exiftool_args: Path | None,
) -> list[Tagged | Unreadable]:
    """Sidecars are looked at only once all photos are classified, which can take hours."""
    models = {branch: model.for_photos(len(photos)) for branch, model in models.items()}
    with workspace.job_anywhere("classify", "keywords") as job:
        for model in models.values():
            model.check_weights(job)
        insides = look_inside(job, photos)
        answers = list(_answers(job, models, photos, insides, top))
        job.stage("Checking sidecars" if dry_run else "Writing sidecars", len(photos))
        folders = Folders()
        results: list[Tagged | Unreadable] = []
        for photo, own in zip(photos, answers, strict=True):
            if isinstance(own, Unreadable):
                results.append(own)
            else:
                results.append(_tagged(photo, own, insides.get(photo), folders, dry_run))
            job.advance()
        if exiftool_args:
            job.stage("Checking the keywords inside JPEGs")
            pairs = zip(photos, answers, strict=True)
            text = argument_file({photo: _branches(own) for photo, own in pairs if not isinstance(own, Unreadable)})
            with writing_output(exiftool_args) as file:
                file.write(text)
    if not dry_run:
        for listing in folders.listings.values():
            remove_drafts(listing.folder, listing.names)
    return results


def _answers(
    job: Job, models: Mapping[str, Model], photos: Sequence[str], insides: Mapping[str, Inside], top: int
) -> Iterator[Answers | Unreadable]:
    """An extractor that two models share finds the descriptors of its twin in the cache."""
    job.stage("Classifying", len(photos))
    descriptors = Descriptors(job, [extractor for model in models.values() for extractor in model.extractors])
    files = [File(photo, insides[photo].hash) if photo in insides else photo for photo in photos]
    for paths, described in descriptors.of_photos(files):
        stacks = iter(described)
        labelled = [model.label(paths, [next(stacks) for _ in model.extractors], top) for model in models.values()]
        for results in zip(*labelled, strict=True):
            faults = [result for result in results if isinstance(result, Unreadable)]
            readable = [result for result in results if isinstance(result, Classification)]
            yield faults[0] if faults else dict(zip(models, readable, strict=True))


def _branches(answers: Answers) -> Branches:
    return {
        branch: [our_keyword(branch, answer.group, label) for label in answer.labels if answer.accepted]
        for branch, answer in answers.items()
    }


def _tagged(photo: str, answers: Answers, inside: Inside | None, folders: Folders, dry_run: bool) -> Tagged:
    branches = _branches(answers)
    try:
        sidecars = folders.sidecars(photo)
        if inside and inside.fault and (sidecars.own or any(branches.values())):
            outcomes = [Outcome(path, "skip", inside.fault) for path in sidecars.own or [sidecars.new]]
        else:
            outcomes = write_keywords(photo, sidecars, branches, inside.held if inside else Held([], []), dry_run)
    except OSError as error:
        outcomes = [Outcome(photo + SUFFIX, "skip", f"its folder cannot be listed ({error.strerror})")]
    actions = {outcome.action for outcome in outcomes}
    reasons = [f"{os.path.basename(each.sidecar)}: {each.reason}" for each in outcomes if each.reason]
    return Tagged(
        **vars(answers.get(CUSTOM) or answers[BUILT_IN]),
        builtin=answers[BUILT_IN] if len(answers) > 1 else None,
        keywords=[spelled(keyword, HIERARCHY) for own in branches.values() for keyword in own],
        sidecars=[outcome.sidecar for outcome in outcomes],
        action=min(actions, key=_ACTIONS.index, default="keep"),
        reason="; ".join(reasons) or None,
    )

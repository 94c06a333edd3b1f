"""Bring a dataset up to date with what is on disk."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError
from scenecli.jobs.datasets.acts import date_acts, let_acts_win
from scenecli.jobs.datasets.albums import has_albums, with_all_labels
from scenecli.jobs.datasets.editing import Saved, save_changes
from scenecli.jobs.datasets.facts import claim_at, derived, with_claims
from scenecli.jobs.datasets.kinds import to_multi_label, to_single_label, with_sets
from scenecli.jobs.datasets.matching import match
from scenecli.jobs.datasets.scanning import Scanned, gives_sets, scan_source
from scenecli.jobs.job import Job
from scenecli.jobs.rendering import check_bands
from scenecli.sources.entries import Entry
from scenecli.sources.labels import class_key
from scenecli.sources.refusals import SourceAway
from scenecli.sources.remedies import with_commands
from scenecli.wording import counted, some
from store import datasets, images
from store.datasets import Dataset, Source
from store.images import Photo
from store.labels import Edit
from store.records import Claim, Claims

# Most photos of a class have the same claim, which is made once.
_claim = lru_cache(maxsize=4096)(Claim)


@dataclass(frozen=True)
class Update:
    dataset: Dataset
    added: int
    changed: int
    unchanged: int


def synchronise(
    job: Job, dataset: Dataset, fresh: Scanned | None = None, quietly: bool = False, mending: bool = False
) -> Update:
    """`fresh` is one of its sources that has just been scanned. `quietly` holds back the sources' routine notes.

    While `mending` how that one is read, another that is refused counts as away. Else neither could be mended first.
    """
    scanner = job.silenced() if quietly else job
    scans = [
        fresh if fresh and fresh.source.path == each.path else _scan(scanner, each, dataset.name, mending)
        for each in dataset.sources
    ]
    dataset = replace(dataset, sources=[s.source if s else old for s, old in zip(scans, dataset.sources, strict=True)])
    if multi_label := any(map(gives_sets, dataset.sources)):
        scans = [scan and with_sets(scan) for scan in scans]
    entries: dict[str, Entry] = {}
    for scan in filter(None, scans):
        entries.update(scan.entries)
    before = stored = images.find(job.store, dataset.id, state=None)
    if changes_kind := multi_label != dataset.multi_label:
        labels = {entry.label for entry in entries.values() if entry.label}
        dataset, before = to_multi_label(dataset, stored, labels) if multi_label else to_single_label(dataset, stored)
    hashes = {}
    if any(map(has_albums, dataset.sources)):
        hashes = _hashes(job, before, entries)
        scans = [scan and with_all_labels(scan, hashes) for scan in scans]
    unchanged = None if changes_kind else _hashes_if_unchanged(before, entries, scans)
    hashes = hashes or unchanged or _hashes(job, before, entries)
    if not hashes and not before:
        raise SceneError(f"No photo in {dataset.sources[-1].path} could be read.")
    if fresh:
        own = hashes if len(scans) == 1 else {path: hashes[path] for path in fresh.entries if path in hashes}
        check_bands(job.store, dataset, own)
    if unchanged:
        saved = save_changes(job.store, dataset, before, before, job)
        return _counted(saved)

    records, absent = match(job, before, hashes)
    claims = {path: _claims(record, path, scans) for path, record in records.items()}
    # Once a source is read in another way, its new labels are nobody's doing.
    sources = next((each.sources for each in datasets.list_all(job.store) if each.id == dataset.id), [])
    steady = [n for n, old in enumerate(sources) if _reading(old) == _reading(dataset.sources[n])]
    moved, merges = date_acts(records, claims, steady, dataset)
    dataset = replace(dataset, merges=merges)

    records |= _without_withdrawn_labels(records, scans)
    after = [_as_found(records[path], path, hashes[path], entries[path], claims[path], dataset) for path in hashes]
    away = [place for place, scan in enumerate(scans) if scan is None]
    after += [_as_absent(photo, records.get(photo.path), away) for photo in absent]
    edits = let_acts_win(after, moved, before, dataset) if moved else []
    saved = save_changes(job.store, dataset, stored, after, job, edits)
    if changes_kind and stored:
        kind = "any number of labels" if multi_label else "one label"
        job.note(f"{dataset.name} now has {kind} a photo. Your labels stay.")
    else:
        _tell(job, saved, edits, entries)
    return _counted(saved)


def _scan(job: Job, source: Source, dataset: str, mending: bool) -> Scanned | None:
    """None for a source that is away."""
    try:
        return scan_source(job, source, job.store.beside("unpacked"))
    except SceneError as error:
        is_away = isinstance(error, SourceAway)
        message = with_commands(str(error), source.path, dataset, at_least_one=not is_away)
        if not (is_away or mending):
            error.args = (message,)
            raise
        job.note(message)
        return None


def _reading(source: Source) -> object:
    return source.labelled, source.reading


def _hashes_if_unchanged(
    before: Sequence[Photo], entries: Mapping[str, Entry], scans: Sequence[Scanned | None]
) -> dict[str, str] | None:
    """The usual case, found in one pass: the same files as last time, of which the sources say the same."""
    hashes = {}
    for photo in before:
        if photo.state in ("present", "copy", "removed"):
            entry = entries.get(photo.path)
            stamp = (photo.size, photo.mtime_ns, photo.ctime_ns)
            if not entry or (entry.size, entry.mtime_ns, entry.ctime_ns) != stamp:
                return None
            if photo.path in hashes or _claims(photo, photo.path, scans) != photo.claims:
                return None
            hashes[photo.path] = photo.hash
    return hashes if len(hashes) == len(entries) else None


def _hashes(job: Job, before: Sequence[Photo], entries: Mapping[str, Entry]) -> dict[str, str]:
    """Of the files that are photos, by path. Only those that may have changed are read."""
    known = {(photo.path, photo.size, photo.mtime_ns, photo.ctime_ns): photo.hash for photo in before}
    hashes = {
        path: content
        for path, entry in entries.items()
        if (content := known.get((path, entry.size, entry.mtime_ns, entry.ctime_ns)))
    }
    if unread := [path for path in entries if path not in hashes]:
        from scenecli.jobs.datasets.relatives import families
        from scenecli.jobs.identify import register

        found = register(job, unread)
        families(job.store, list(found.values()), job)
        hashes |= found
    return hashes


def _claims(record: Photo, path: str, scans: Sequence[Scanned | None]) -> Claims:
    """What each source says of the file at `path`. One that is away still says what it last said."""
    moved, claims = record.path != path, []
    for place, scan in enumerate(scans):
        claim = last = claim_at(record.claims, place)
        if scan and (entry := scan.entries.get(path)):
            said = (entry.label, scan.source.split or entry.split, entry.group)
            # A photo that a person put back where a model had sorted it is no guess any more.
            guessed = entry.suggested and not (last and not last.suggested and (moved or last.label == entry.label))
            claim = _claim(*said, guessed, last.edited if last else 0) if any(said) else None
        elif scan and last:
            # A list's row goes on speaking for a photo that was renamed under it. A deleted row does not.
            stands = last.detached or (moved and not _has_a_new_home(record, path, scans))
            claim = last._replace(detached=True) if stands else None
        claims.append(claim)
    return tuple(claims)


def _without_withdrawn_labels(records: Mapping[str, Photo], scans: Sequence[Scanned | None]) -> dict[str, Photo]:
    """A silent source leaves a label as it is. But a photo whose last keyword was taken off has no label."""
    return {
        path: record._replace(source_label=None)
        for place, scan in enumerate(scans)
        if scan and scan.source.labelled and scan.multi_label
        for path, entry in scan.entries.items()
        if entry.lacks_label and (record := records.get(path)) and record.path == path
        if (claim := claim_at(record.claims, place)) and claim.label
    }


def _has_a_new_home(record: Photo, path: str, scans: Sequence[Scanned | None]) -> bool:
    entries = [scan.entries.get(path) if scan else None for scan in scans]
    return any(entry and entry.label and not claim_at(record.claims, place) for place, entry in enumerate(entries))


def _as_found(old: Photo, path: str, content: str, entry: Entry, claims: Claims, dataset: Dataset) -> Photo:
    state = old.state if old.state == "removed" or (old.state == "copy" and dataset.multi_label) else "present"
    untouched = (old.ctime_ns, old.mtime_ns) == (entry.ctime_ns, entry.mtime_ns)
    if untouched and old.id and (old.path, old.hash, old.state, old.claims) == (path, content, state, claims):
        return old
    photo = old._replace(
        path=path, hash=content, size=entry.size, mtime_ns=entry.mtime_ns, ctime_ns=entry.ctime_ns, state=state
    )
    return derived(with_claims(photo, claims), dataset)


def _as_absent(photo: Photo, successor: Photo | None, away: Sequence[int]) -> Photo:
    """`successor` is the record of the file that has its path now. `away` are the places of the sources that are."""
    if not photo.in_dataset:
        return photo
    waits = any(claim_at(photo.claims, place) for place in away)
    if successor is None and not waits and os.path.isfile(photo.path):
        return photo._replace(state="skipped")
    if photo.state == "missing":
        return photo
    overwritten = successor is not None and (
        successor.id == 0 or successor.hash == photo.hash or successor.state == "replaced"
    )
    return photo._replace(state="replaced" if overwritten else "missing")


def _tell(job: Job, saved: Saved, edits: Sequence[Edit], entries: Mapping[str, Entry]) -> None:
    copies = {photo.id for photo in saved.photos if photo.state in ("copy", "replaced")} if edits else set()
    gone = [new for old, new in saved.changes if old and old.state == "present"]
    if bare := [photo.path for photo in gone if photo.state == "skipped" and photo.path not in entries]:
        job.note(f"Left out, with no label from any source now: {counted(len(bare), 'photo')} ({some(bare)}).")
    if missing := [photo.path for photo in gone if photo.state == "missing"]:
        job.note(f"Now missing, and left out until back: {counted(len(missing), 'photo')} ({some(missing)}).")
    waiting = [new for old, new in saved.changes if old and new.state == "replaced" and new.own_label]
    in_albums = {photo.hash for photo in saved.photos if photo.state == "present" and saved.dataset.multi_label}
    if replaced := [photo.path for photo in waiting if photo.hash not in in_albums]:
        job.note(f"Now another photo, so your label waits for the old one: {some(replaced)}.")
    if edits := [each for each in edits if each.image_id not in copies]:
        job.note(
            f"Moved or edited to another class: {counted(len(edits), 'photo')}. "
            f"`scene label --undo{dataset_flag(saved.dataset.name)}` takes that back."
        )
    if overruled := [new.path for old, new in saved.changes if old and new.state != "copy" and _is_overruled(old, new)]:
        job.note(
            f"Kept the label that you set, though a source now gives another: {some(overruled)}. "
            f"`scene label PHOTO CLASS{dataset_flag(saved.dataset.name)}` changes it."
        )


def _is_overruled(old: Photo, new: Photo) -> bool:
    """Whether a source has just given a label that a person's earlier one outranks."""
    if not (new.own_label or any(claim and claim.edited for claim in new.claims)):
        return False
    was, now = ({class_key(c.label) for c in each.claims if c and c.label and not c.suggested} for each in (old, new))
    return bool(now - was - {class_key(new.label or ""), "" if new.own_label else class_key(new.source_label or "")})


def _counted(saved: Saved) -> Update:
    """A new picture under an old name is a changed file."""
    found = [(old, new) for old, new in saved.changes if new.state == "present"]
    present = sum(photo.state == "present" for photo in saved.photos)
    paths = {new.path for _, new in saved.changes if new.state == "replaced"}
    added = sum(old is None and new.path not in paths for old, new in found)
    changed = sum(old is None or _meaning(old) != _meaning(new) for old, new in found) - added
    return Update(saved.dataset, added, changed, present - added - changed)


def _meaning(photo: Photo) -> tuple[str | None, ...]:
    return photo.path, photo.hash, photo.label, photo.split

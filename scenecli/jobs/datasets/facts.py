"""The label in force, derived from what a person set, what the sources say and what a model guessed.

A source that is read again changes only its own claims, so it cannot destroy a person's label.
"""

from scenecli.label_sets import joined, members
from scenecli.sources.labels import class_key
from store.datasets import Dataset
from store.images import Photo
from store.records import Claim, Claims


def derived(photo: Photo, dataset: Dataset) -> Photo:
    """With the label in force: a person's, else the sources', else a guess."""
    label: str | None
    if photo.own_label:
        label, origin = photo.own_label, "suggested" if photo.accepted else "user"
    elif photo.source_label:
        merged = _merged(photo.source_label, dataset) if dataset.merges else None
        label, origin = merged or photo.source_label, "merged" if merged else "source"
    else:
        label, origin = photo.guess, "suggested" if photo.guess else "source"
    return photo._replace(label=label, label_origin=origin, split=photo.split if label else photo.source_split)


def _merged(label: str, dataset: Dataset) -> str | None:
    """What `label --merge` has made of a source's label, if anything."""
    if not dataset.multi_label:
        return dataset.merges.get(class_key(label))
    merged = joined(dataset.merges.get(class_key(name), name) for name in members(label))
    return None if merged == label else merged


def with_claims(photo: Photo, claims: Claims) -> Photo:
    """The latest source stands, except that a claim which a person edited outranks the others. Where all are silent,
    the label, the group and the split stay."""
    spoken = [claim for claim in reversed(claims) if claim]
    labels = [claim for claim in spoken if claim.label and not claim.suggested]
    split = next((claim.split for claim in spoken if claim.split), None)
    old_guess, guess = _guess_in(photo.claims), _guess_in(claims)
    return photo._replace(
        claims=claims,
        source_label=max(labels, key=lambda claim: claim.edited).label if labels else photo.source_label,
        guess=photo.guess if guess == old_guess else guess,
        group_name=next((claim.group for claim in spoken if claim.group), photo.group_name),
        source_split=split,
        # A split that was set in the store stands until a source says something new.
        split=photo.split if split in (None, photo.source_split) else split,
    )


def _guess_in(claims: Claims) -> str | None:
    return next((claim.label for claim in reversed(claims) if claim and claim.suggested), None)


def claim_at(claims: Claims, place: int) -> Claim | None:
    return claims[place] if place < len(claims) else None


def vouched(photo: Photo, dataset: Dataset) -> Photo:
    """With the source's label, where an accepted suggestion has taken its place."""
    return derived(photo._replace(own_label=None), dataset) if photo.guessed and photo.source_label else photo

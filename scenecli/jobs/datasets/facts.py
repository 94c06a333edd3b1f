"""The label in force, derived from what a person set, what the sources say and what a model guessed.

A source that is read again changes only its own claims, so it cannot destroy a person's label.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scenecli.sources.labels import class_key
from store.images import Photo
from store.records import Claim, Claims


def derived(photo: Photo, merges: Mapping[str, str]) -> Photo:
    """With the label in force: a person's, else the sources', else a guess."""
    label: str | None
    if photo.own_label:
        label, origin = photo.own_label, "suggested" if photo.accepted else "user"
    elif photo.source_label:
        merged = merges.get(class_key(photo.source_label)) if merges else None
        label, origin = merged or photo.source_label, "merged" if merged else "source"
    else:
        label, origin = photo.guess, "suggested" if photo.guess else "source"
    return photo._replace(label=label, label_origin=origin, split=photo.split if label else photo.source_split)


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


@dataclass(frozen=True)
class Relabelling:
    """How one source's labels changed between two readings, class by class."""

    # By the key of each old class, how many of its photos now have each key.
    flows: Mapping[str, Counter[str]]

    @classmethod
    def of(cls, pairs: Iterable[tuple[Claim | None, Claim | None]]) -> "Relabelling":
        flows: dict[str, Counter[str]] = defaultdict(Counter)
        labels = Counter((old.label, new.label) for old, new in pairs if old and new and not old.suggested)
        for (old_label, new_label), count in labels.items():
            if old_label and new_label:
                flows[class_key(old_label)][class_key(new_label)] += count
        return cls(dict(flows))

    def is_renaming(self, old: str, new: str) -> bool:
        """Whether no photo stayed in the class `old`, and most went to `new`. Both are keys."""
        flow = self.flows.get(old, Counter())
        return old not in flow and 0 < flow[new] == max(flow.values())

    def is_act(self, old: Claim, new: Claim, was_present: bool) -> bool:
        """Whether a person moved this one photo to another class, or edited its row."""
        if not (old.label and new.label) or new.suggested:
            return False
        was, now = class_key(old.label), class_key(new.label)
        # The only photo of its class, put among others, was moved. A renamed class would stand alone.
        alone = was_present and self.flows.get(was, Counter()).total() == 1 and now in self.flows.get(now, ())
        return was != now and (alone or not self.is_renaming(was, now))

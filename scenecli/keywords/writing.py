"""Give one photo our keywords, in every sidecar that it has or in a new one."""

import os
from dataclasses import dataclass
from pathlib import Path

from scenecli.keywords.embedded import embedded_in
from scenecli.keywords.fields import Held, Keyword
from scenecli.keywords.first_sidecar import first_sidecar
from scenecli.keywords.merging import Branches, merge
from scenecli.keywords.packet import Packet, UnusableSidecar
from scenecli.keywords.reading import without_flat_copies
from scenecli.keywords.sidecars import Sidecars, sidecar_bytes
from scenecli.outputs import LeftAlone, amend, check_amendable


@dataclass(frozen=True)
class Outcome:
    sidecar: str
    # create, update, keep or skip.
    action: str
    # For skip.
    reason: str | None = None


def write_keywords(
    photo: str, sidecars: Sidecars, branches: Branches, embedded: list[Keyword], dry_run: bool
) -> list[Outcome]:
    """`embedded` holds the person's keywords inside the photo. A photo with nothing to say gets no new sidecar."""
    outcomes = []
    for path in sidecars.own or ([sidecars.new] if any(branches.values()) else []):
        try:
            if sidecars.own:
                before = sidecar_bytes(path)
                merge(packet := Packet(before), branches, embedded)
            else:
                before, packet = None, _new_packet(photo, sidecars, branches)
            if packet.changed and dry_run:
                check_amendable(Path(path))
            elif packet.changed:
                amend(Path(path), before, packet.to_bytes())
        except (UnusableSidecar, LeftAlone) as error:
            outcomes.append(Outcome(path, "skip", str(error)))
        except OSError as error:
            outcomes.append(Outcome(path, "skip", (error.strerror or "cannot be written").lower()))
        else:
            outcomes.append(Outcome(path, "create" if before is None else "update" if packet.changed else "keep"))
    return outcomes


def _new_packet(photo: str, sidecars: Sidecars, branches: Branches) -> Packet:
    if not os.path.exists(photo):
        raise LeftAlone("its photo has gone")
    try:
        shared = [Packet(sidecar_bytes(path)) for path in sidecars.shared]
    except UnusableSidecar as error:
        raise LeftAlone(f"it would hide {os.path.basename(sidecars.shared[0])}, which is {error}") from None
    embedded = embedded_in(photo)
    packet = first_sidecar(embedded, shared)
    borrowed = [keyword for other in shared for keyword in Held.of(other).others]
    merge(packet, branches, without_flat_copies(borrowed, embedded.keywords), is_new=True)
    return packet

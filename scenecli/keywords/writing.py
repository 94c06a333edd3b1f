"""Give one photo our keywords, in every sidecar that it has or in a new one."""

import os
from dataclasses import dataclass
from pathlib import Path

from scenecli.keywords.embedded import embedded_in
from scenecli.keywords.fields import Held
from scenecli.keywords.first_sidecar import first_sidecar
from scenecli.keywords.merging import Branches, merge
from scenecli.keywords.packet import Packet, UnusableSidecar
from scenecli.keywords.sidecars import Sidecars, sidecar_bytes
from scenecli.outputs import LeftAlone, amend, check_amendable


@dataclass(frozen=True)
class Outcome:
    sidecar: str
    # create, update, keep or skip.
    action: str
    # For skip.
    reason: str | None = None


def write_keywords(photo: str, sidecars: Sidecars, branches: Branches, inside: Held, dry_run: bool) -> list[Outcome]:
    """`inside` holds the keywords in the photo. A photo with nothing to say gets no new sidecar."""
    outcomes = []
    for path in sidecars.own or ([sidecars.new] if any(branches.values()) else []):
        try:
            before = sidecar_bytes(path) if sidecars.own else None
            if before and before.strip():
                merge(packet := Packet(before), branches, inside)
                sources = []
            else:
                packet = _new_packet(photo, sidecars, branches) if any(branches.values()) else Packet()
                sources = [Path(each) for each in (photo, *sidecars.shared)]
            if packet.changed and dry_run:
                check_amendable(Path(path))
            elif packet.changed:
                amend(Path(path), before, packet.to_bytes(), sources)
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
        shared = [Packet(data) for data in map(sidecar_bytes, sidecars.shared) if data.strip()]
    except UnusableSidecar as error:
        raise LeftAlone(f"it would hide {os.path.basename(sidecars.shared[0])}, which is {error}") from None
    embedded = embedded_in(photo)
    if embedded.fault:
        raise LeftAlone(embedded.fault)
    packet = first_sidecar(embedded, shared)
    borrowed = [keyword for other in shared for keyword in Held.of(other).others]
    merge(packet, branches, embedded.held, borrowed)
    return packet

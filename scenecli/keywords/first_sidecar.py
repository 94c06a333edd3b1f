"""What a photo's first sidecar starts with.

Once there is a sidecar, digiKam ignores all XMP inside the photo, and the captions and credits in its IPTC and EXIF.
Immich then ignores a sidecar that the photo shares with another file. So the new one starts with a copy of those.
"""

from collections.abc import Sequence

from scenecli.keywords.embedded import EXIF_ARTIST, EXIF_COPYRIGHT, EXIF_DESCRIPTION, Embedded
from scenecli.keywords.fields import DUBLIN_CORE, FLAT, LEVELLED
from scenecli.keywords.origins import SEEN
from scenecli.keywords.packet import Field, Packet

_PHOTOSHOP = "http://ns.adobe.com/photoshop/1.0/"
_IPTC_CORE = "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/"
_DESCRIPTION = Field("dc", DUBLIN_CORE, "description", "Alt")
_CREATOR = Field("dc", DUBLIN_CORE, "creator", "Seq")
_RIGHTS = Field("dc", DUBLIN_CORE, "rights", "Alt")
_PHOTOSHOP_TEXTS = {
    10: "Urgency",
    15: "Category",
    40: "Instructions",
    85: "AuthorsPosition",
    90: "City",
    95: "State",
    101: "Country",
    103: "TransmissionReference",
    105: "Headline",
    110: "Credit",
    115: "Source",
    122: "CaptionWriter",
}
_FROM_IPTC = {
    5: Field("dc", DUBLIN_CORE, "title", "Alt"),
    20: Field("photoshop", _PHOTOSHOP, "SupplementalCategories", "Bag"),
    80: _CREATOR,
    92: Field("Iptc4xmpCore", _IPTC_CORE, "Location", ""),
    100: Field("Iptc4xmpCore", _IPTC_CORE, "CountryCode", ""),
    116: _RIGHTS,
    120: _DESCRIPTION,
} | {number: Field("photoshop", _PHOTOSHOP, name, "") for number, name in _PHOTOSHOP_TEXTS.items()}
_FROM_EXIF = {EXIF_DESCRIPTION: _DESCRIPTION, EXIF_ARTIST: _CREATOR, EXIF_COPYRIGHT: _RIGHTS}

# Starts of tags. The first points to more XMP within a JPEG; the others are megabytes of a phone's pictures and sound.
_ONLY_INSIDE = (
    "{http://ns.adobe.com/xmp/note/}",
    *(f"{{http://ns.google.com/photos/1.0/{rest}" for rest in ("image/", "depthmap/", "audio/", "camera/}HdrPlus")),
)
# How another file is developed, and which file it is. Its keywords are merged, without ours.
_ANOTHER_FILES = (
    "{http://ns.adobe.com/camera-raw-",
    "{http://darktable.sf.net/}",
    "{http://ns.adobe.com/xap/1.0/mm/}",
    "{http://ns.adobe.com/tiff/1.0/}",
    "{http://ns.adobe.com/exif/1.0/}Pixel",
    f"{{{_PHOTOSHOP}}}SidecarForExtension",
    f"{{{_PHOTOSHOP}}}EmbeddedXMPDigest",
    f"{{{DUBLIN_CORE}}}format",
    *(field.tag for field in (*FLAT, *LEVELLED, SEEN)),
)


def first_sidecar(embedded: Embedded, shared: Sequence[Packet]) -> Packet:
    packet = Packet()
    for other in shared:
        packet.adopt(other, lambda tag: not tag.startswith(_ANOTHER_FILES))
    if embedded.packet:
        packet.adopt(embedded.packet, lambda tag: not tag.startswith((*_ONLY_INSIDE, SEEN.tag)))
    older = [(field, embedded.iptc[number]) for number, field in _FROM_IPTC.items() if number in embedded.iptc]
    older += [(field, [embedded.exif[tag]]) for tag, field in _FROM_EXIF.items() if tag in embedded.exif]
    for field, texts in older:
        if not packet.items(field):
            packet.add(field, texts[:1] if field.container == "Alt" else texts)
    return packet

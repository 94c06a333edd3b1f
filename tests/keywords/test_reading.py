from pathlib import Path

import pillow_heif
import pytest
from PIL import Image

from scenecli.images.sample import draw_scene
from scenecli.keywords.reading import PersonsKeywords, persons_keywords
from scenecli.keywords.sidecars import Folders, Listing
from tests.keywords.styles import sidecar

OURS = "Auto scenes|Built-in|water|beach"


def read(photo):
    return persons_keywords(photo, Folders().sidecars(photo))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"flat": ["Spain", "Places", "sun"], "hierarchy": ["Places|Spain"]}, [("Places", "Spain"), ("sun",)]),
        ({"flat": ["a/b"], "tags": ["a/b", "c"]}, [("a", "b"), ("c",)]),
        ({"flat": ["AC/DC"], "hierarchy": ["AC/DC"], "tags": ["AC／DC"]}, [("AC/DC",)]),
        ({"flat": ["darktable", "format", "jpg"], "hierarchy": ["darktable|format|jpg"]}, []),
        ({"flat": ["beach"], "hierarchy": [OURS]}, []),
        ({"flat": OURS.split("|"), "hierarchy": [OURS]}, []),
        ({"flat": ["beach", "water"], "hierarchy": [OURS]}, [("water",)]),
        ({"flat": ["beach", "beach"], "hierarchy": [OURS]}, [("beach",)]),
        ({"flat": ["beach"], "hierarchy": [OURS], "tags": ["beach"]}, [("beach",)]),
    ],
)
def test_a_persons_keywords_are_told_from_ours(fields, expected):
    draw_scene("beach", 0).save("a.jpg")
    Path("a.jpg.xmp").write_text(sidecar(**fields), "utf-8")
    assert read("a.jpg").keywords == expected


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.avif", "a.heic", "a.gif"])
def test_embedded_keywords_join_those_of_the_sidecar(name, exiftool):
    picture = draw_scene("beach", 0)
    (pillow_heif.from_pillow(picture) if name.endswith("heic") else picture).save(name)
    levelled = ["-HierarchicalSubject=Orte|Köln", f"-HierarchicalSubject={OURS}"]
    exiftool(*levelled, "-XMP:Subject=Köln", "-XMP:Subject=beach", name)
    Path("a.XMP").write_bytes(sidecar(flat=["été"]).encode("utf-16"))
    assert read(name).keywords == [("été",), ("Orte", "Köln")]


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize("encoding", [[], ["-CodedCharacterSet=UTF8"]])
def test_iptc_keywords(name, encoding, exiftool):
    Image.new("RGB", (8, 8)).save(name)
    exiftool(*encoding, "-IPTC:Keywords=Köln", "-IPTC:Keywords=beach", f"-HierarchicalSubject={OURS}", name)
    assert read(name).keywords == [("Köln",)]


@pytest.mark.parametrize(("charset", "word"), [("Cyrillic", "Москва"), ("Latin", "Cádiz"), ("UTF8", "Łódź")])
def test_iptc_that_does_not_name_its_encoding(charset, word, exiftool):
    Image.new("RGB", (8, 8)).save("a.jpg")
    exiftool("-charset", f"iptc={charset}", f"-IPTC:Keywords={word}", "a.jpg")
    assert read("a.jpg").keywords == [(word,)]


def test_the_keywords_of_windows_and_acdsee(exiftool):
    Image.new("RGB", (8, 8)).save("a.jpg")
    exiftool("-XPKeywords=Бабушка; beach", "-XMP-acdsee:Keywords=Family", f"-HierarchicalSubject={OURS}", "a.jpg")
    assert read("a.jpg").keywords == [("Бабушка",), ("Family",)]


@pytest.mark.parametrize("caption", [b"a\x0b", b"Caf\xe9s", b"R & B"])
def test_a_flaw_elsewhere_in_a_photos_xmp_costs_no_keyword(caption):
    packet = sidecar(flat=["Köln", "B&W"], rating="FLAW").encode().replace(b"FLAW", caption)
    Image.new("RGB", (8, 8)).save("a.jpg", xmp=packet)
    assert read("a.jpg") == PersonsKeywords([("Köln",), ("B&W",)], {})


@pytest.mark.parametrize("packet", [sidecar(flat=["Köln"]).encode("latin-1"), sidecar(flat=["sun"]).encode()[:-60]])
def test_a_photo_whose_keywords_are_damaged_is_named(packet):
    Image.new("RGB", (8, 8)).save("a.jpg", xmp=packet)
    assert "damaged" in read("a.jpg").unreadable["a.jpg"]


def test_every_packet_of_a_jpeg_is_read():
    second = b"http://ns.adobe.com/xap/1.0/\0" + sidecar(flat=["two"]).encode()
    segment = b"\xff\xe1" + (len(second) + 2).to_bytes(2) + second
    Image.new("RGB", (8, 8)).save("a.jpg", xmp=sidecar(flat=["one"]).encode(), extra=segment)
    assert sorted(read("a.jpg").keywords) == [("one",), ("two",)]


def test_extended_xmp(exiftool):
    words = [f"{number} {'x' * 500}" for number in range(300)]
    Image.new("RGB", (8, 8)).save("a.jpg")
    exiftool(*(f"-XMP:Subject={word}" for word in words), "a.jpg")
    assert Path("a.jpg").read_bytes().count(b"/xmp/extension/") > 1
    assert read("a.jpg").keywords == [(word,) for word in words]


def test_a_raw_that_is_no_tiff_is_searched_for_its_packet():
    Path("a.raf").write_bytes(b"FUJIFILMCCD-RAW" + bytes(99) + sidecar(flat=["sun"]).encode() + bytes(99))
    assert read("a.raf").keywords == [("sun",)]


def test_a_damaged_sidecar_is_named():
    Path("a.jpg").write_bytes(b"\xff\xd8\xff")
    Path("a.jpg.xmp").write_text(sidecar(flat=["sun"])[:-30])
    assert "not well-formed" in read("a.jpg").unreadable["a.jpg.xmp"]


@pytest.mark.parametrize(
    ("photo", "beside", "own", "shared", "new"),
    [
        ("a.jpg", "a_01.jpg.xmp", "", "", "a.jpg.xmp"),
        ("a.NEF", "a.jpg a.mov", "", "", "a.xmp"),
        ("a.jpg", "a.xmp a.jpg.XMP a.txt", "a.jpg.XMP a.xmp", "", "a.jpg.xmp"),
        ("a.jpg", "a.NEF a.xmp", "", "a.xmp", "a.jpg.xmp"),
        ("a.jpg", "a.NEF a.xmp a.jpg.xmp", "a.jpg.xmp", "", "a.jpg.xmp"),
        ("a.heic", "a.MOV a.xmp", "", "a.xmp", "a.heic.xmp"),
        ("a.nef", "a.cr2", "", "", "a.nef.xmp"),
        ("a.nef", "a.dng a.xmp", "a.xmp", "", "a.xmp"),
        ("a.dng", "a.nef", "", "", "a.dng.xmp"),
        ("a.jpg.png", "a.jpg a.jpg.xmp", "", "", "a.jpg.png.xmp"),
        ("A.JPG", "a.jpg.xmp", "a.jpg.xmp", "", "A.JPG.xmp"),
        ("A.JPG", "a.jpg a.jpg.xmp", "", "", "A.JPG.xmp"),
    ],
)
def test_whose_sidecar_it_is(photo, beside, own, shared, new):
    found = Listing("", [photo, *beside.split()]).sidecars(photo)
    assert (found.own, found.shared, found.new) == (own.split(), shared.split(), new)

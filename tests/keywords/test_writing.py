import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scenecli.keywords import writing
from scenecli.keywords.embedded import embedded_in
from scenecli.keywords.fields import HIERARCHY, SUBJECT, TAGS_LIST, Held
from scenecli.keywords.merging import BUILT_IN, CUSTOM, merge, our_keyword
from scenecli.keywords.origins import SEEN
from scenecli.keywords.packet import Packet
from scenecli.keywords.reading import persons_keywords
from scenecli.keywords.sidecars import Folders
from tests.keywords.styles import DARKTABLE, DC, RDF, STYLES, all_else, sidecar

SIDECAR = Path("a.jpg.xmp")
BARE = Held([], [])
EACH_STYLE = pytest.mark.parametrize("style", STYLES)


@pytest.fixture(autouse=True)
def photo(own_folder):
    Image.new("RGB", (8, 8)).save("a.jpg")


def custom(*labels):
    return {CUSTOM: [our_keyword(CUSTOM, None, label) for label in labels]}


def write(*labels, photo="a.jpg", dry_run=False):
    found = Folders().sidecars(photo)
    outcomes = writing.write_keywords(photo, found, custom(*labels), embedded_in(photo).held, dry_run)
    return [each.reason or each.action for each in outcomes]


def fields(path=SIDECAR):
    packet = Packet(Path(path).read_bytes())
    return [packet.items(field) for field in (SUBJECT, HIERARCHY, TAGS_LIST)]


def labels_read():
    return [keyword[-1] for keyword in persons_keywords("a.jpg", Folders().sidecars("a.jpg")).keywords]


def put_inside(*words):
    Image.new("RGB", (8, 8)).save("a.jpg", xmp=sidecar(flat=words).encode())


def edit(add=None, remove=None):
    """As another program does, which knows only some fields."""
    packet = Packet(SIDECAR.read_bytes())
    for field, texts in (remove or {}).items():
        packet.remove(field, texts)
    for field, texts in (add or {}).items():
        packet.add(field, texts)
    SIDECAR.write_bytes(packet.to_bytes())


@EACH_STYLE
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_all_else_in_a_sidecar_stays(style, encoding):
    text = STYLES[style].replace("UTF-8", "UTF-16") if encoding == "utf-16" else STYLES[style]
    SIDECAR.write_bytes(before := text.replace("\n", "\r\n").encode(encoding))
    flat, hierarchy, _ = fields()
    for labels in (["beach"], ["city", "forest"], []):
        assert write(*labels) == ["update"]
        assert all_else(SIDECAR.read_bytes()) == all_else(before)
        now = hierarchy + [f"Auto scenes|Custom|{label}" for label in labels]
        assert fields() == [flat + labels, now, [each.replace("|", "/") for each in now]]
        assert write(*labels) == ["keep"]
    assert (b" " * 100 in SIDECAR.read_bytes()) == (b" " * 100 in before)


@EACH_STYLE
def test_exiftool_reads_every_field_and_sees_no_other_change(style, exiftool):
    SIDECAR.write_text(STYLES[style], "utf-8")
    (before,) = exiftool("-j", "-G1", "-struct", "-XMP:all", "-Warning", SIDECAR)
    write("<a> & é", "x|y", "indoor/pool")
    (after,) = exiftool("-j", "-G1", "-struct", "-XMP:all", "-Warning", SIDECAR)
    hierarchy = before.pop("XMP-lr:HierarchicalSubject")
    before.pop("XMP-digiKam:TagsList", None)
    assert after.pop("XMP-dc:Subject") == [*before.pop("XMP-dc:Subject"), "<a> & é", "x|y", "indoor/pool"]
    assert after.pop("XMP-lr:HierarchicalSubject") == hierarchy + [
        f"Auto scenes|Custom|{word}" for word in ("<a> & é", "x｜y", "indoor/pool")
    ]
    assert after.pop("XMP-digiKam:TagsList") == [each.replace("|", "/") for each in hierarchy] + [
        f"Auto scenes/Custom/{word}" for word in ("<a> & é", "x｜y", "indoor／pool")
    ]
    del after["XMP-scenecli:KeywordsSeen"]
    assert after == before


@given(st.text(st.sampled_from("a é<&|/\\,\"'\0\x1b\n\udc80\uffff／]>"), min_size=1).filter(str.strip))
def test_any_label_is_one_level_and_goes_without_trace(label):
    merge(packet := Packet(sidecar(flat=["mine"]).encode()), custom(label), BARE)
    packet = Packet(packet.to_bytes())
    assert [len(keyword) for keyword in Held.of(packet).ours] == [3]
    assert Held.of(packet).others == [("mine",)]
    merge(packet, custom(label), BARE)
    assert not packet.changed
    merge(packet, custom(), BARE)
    assert [packet.items(field) for field in (SUBJECT, HIERARCHY, TAGS_LIST)] == [["mine"]] * 3


@pytest.mark.parametrize(
    "before",
    [
        {"flat": ["beach"]},
        {"flat": ["beach", "x"], "hierarchy": ["x"], "tags": ["x"]},
        {"flat": ["beach"], "hierarchy": ["places|beach"]},
    ],
)
@pytest.mark.parametrize("dropped", [[], [SEEN, TAGS_LIST]])
def test_a_persons_earlier_word_outlives_ours(before, dropped):
    SIDECAR.write_text(sidecar(**before))
    write("beach")
    edit(remove=dict.fromkeys(dropped))
    write("city")
    assert fields()[0] == [*before["flat"], "city"]


@pytest.mark.parametrize("field", [SUBJECT, HIERARCHY, TAGS_LIST])
def test_a_persons_later_word_outlives_ours(field):
    write("beach")
    edit(add={field: ["beach"]})
    write("city")
    assert [set(each) for each in fields()] == [
        {"beach", "city"},
        {"beach", "Auto scenes|Custom|city"},
        {"beach", "Auto scenes/Custom/city"},
    ]


def test_flat_levels_that_a_manager_added_go_with_our_keyword():
    SIDECAR.write_text(sidecar(["Auto scenes", "Custom", "beach", "x"], ["Auto scenes|Custom|beach", "x"]))
    write("city")
    assert fields()[0] == ["Auto scenes", "Custom", "x", "city"]
    write()
    assert fields() == [["x"]] * 3


def test_digikams_other_copies_of_our_keyword_go_too():
    categories = "&lt;Category Assigned=&quot;0&quot;>Auto scenes&lt;Category Assigned=&quot;1&quot;>beach"
    copies = f"""xmlns:acdsee="http://ns.acdsee.com/iptc/1.0/" acdsee:categories="{categories}"
        xmlns:mp="http://ns.microsoft.com/photo/1.0/" mp:LastKeywordXMP="Auto scenes/Custom/beach" xmp:Rating"""
    SIDECAR.write_text(sidecar(["beach"], tags=["Auto scenes/Custom/beach"]).replace("xmp:Rating", copies))
    write()
    assert "beach" not in SIDECAR.read_text()


def test_a_keyword_added_elsewhere_is_carried_and_a_deleted_one_stays_deleted():
    SIDECAR.write_text(sidecar(flat=["old"]))
    write("beach")
    edit(remove={TAGS_LIST: ["old"]})
    assert write("beach") == ["keep"]
    edit(add={SUBJECT: ["new"], HIERARCHY: ["trips|new"]})
    assert write("beach") == ["update"]
    assert fields()[2] == ["Auto scenes/Custom/beach", "trips/new"]


@pytest.mark.parametrize(("name", "field"), [("flat", SUBJECT), ("hierarchy", HIERARCHY), ("tags", TAGS_LIST)])
def test_our_copies_go_with_the_keyword_that_a_person_wrote(name, field):
    SIDECAR.write_text(sidecar(**{name: ["typo", "good"]}))
    write("beach")
    assert all("typo" in each for each in fields())
    edit(remove={field: ["typo"]})
    assert labels_read() == ["good"]
    assert write("beach") == ["update"]
    assert [each[:-1] for each in fields()] == [["good"]] * 3
    edit(add={SUBJECT: ["typo"]})
    write("beach")
    assert all("typo" in each for each in fields())


def test_our_copies_go_with_a_keyword_deleted_from_the_photo():
    put_inside("typo", "good")
    write("beach")
    put_inside("good")
    assert labels_read() == ["good"]
    write("beach")
    assert [each[:-1] for each in fields()] == [["good"]] * 3


def test_a_stripped_field_or_photo_deletes_nothing():
    put_inside("inside")
    SIDECAR.write_text(sidecar(tags=["tag"]))
    write("beach")
    put_inside()
    edit(remove={TAGS_LIST: None})
    write("beach")
    assert all({"inside", "tag"} <= set(each) for each in fields())


def test_a_keyword_deleted_from_the_sidecar_is_no_label_though_the_photo_has_it():
    put_inside("typo", "good")
    write("beach")
    edit(remove={field: ["typo"] for field in (SUBJECT, HIERARCHY, TAGS_LIST)})
    for label in ("beach", "city", "forest"):
        assert labels_read() == ["good"]
        write(label)
        assert "typo" not in SIDECAR.read_text()


def test_a_keyword_of_the_photo_that_the_sidecar_never_had_stays_a_label():
    put_inside("inside")
    SIDECAR.write_text(sidecar(["own"], ["own"], ["own"]))
    assert write("beach") + write("beach") == ["update", "keep"]
    assert "inside" not in SIDECAR.read_text()
    assert labels_read() == ["own", "inside"]


@pytest.mark.parametrize("empty", ["", "\n"])
def test_an_empty_sidecar_is_filled_like_a_new_one(empty):
    put_inside("mine")
    SIDECAR.write_text(empty)
    assert write() + write("beach") == ["keep", "update"]
    assert fields()[0] == ["mine", "beach"] and "Rating" in SIDECAR.read_text()


@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o440, 0o640), (0o444, 0o644), (0o777, 0o644)])
@pytest.mark.parametrize("source", ["a.jpg", "a.xmp"])
def test_a_new_sidecar_is_no_more_readable_than_what_it_copies(source, mode, expected):
    Path("a.nef").touch()
    Path("a.xmp").write_text(DARKTABLE)
    for name in ("a.jpg", "a.xmp"):
        os.chmod(name, mode if name == source else 0o644)
    umask = os.umask(0o022)
    try:
        write("beach")
    finally:
        os.umask(umask)
    assert SIDECAR.stat().st_mode & 0o777 == expected


def test_each_branch_is_replaced_alone():
    merge(packet := Packet(), {BUILT_IN: [our_keyword(BUILT_IN, "water", "beach")], **custom("beach")}, BARE)
    merge(packet, custom(), BARE)
    assert (packet.items(SUBJECT), packet.items(HIERARCHY)) == (["beach"], ["Auto scenes|Built-in|water|beach"])


@pytest.mark.parametrize("form", ['dc:subject="sun">', "><dc:subject>sun</dc:subject>"])
def test_a_keyword_that_is_no_list_becomes_one(form):
    SIDECAR.write_text(f"<rdf:RDF {RDF}><rdf:Description {DC} {form}</rdf:Description></rdf:RDF>")
    write("beach")
    assert fields()[0] == ["sun", "beach"]
    assert SIDECAR.read_text().count("<dc:subject>") == 1


def test_a_new_sidecar_hides_nothing_in_the_photo(exiftool):
    inside = ["-XMP:Rating=5", "-XMP:Subject=Spain", "-HierarchicalSubject=places|Spain", "-IPTC:Keywords=AC/DC"]
    exiftool(*inside, "-IPTC:Caption-Abstract=Grüße", "-IPTC:City=Cádiz", "-EXIF:Artist=Café", "a.jpg")
    before = Path("a.jpg").read_bytes()
    assert write("beach") == ["create"]
    (tags,) = exiftool("-j", "-validate", "-XMP:all", SIDECAR)
    assert tags["TagsList"] == ["places/Spain", "AC／DC", "Auto scenes/Custom/beach"]
    expected = {"Rating": 5, "Description": "Grüße", "City": "Cádiz", "Creator": "Café", "Validate": "OK"}
    assert {name: tags[name] for name in expected} == expected
    assert Path("a.jpg").read_bytes() == before
    exiftool("-XMP:Subject+=later", "a.jpg")
    write("beach")
    assert fields()[2][-1] == "later"


def test_a_jpeg_beside_a_raw_gets_a_sidecar_of_its_own():
    Path("a.nef").touch()
    Path("a.xmp").write_text(STYLES["Lightroom"], "utf-8")
    assert write("city", photo="a.nef") == ["update"]
    raws = Path("a.xmp").read_bytes()
    assert write("beach") == ["create"]
    assert Path("a.xmp").read_bytes() == raws
    assert fields()[1] == ["places|Spain", "Auto scenes|Custom|beach"]
    assert "Grün" in (text := SIDECAR.read_text("utf-8")) and "Exposure2012" not in text


def test_both_names_are_kept_current_and_a_duplicate_is_not():
    for name in ("a.XMP", "a.jpg.xmp", "a_01.jpg.xmp"):
        Path(name).write_text(DARKTABLE)
    assert write("beach") == ["update", "update"]
    assert Path("a_01.jpg.xmp").read_text() == DARKTABLE


def test_no_keyword_makes_and_touches_no_sidecar():
    assert write() == []
    SIDECAR.write_text(DARKTABLE)
    assert write() == ["keep"]


@pytest.mark.parametrize(
    "text",
    [
        DARKTABLE[:-40],
        "<notes/>",
        '<!DOCTYPE x [<!ENTITY e SYSTEM "a.jpg">]>' + sidecar(flat=["X"]).replace("X", "&e;"),
    ],
)
def test_what_is_not_xmp_is_left_alone(text):
    SIDECAR.write_text(text)
    assert write("beach")[0].startswith("not ")
    assert SIDECAR.read_text() == text


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_link_and_a_read_only_sidecar_are_left_alone(dry_run):
    Path("elsewhere").write_text(DARKTABLE)
    SIDECAR.symlink_to("elsewhere")
    Path("a.xmp").write_text(DARKTABLE)
    Path("a.xmp").chmod(0o444)
    assert write("beach", dry_run=dry_run) == ["a symbolic link", "read-only"]
    assert SIDECAR.is_symlink() and SIDECAR.read_text() == Path("a.xmp").read_text() == DARKTABLE


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_permissions_stay_and_the_time_moves_on(mode):
    SIDECAR.write_text(DARKTABLE)
    SIDECAR.chmod(mode)
    os.utime(SIDECAR, (1000, 1000))
    write("beach")
    assert SIDECAR.stat().st_mode & 0o777 == mode
    assert SIDECAR.stat().st_mtime > 1000


@pytest.mark.parametrize("exists", [False, True])
def test_another_programs_edit_meanwhile_wins(exists, monkeypatch):
    def interrupted(*arguments, **more):
        merge(*arguments, **more)
        SIDECAR.write_text(sidecar(rating=1))

    if exists:
        SIDECAR.write_text(DARKTABLE)
    monkeypatch.setattr(writing, "merge", interrupted)
    assert write("beach") == ["another program changed it meanwhile"]
    assert SIDECAR.read_text() == sidecar(rating=1)
    assert sorted(os.listdir()) == ["a.jpg", "a.jpg.xmp"]

import os
from pathlib import Path

import pytest
from PIL import Image

from scenecli.keywords.embedded import embedded_in
from scenecli.keywords.exiftool import argument_file
from scenecli.keywords.merging import CUSTOM, our_keyword

TAGS = ("-XMP:Subject", "-HierarchicalSubject", "-IPTC:Keywords", "-XPKeywords")


@pytest.fixture(autouse=True)
def photo(own_folder):
    Image.new("RGB", (8, 8)).save("a.jpg")


def prepare(*labels, photo="a.jpg"):
    branches = {CUSTOM: [our_keyword(CUSTOM, None, label) for label in labels]}
    Path("k.args").write_bytes(argument_file({photo: branches}))


@pytest.fixture
def embed(exiftool):
    def run(*labels, photo="a.jpg"):
        prepare(*labels, photo=photo)
        exiftool("-@", "k.args")
        return exiftool("-j", *TAGS, photo)[0]

    return run


def test_only_our_keywords_come_and_go(embed, exiftool):
    exiftool("-XMP:Subject=Places", "-XMP:Subject=Spain", "-HierarchicalSubject=Places|Spain", "a.jpg")
    (before,) = exiftool("-j", *TAGS, "a.jpg")
    embed("beach", "Spain")
    now = embed("city")
    assert now["Subject"] == ["Places", "Spain", "city (auto)"]
    assert now["HierarchicalSubject"] == ["Places|Spain", "Auto scenes|Custom|city (auto)"]
    assert embed() == before


@pytest.mark.parametrize("tag", ["XMP:Subject", "IPTC:Keywords", "XPKeywords"])
@pytest.mark.parametrize("later", [False, True])
def test_a_persons_word_outlives_the_same_word_of_ours(tag, later, embed, exiftool):
    if later:
        embed("beach")
    exiftool(f"-{tag}=beach", "a.jpg")
    embed("beach")
    assert embed()[tag.split(":")[-1]] == "beach"


@pytest.mark.parametrize("label", ["beach", "пляж", "long " * 20 + "end"])
def test_copies_that_other_programs_made_go_with_ours(label, embed, exiftool):
    exiftool("-XMP:Subject=mine", "a.jpg")
    embed(label)
    exiftool("-XMP:Subject+=Auto scenes", "-XMP:Subject+=Custom", "a.jpg")
    mirrors = ("-CodedCharacterSet=UTF8", "-IPTC:Keywords<XMP:Subject", f"-XPKeywords=mine;{label} (auto)")
    exiftool(*mirrors, "-IPTCDigest=new", "a.jpg")
    assert embedded_in("a.jpg").iptc_matches_digest
    now = embed("city")
    assert sorted(now["Keywords"]) == sorted(now["Subject"]) == ["Auto scenes", "Custom", "city (auto)", "mine"]
    assert embedded_in("a.jpg").iptc_matches_digest
    assert set(embed().values()) == {"a.jpg", "mine"}


def test_iptc_gets_no_word_that_it_would_garble(embed, exiftool):
    exiftool("-IPTC:Keywords=mine", "a.jpg")
    assert embed("пляж", "city")["Keywords"] == ["mine", "city (auto)"]


@pytest.mark.parametrize("name", ["-é 100%d $x.JPG", "two\n-all=\nlines.jpg"])
def test_names_and_labels_stay_text(name, embed):
    os.rename("a.jpg", name)
    labels = ["<a> & $b", "c\n-all=", "d\\n"]
    assert embed(*labels, photo=f"./{name}")["Subject"] == [f"{label} (auto)" for label in labels]

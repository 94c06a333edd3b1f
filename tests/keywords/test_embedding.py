import os
import subprocess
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
    assert now["Subject"] == ["Places", "Spain", "city"]
    assert now["HierarchicalSubject"] == ["Places|Spain", "Auto scenes|Custom|city"]
    assert embed() == before


def test_running_the_arguments_again_takes_no_word_that_has_become_a_persons(embed, exiftool):
    embed("beach")
    embed("city")
    exiftool("-P", "-XMP:Subject+=beach", "a.jpg")
    subprocess.run(["exiftool", "-@", "k.args"], capture_output=True)
    assert exiftool("-j", *TAGS, "a.jpg")[0]["Subject"] == ["city", "beach"]


@pytest.mark.parametrize("tag", ["XMP:Subject", "IPTC:Keywords", "XPKeywords"])
def test_a_persons_word_outlives_the_same_word_of_ours(tag, embed, exiftool):
    exiftool(f"-{tag}=beach", "a.jpg")
    embed("beach")
    assert embed()[tag.split(":")[-1]] == "beach"


@pytest.mark.parametrize("label", ["beach", "пляж", "long " * 20 + "end"])
def test_copies_that_other_programs_made_go_with_ours(label, embed, exiftool):
    exiftool("-XMP:Subject=mine", "a.jpg")
    embed(label)
    exiftool("-XMP:Subject+=Auto scenes", "-XMP:Subject+=Custom", "a.jpg")
    mirrors = ("-CodedCharacterSet=UTF8", "-IPTC:Keywords<XMP:Subject", f"-XPKeywords=mine;{label}")
    exiftool(*mirrors, "-IPTCDigest=new", "a.jpg")
    assert embedded_in("a.jpg").iptc_matches_digest
    now = embed("city")
    assert sorted(now["Keywords"]) == sorted(now["Subject"]) == ["Auto scenes", "Custom", "city", "mine"]
    assert embedded_in("a.jpg").iptc_matches_digest
    assert set(embed().values()) == {"a.jpg", "mine"}


def test_iptc_gets_no_word_that_it_would_garble(embed, exiftool):
    exiftool("-IPTC:Keywords=mine", "a.jpg")
    assert embed("пляж", "city")["Keywords"] == ["mine", "city"]


@pytest.mark.parametrize("name", ["-é 100%d $x.JPG", "two\n-all=\nlines.jpg"])
def test_names_and_labels_stay_text(name, embed):
    os.rename("a.jpg", name)
    labels = ["<a> & $b", "c\n-all=", "d\\n"]
    assert embed(*labels, photo=f"./{name}")["Subject"] == labels

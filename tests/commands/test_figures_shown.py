"""Figures are true as they are printed, and the result comes first."""

import re
import shutil
from pathlib import Path

from scenecli.images.sample import write_sample

ROW = re.compile(r"^ *([\d.]+%) +(\d+) \(\d+%\) +([\d.]+)%$", re.MULTILINE)


def test_each_threshold_keeps_what_classify_keeps(scene, photos):
    """Each training photo is its own neighbour, so their confidences differ only in the last digits."""
    scene("train", photos, "-m", "tiny", "--set", "k=1")
    rows = ROW.findall(scene("evaluate", "--on", photos, "--keep-duplicates").out)
    assert rows and len({least for least, _, _ in rows}) == len(rows)
    for least, kept, _ in rows:
        answers = scene("classify", photos, "--no-unfamiliar", "--min-confidence", least, "--json").json
        assert sum(each["accepted"] for each in answers) == int(kept)


def test_only_a_threshold_worth_using_is_advised(scene, photos):
    scene("train", photos, "-m", "tiny")
    others = write_sample(Path("others"), range(20, 40), ["beach", "city", "forest"])
    (others / "beach").rename(others / "was beach")
    (others / "city").rename(others / "beach")
    printed = scene("evaluate", "--on", others).out
    assert ROW.search(printed) and "--min-confidence" not in printed


def test_compare_leads_with_its_verdict(scene, photos, monkeypatch):
    scene("train", photos, "-m", "tiny")
    scene("train", "-m", "color")
    first, *_, last = scene("compare", 1, 2).out.splitlines()
    assert first.startswith("Run 2 ") and last.startswith("All ")
    monkeypatch.setattr("scenecli.views.scoring.compare.FEW_CLASSES", 2)
    assert scene("compare", 1, 2).out.splitlines()[-1] == first


def test_a_report_on_few_photos_is_worded_as_the_terminal_is(scene, photos):
    scene("add", photos)
    scene("add", write_sample(Path("more"), range(20, 22), ["beach"]), "--dataset", "photos", "--split", "test")
    scene("train", "-m", "tiny")
    scene("train", "-m", "color")
    shutil.copy(scene("images", "--split", "train", "--json").json[0]["path"], "more/beach/copy.jpg")
    assert "1 photo, as the model had seen it or a relative" in scene("evaluate").out
    assert scene("report", 1, 2, "-o", "page.html").out.endswith("Open that page in a browser.\n")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "1 more excluded, as the model had seen it or a relative" in page
    assert not re.search(r'<td class="n[^>]*>\d+\.\d%|\.\d% mean per class', page)

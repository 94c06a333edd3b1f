import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

from scenecli.analysis import metrics
from scenecli.views.confusion import ConfusionMatrix

ODD_CLASSES = {"beach": "=1+1", "city": "a[bold]:smile:\x1b[31m", "forest": os.fsdecode(b"caf\xe9")}


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "scenecli", *arguments], capture_output=True, check=True)


def test_odd_names_stay_text_everywhere(scene, photos):
    for old, new in ODD_CLASSES.items():
        (photos / old).rename(photos / new)
    (photos / "=1+1" / "beach-000.jpg").rename(photos / "=1+1" / "img[red].jpg")
    scene("train", photos, "-m", "color", "--name", "a[/b]")
    for arguments in [["add", photos], ["evaluate"], ["images"], ["show"], ["classify", photos]]:
        printed = scene(*arguments).out
        assert "a[bold]:smile:\\x1b[31m" in printed or "a[bold]:smile:\\x1b" in printed
        assert "\x1b" not in printed
    assert "img[red].jpg" in scene("images").out
    assert "a[/b]" in scene("runs").out
    assert "'[/x]'" in scene("show", "[/x]", status=2).err
    assert "=1+1" in scene("evaluate", "--json").json["classes"]
    rows = list(csv.reader(io.StringIO(run("evaluate", "--csv").stdout.decode(errors="surrogateescape"))))
    assert "'=1+1" in [row[0] for row in rows]


def rendered(renderable, width):
    console = Console(width=width, file=io.StringIO())
    console.print(renderable, crop=False)
    return console.file.getvalue().splitlines()


@pytest.mark.parametrize(("classes", "width", "shown"), [(15, 80, 15), (15, 40, 7), (100, 80, 17), (2, 20, 2)])
def test_the_confusion_matrix_fits(classes, width, shown):
    counts = np.eye(classes, dtype=int) * 250
    counts[classes - 1, 0] = 77
    lines = rendered(ConfusionMatrix([f"LivingRoom{n}" for n in range(classes)], counts.tolist()), width)
    assert max(map(len, lines)) <= width
    assert sum("250" in line for line in lines) == shown
    assert "77" in lines[-1]


SCENES = (
    "Bedroom Coast Forest Highway Industrial InsideCity Kitchen LivingRoom Mountain Office OpenCountry Store Street "
    "Suburb TallBuilding"
)


@pytest.mark.parametrize(
    ("names", "width", "headings"),
    [
        (SCENES.split(), 80, [name[:3] for name in SCENES.split()]),
        (SCENES.split(), 220, SCENES.split()),
        (["beach", "city", "居間"], 80, ["beach", "city", "居間"]),
        (["airport", "airplane", "airfield"], 27, ["airpo", "airpl", "airfi"]),
        (["airport", "airplane", "airfield"], 23, ["airpor", "airpla", "airfie"]),
        ([f"{'a long start ' * 5}{end}" for end in "xy"], 20, ["1", "2"]),
    ],
)
def test_the_confusion_matrix_heads_its_columns_so_that_they_can_be_told_apart(names, width, headings):
    _, above, *lines = rendered(ConfusionMatrix(names, (np.eye(len(names), dtype=int) * 250).tolist()), width)
    written = [line.removeprefix("true").split() for line in lines[: -len(names)]]
    assert above.strip() == "predicted"
    assert ["".join(pieces) for pieces in zip(*written, strict=True)] == headings
    assert [line.partition("  ")[0].partition(" 250")[0][-1] for line in lines[-len(names) :]] == [n[-1] for n in names]


def test_metrics_on_worked_examples():
    assert metrics.wilson_interval(81, 263) == pytest.approx([0.2553, 0.3662], abs=1e-4)
    confusion = np.array([[9, 1, 0], [1, 1, 0], [0, 0, 0]])
    assert metrics.mean_class_accuracy(confusion)[0] == pytest.approx(0.7)
    assert [(row.accuracy, row.precision, row.f1) for row in metrics.class_scores("abc", confusion)] == [
        (0.9, 0.9, 0.9),
        (0.5, 0.5, 0.5),
        (None, None, None),
    ]
    confidence, right = np.array([1.0, 1.0, 0.5, 0.5]), np.array([True, False, True, False])
    assert metrics.calibration_error(confidence, right) == pytest.approx(0.25)
    assert [(row.coverage, row.accuracy) for row in metrics.accuracy_by_coverage(confidence, right)] == [
        (1, 0.5),
        (0.5, 0.5),
    ]


def test_a_closed_pipe_is_a_quiet_exit(project, sample):
    project.train(sample, method="tiny")
    for arguments in (["images"], ["images", "--json"], ["classify", str(sample), "--jsonl"]):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([sys.executable, "-m", "scenecli", *arguments], stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        assert b"Error" not in done.stderr and b"Traceback" not in done.stderr
    assert all(job.status != "running" for job in project.jobs())


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "scenecli", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_start_up_loads_nothing_heavy(project, sample):
    project.train(sample, method="color")
    project.evaluate()
    heavy = {"torch", "sklearn", "numba", "scipy", "matplotlib", "textual", "alembic", "tifffile", "rawpy"}
    assert not imported_by("--help") & (heavy | {"numpy", "sqlalchemy"})
    for query in ("runs", "show", "datasets"):
        assert not imported_by(query) & (heavy | {"numpy"})
    assert not imported_by("methods") & heavy
    assert "torch" not in imported_by("train", "--method", "color")


def test_tables_stay_readable_in_40_columns(scene, photos, monkeypatch):
    (photos / "city").rename(photos / "laundromats")
    monkeypatch.setenv("COLUMNS", "40")
    added = scene("add", photos).out
    scene("train", "--method", "color")
    for printed in (added, scene("evaluate").out):
        assert any(line.startswith("laundromats ") for line in printed.splitlines())
        tables = [part for part in printed.split("\n\n") if "───" in part or part.startswith("Confusion")]
        assert max(len(line) for part in tables for line in part.splitlines()) <= 40
    assert "photos (current)" in scene("datasets").out


def test_top_adds_the_runners_up_to_csv_which_still_reads_back_as_guesses(scene, project, photos):
    (photos / "beach").rename(photos / "=1+1")
    (photos / "city").rename(photos / "train")
    project.train(photos, method="color")
    # Photos whose runner-up is `train`, so that its column looks like one of splits.
    answers = project.classify(photos, unfamiliar=False)
    asked = [each for each in answers if each.top[1].label == "train"]
    command = ["classify", "absent.jpg", *(each.path for each in asked), "--csv", "--no-unfamiliar"]
    plain = next(csv.reader(io.StringIO(scene(*command, status=3).out)))
    assert not any(title[-1].isdigit() for title in plain)

    written = scene(*command, "--top", "3", status=3).out
    unreadable, *rows = csv.DictReader(io.StringIO(written))
    assert list(unreadable) == plain + [
        f"{name}_{rank}" for rank in (2, 3) for name in ("label", "confidence", "score")
    ]
    assert unreadable["error"] and not unreadable["label_2"]
    for row, answer in zip(rows, asked, strict=True):
        assert [row["label"], row["label_2"], row["label_3"]] == [each.label.replace("=", "'=") for each in answer.top]
        assert float(row["confidence_3"]) == pytest.approx(answer.top[2].confidence, abs=1e-5)
    assert scene(*command, "--top", "99", status=3).out == written

    Path("guesses.csv").write_text(written)
    assert "splits" not in project.add("guesses.csv").reading
    project.export_labels("read.csv")
    with open("read.csv") as file:
        read = {os.path.abspath(row["path"]): (row["label"], row["label_origin"]) for row in csv.DictReader(file)}
    assert read == {each.path: (each.label.replace("=", "'="), "suggested") for each in asked}

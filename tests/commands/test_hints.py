"""Every command that a message suggests must work as it is printed."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest

from scenecli.cli.app import root_command

ROOT = Path(__file__).parents[2]
# What a hint may hold without quoting it, each with a sample.
SAFE = {
    r"(\w+\.)?(id|run|run_id|row_id)": "1",
    r"(command_line\.)?dataset_flag\(.*\)|flag": " --dataset 'my photos'",
    r"(command_line\.)?quote\(.*\)|source|quoted": "'my photos'",
    r"kind": "words",
    r"suited\[0\]|DEFAULT_METHOD": "spm",
    r"shares": "--test 20",
}


def sample_of(expression):
    return next((text for pattern, text in SAFE.items() if re.fullmatch(pattern, expression)), "<unquoted>")


def text_of(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(
            part.value if isinstance(part, ast.Constant) else sample_of(ast.unparse(part.value)) for part in node.values
        )
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def hints_in(file):
    tree = ast.parse(file.read_text(encoding="utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    # A command's docstring is its help.
    unread = set() if file.parent.name == "cli" else docstrings
    unread |= {part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in ast.walk(tree):
        if node not in unread:
            yield from re.findall(r"`scene ([^`]+)`", text_of(node))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "next_step":
            words = [text_of(word) or "1" for word in node.args[1:] if not isinstance(word, ast.Starred)]
            yield shlex.join(words)


def test_every_hint_in_the_source_parses():
    files = [*(ROOT / "scenecli").rglob("*.py"), *(ROOT / "store").rglob("*.py")]
    hints = {(file.name, line) for file in files for line in hints_in(file)}
    assert len(hints) > 50
    root, refused = root_command(), []
    for where, line in sorted(hints):
        words = shlex.split(line)
        name, *rest = words[2:] if words[0] == "--store" else words
        try:
            assert "<unquoted>" not in line
            if name.startswith("--"):
                root.make_context("scene", words)
            else:
                root.commands[name].make_context(name, rest)
        except Exception as error:
            refused.append((where, line, repr(error)))
    assert not refused


def suggested(printed):
    return [shlex.split(line)[1:] for line in re.findall(r"(?:`|^  )(scene [^`\n]+)", printed, re.MULTILINE)]


def test_next_steps_lead_on_with_the_store_the_run_and_the_photos(scene, photos):
    store = ["--store", "my store.db"]
    trained = scene("train", photos, "-m", "tiny", *store).out
    scene("train", "-m", "color", *store)
    assert trained.startswith("Validation accuracy")
    showing, scoring = suggested(trained)
    assert "1: tiny" in scene(*showing).out and "1: tiny" in scene(*scoring).out

    (photos / "city" / "city-000.jpg").rename(photos / "beach" / "stray.jpg")
    scored = scene(*scoring, "--on", photos, "--keep-duplicates", "--exclude", "forest").out
    assert scored.startswith("Accuracy") and re.search(r"Run 1: accuracy .*\nNext.*\n.*\n\Z", scored)
    assert re.search("Confidence at least +Photos kept +Right", scored)
    (listing,) = suggested(scored)
    wrong = scene(*listing, "--json").json
    figures = scene(*scoring, "--on", photos, "--keep-duplicates", "--exclude", "forest", "--json").json
    assert len(wrong) == round((1 - figures["accuracy"]) * figures["images"]) > 0
    assert not Path(".scenes").exists()


def test_a_run_with_nothing_left_to_score_leads_to_classify(scene, photos):
    *_, labelling = suggested(scene("train", photos, "-m", "tiny", "--all").out)
    assert "beach" in scene(*(photos if word == "PHOTOS" else word for word in labelling)).out


def test_the_hint_of_an_error_names_its_dataset_and_store(scene, photos, sample):
    scene("add", photos, "--dataset", "it's mine", "--split", "train", "--store", "s.db")
    scene("train", "-m", "tiny", "--store", "s.db")
    scene("add", sample, "--store", "s.db")
    _, splitting = suggested(scene("--store", "s.db", "evaluate", 1, status=1).err)
    assert scene(*splitting, "--json").json["dataset"] == "it's mine"


def test_help_and_questions_name_the_store_too(scene, photos):
    store = ["--store", "my s.db"]
    scene("add", photos, *store)
    scene("label", photos / "city" / "city-000.jpg", "beach", *store)
    for printed in [
        scene(*store).out,
        scene(*store, "--help").out,
        scene(*store, "rm", "--help").out,
        scene("rm", "--help", *store).out,
        scene("rm", "dataset", "photos", *store, status=2).err,
    ]:
        assert suggested(printed) and all(words[:2] == store for words in suggested(printed)), printed
    assert "`scene rm 3 4`" in scene("rm", "--help").out


def test_long_names_give_way_so_that_no_path_crosses_the_edge(scene, photos, monkeypatch):
    long = "a beach with dunes and a very long name"
    (photos / "beach").rename(photos / long)
    photo = f"photos/{long}/beach-000.jpg"
    shutil.copy(photo, "photos/city/copy.jpg")
    (photos / "forest" / "forest-000.jpg").rename(photos / long / "forest-000.jpg")
    scene("train", "photos", "-m", "color")
    scene("train", "-m", "tiny")
    for path, *command in [
        (photo, "audit", "--run", 1),
        (photo, "images"),
        (photo, "classify", photo, "--top", 3),
        (photo, "classify", photo, "--xmp", "--dry-run", "--min-confidence", 0),
        (photo, "classify", photo, "--into", "out", "--dry-run"),
        (photo, "similar", "photos/city/copy.jpg"),
        (photo, "rm", "image", photo, "photos/city/copy.jpg", "--dry-run"),
        (f"photos/{long}/", "mistakes", 2, "--on", "photos", "--keep-duplicates"),
        (f"photos/{long}/{long[:25]}.scene", "export", 1, f"photos/{long}/{long[:25]}.scene"),
        (f"photos/{long}/{long[:25]}.html", "report", "-o", f"photos/{long}/{long[:25]}.html"),
        (long, "compare", 1, 2),
    ]:
        printed = scene(*command).out
        assert path in printed, command
        assert all(len(line) <= 80 for line in printed.splitlines() if "`scene" not in line), printed

    monkeypatch.delenv("COLUMNS")
    assert re.search(f"^{long} +(train|test) +{photo}$", scene("images").out, re.MULTILINE)


@pytest.mark.parametrize(("older", "slip"), [("dining room", "dinning room"), ("-1 floor", "-1 flor")])
def test_a_new_class_that_nearly_spells_another_comes_with_its_remedy(scene, photos, older, slip):
    (photos / "beach").rename(photos / older)
    scene("add", photos)
    mending, *_ = suggested(scene("label", "--", "photos/city/city-000.jpg", slip).out)
    assert slip in scene("datasets", "--json").json[0]["classes"]
    assert "If you meant" not in scene(*mending).out
    assert set(scene("datasets", "--json").json[0]["classes"]) == {older, "city", "forest"}
    assert "If you meant" not in scene("label", "photos/city/city-001.jpg", "glacier").out
    assert "If you meant" not in scene("label", "--merge", "forest", "forests").out


def test_a_class_that_clip_cannot_read_gets_a_flag_that_works(scene, photos):
    (photos / "forest").rename(photos / "山 forest's")
    training = ["train", photos, "-m", "clip", "-c", "zero-shot"]
    (flag,) = re.findall("`(--set [^`]+)`", scene(*training).err)
    assert "reads English" not in scene(*training, *shlex.split(flag)).err
    assert scene("show", "--json").json["settings"]["names"] == {"山 forest's": "forest's"}


def test_a_threshold_is_typed_as_it_is_printed(scene, photos):
    scene("train", photos, "-m", "tiny")
    scored = scene("evaluate", "--on", photos, "--keep-duplicates").out
    (least,) = re.findall(r"`--min-confidence ([\d.]+%)`", scored)
    kept = int(re.search(rf"^ *{least} +(\d+) ", scored, re.MULTILINE)[1])
    answers = scene("classify", photos, "--no-unfamiliar", "--min-confidence", least, "--json").json
    assert kept <= sum(each["accepted"] for each in answers) < len(answers)
    assert all(each["accepted"] == (each["confidence"] >= float(least[:-1]) / 100) for each in answers)
    assert "80% or 0.8" in scene("classify", photos, "--min-confidence", "most", status=2).err


@pytest.mark.parametrize("columns", [20, 47, 80])
def test_paths_stay_whole_and_lines_unpadded(scene, photos, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    folder = "a folder with a very long name/and another one inside it, just as long as that"
    Path(folder).parent.mkdir()
    photos.rename(folder)
    photo, store = f"{folder}/city/city-000.jpg", ["--store", f"{folder}.db"]
    scene("train", folder, "-m", "color", *store)
    for path, *command in [
        (folder, "evaluate", "--on", folder, "--keep-duplicates"),
        (photo, "classify", photo),
        (photo, "explain", photo),
        (f"{folder}.db", "status"),
        (f"{folder}.db", "show"),
        (f"{folder}.scene", "export", 1, f"{folder}.scene"),
        (f"{folder}.npz", "extract", "-m", "color", "--out", f"{folder}.npz"),
        (f"{folder}.csv", "label", "--export", f"{folder}.csv"),
        (f"{folder} too", "classify", photo, "--into", f"{folder} too"),
        (photo, "rm", "image", photo, "--dry-run"),
        ("Usage", "train", "--help"),
    ]:
        printed = scene(*command, *store).out
        assert path in printed, command
        assert not re.search(" $", printed, re.MULTILINE), command
    assert f"{folder}/absent" in scene("add", f"{folder}/absent", *store, status=1).err
    assert not re.search(" $", scene("--help").out, re.MULTILINE)

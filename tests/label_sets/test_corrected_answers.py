"""`classify --csv`, corrected in a spreadsheet and added."""

import csv
import io
from pathlib import Path

import pytest

from scenecli.errors import SceneError
from tests.label_sets.conftest import labels_in, put_photo


def answers(scene, project):
    project.train(method="tiny")
    for number in range(3):
        put_photo(f"pool/{number}.jpg", 50 + number)
    return list(csv.DictReader(io.StringIO(scene("classify", "pool", "--csv", "--top", "3").out)))


def save(rows):
    with open("fixed.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_several_labels_are_corrected_in_one_column(tagged, scene):
    rows = answers(scene, tagged)
    assert [title for title in rows[0] if title.startswith("label")] == ["labels", "label_origin"]
    rows = [row | {"label_origin": ""} for row in rows]

    save([rows[0] | {"label": "city"}])
    with pytest.raises(SceneError, match="label=labels"):
        tagged.add("fixed.csv", dataset="ds")
    save([rows[0] | {"labels": "city, forest"}])
    with pytest.raises(SceneError, match="semicolons"):
        tagged.add("fixed.csv", dataset="ds")

    save([row | {"labels": cell} for row, cell in zip(rows, ["forest; city", "(none)", ""], strict=True)])
    tagged.add("fixed.csv", dataset="ds")
    assert [labels_in(tagged).get(f"{n}.jpg") for n in range(3)] == [["city", "forest"], [], None]


@pytest.mark.parametrize("several", [True, False])
def test_answers_in_json_lines_keep_their_models_kind(several, photos, project, scene):
    project.train(photos, method="tiny", multi_label=several)
    Path("answers.jsonl").write_text(scene("classify", photos, "--jsonl").out)
    assert project.add("answers.jsonl", dataset="answers").multi_label == several


def test_a_corrected_label_counts_whatever_the_model_thought(photos, project, scene):
    project.add(photos)
    rows = [row | {"accepted": "FALSE", "label": "harbour"} for row in answers(scene, project)]
    save([rows[0] | {"label_origin": "", "label": "beach;city"}, *rows[1:]])
    with pytest.raises(SceneError, match="--multi-label"):
        project.add("fixed.csv", dataset="fixed")

    save([rows[0] | {"label_origin": ""}, *rows[1:]])
    project.add("fixed.csv", dataset="fixed")
    assert labels_in(project) == {"0.jpg": "harbour", "1.jpg": None, "2.jpg": None}
    assert project.progress.said("Took no label from 2 rows")

import csv
import io
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


def ids(rows):
    return [row.run for row in rows]


def test_filters(two, photos):
    two.train(photos, method="color", settings={"C": 10})
    assert ids(two.runs()) == [3, 2, 1]
    for filters, expected in [
        ({"dataset": "sample"}, [2, 1]),
        ({"method": "color"}, [3]),
        ({"classifier": "knn"}, [2, 1]),
        ({"status": "failed"}, []),
        ({"where": ["size=2"]}, [2]),
        ({"where": ["size!=2"]}, [1]),
        ({"where": ["C=10"]}, [3]),
        ({"where": ["C>=10.5"]}, []),
        ({"where": ["k=auto"]}, [1]),
        ({"where": ["normalize=true", "size>2"]}, [1]),
        ({"since": "1h", "until": "2999-01-01"}, [3, 2, 1]),
        ({"since": "2999-01-01T10:00"}, []),
        ({"until": "1h"}, []),
        ({"since": two.show(1).created[:10], "until": two.show(3).created[:10]}, [3, 2, 1]),
        ({"sort": "size"}, [2, 1, 3]),
        ({"sort": "method", "limit": 1}, [3]),
        ({"reverse": True}, [1, 2, 3]),
    ]:
        assert ids(two.runs(**filters)) == expected, filters


@pytest.mark.parametrize(
    "arguments",
    [
        ["--dataset", "smaple"],
        ["--method", "tinny"],
        ["--status", "done"],
        ["--since", "last week"],
        ["--where", "sise=2"],
        ["--where", "size"],
        ["--where", "size>big"],
        ["--sort", "speed"],
        ["--experiment", "none"],
    ],
)
def test_a_slip_in_a_filter_is_named(two, scene, arguments):
    assert scene("runs", *arguments, status=2).err.count("\n") == 1


def test_the_best_are_ranked_on_validation_and_never_on_test(two, scene):
    with closing(sqlite3.connect(two.store_path)) as connection, connection:
        connection.execute("UPDATE runs SET accuracy = id / 2.0")
    assert ids(two.runs(sort="accuracy")) == [2, 1]
    assert ids(two.runs(best=1)) == [1]
    (cell,) = scene("runs", "--table", "--json").json
    assert (cell["method"], cell["dataset"], cell["run"], cell["accuracy"]) == ("tiny", "sample", 1, 0.5)


def test_only_settings_that_differ_are_listed(two):
    two.train(method="color")
    assert [set(row.differing) for row in two.runs()] == [set(), {"size", "k"}, {"size", "k"}]


def test_a_sweep_is_one_row_until_expanded(two, scene):
    sweep = two.sweep({"size": [3, 16]}, method="tiny", name="sizes")
    row = two.runs()[0]
    assert (row.run, row.name, row.trials, row.differing) == (sweep.winner, "sizes", 2, {"size": 16})
    assert (row.computed, row.cached) == (36, 36)
    assert ids(two.runs(expand=True)) == [4, 3, 2, 1] and ids(two.runs(experiment="sizes")) == [4, 3]
    assert re.search(r"s\+ sizes \(2 trials\)", scene("runs").out) and "s* (sizes)" in scene("runs", "--expand").out


def test_names_stay_text_and_rows_fit(added, scene, photos):
    added.train(method="tiny", name="=1+[red]1\x1b")
    added.train(
        photos, dataset="backgrounds5", method="color", classifier="svm-intersection", name="a-rather-long-name"
    )
    out = scene("runs").out
    assert r"=1+[red]1\x1b" in out and max(map(len, out.splitlines())) <= 80
    assert not list(csv.DictReader(io.StringIO(scene("runs", "--csv").out)))[1]["name"].startswith("=")


def test_an_imported_run_names_no_dataset(added, scene, sample):
    draw = added.repeat(2, train=6, method="tiny", keep_models=True).draws[0]
    for run in (added.train(method="tiny", per_class=4).run, draw.run):
        added.export(run, "model.scene")
        command = added.show(added.import_("model.scene").run).command
        assert "--dataset" not in command
        for step in command.replace("PHOTOS", shlex.quote(str(sample))).split(" && "):
            scene(*shlex.split(step)[1:])
        again, first = added.show(added.runs(expand=True)[0].run), added.show(run)
        assert again.origin != "import" and again.details["images"] == first.details["images"]
    assert "(imported)" in scene("runs").out


def test_the_documented_queries_run_and_the_tables_are_all_described(two):
    two.sweep({"k": [1, 3]}, method="tiny", name="k")
    two.repeat(2, train=6, method="tiny", name="curve")
    two.compare([1, 2])
    two.tag(1, "prod")
    page = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert len(queries) >= 6
    with closing(sqlite3.connect(two.store_path)) as connection:
        for query in queries:
            assert connection.execute(query).fetchall(), query
        tables = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'"
        for table, column in connection.execute(tables + " AND m.name NOT LIKE 'sqlite%'"):
            assert f"`{table}`" in page and f"`{column}`" in page, (table, column)

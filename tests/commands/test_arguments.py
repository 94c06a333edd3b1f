import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from scenecli import Project, UsageError

HUGE = "9" * 5000
LARGE = "9" * 400


@pytest.fixture
def two_datasets(project, sample, photos):
    project.train(sample, method="tiny")
    project.train(photos, method="tiny")


def test_arguments_that_disagree_are_refused(scene, two_datasets):
    for line in [
        "evaluate 1 --run 2",
        "evaluate --run 1 --run 2",
        "evaluate 1 --on photos --dataset photos",
        "show 1 --dataset photos",
        "mistakes 1 --dataset photos",
        "report 1 --dataset photos",
        "classify photos --run 1 --dataset photos",
        "view tiny photos/city/city-000.jpg --run 1 --dataset photos",
        "train -m tiny --method color",
        "train -m tiny --set k=1 --set k=3",
        "add photos --labelled --unlabelled",
        "split --reset --seed 3",
        "--store a.db runs --store b.db",
    ]:
        scene(*line.split(), status=2)
    assert scene("evaluate", 1, "--run", 1, "--run", 1, "--dataset", "sample", "--json").json["run"] == 1


def test_an_empty_name_is_never_a_default(scene, project, two_datasets):
    for line in ["evaluate ''", "runs --dataset ''", "--store '' runs", "export 1 --arrays ''", "demo --folder ''"]:
        assert "empty" in scene(*shlex.split(line), status=2).err
    for call in [
        lambda: Project(store=""),
        lambda: project.images(dataset=""),
        lambda: project.evaluate(1, dataset=""),
        lambda: project.runs(dataset=""),
        lambda: project.add("photos", dataset=""),
        lambda: project.classify([""]),
        lambda: project.export(1, arrays=""),
    ]:
        with pytest.raises(UsageError, match="empty"):
            call()


@pytest.mark.parametrize("number", [HUGE, LARGE, "1e300"], ids=["huge", "large", "float"])
def test_an_absurd_number_is_refused(scene, project, sample, number):
    project.train(sample, method="tiny")
    for line in ["show N", "rm N -y", "train -m tiny --set k=N", "repeat -m tiny --train N", "train --per-class N"]:
        scene(*line.replace("N", number).split(), status=2)
    Path("scenes.toml").write_text(f"[knn]\nk = {number}\n")
    scene("train", "-m", "tiny", status=2)


def test_the_home_of_no_user_is_an_ordinary_name(scene, project, sample):
    project.train(sample, method="tiny")
    assert "no folder" in scene("export", 1, "~nouser/m.scene", status=2).err
    assert "no store" in scene("show", "--store", "~nouser/x", status=1).err
    scene("evaluate", "--weights", "~nouser/x")


def in_shell(line):
    command = f"{shlex.quote(sys.executable)} -m scenecli {line}"
    return subprocess.run(command, shell=True, capture_output=True, text=True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("target", ["/dev/full", "&-"])
def test_a_lost_result_fails_and_a_lost_note_does_not(project, sample, target):
    project.add(sample)
    for line in ("datasets", "datasets --json"):
        done = in_shell(f"{line} >{target}")
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    done = in_shell(f"images --csv <&- 2>{target}")
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 46)


def test_ctrl_c_while_the_store_closes_is_quiet(project, sample):
    project.add(sample)
    program = (
        "import signal; from store.database import Store; from scenecli.cli.main import main;"
        "Store.close = lambda store: signal.raise_signal(signal.SIGINT); main()"
    )
    done = subprocess.run([sys.executable, "-c", program, "datasets"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
    assert "sample" in done.stdout

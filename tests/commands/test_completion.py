"""Each value that Tab offers is tried on the real command."""

import io
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from scenecli import Project, SceneError
from scenecli.cli.app import root_command
from scenecli.cli.call import Session
from scenecli.cli.completion.line_completer import LineCompleter
from scenecli.config import hardware
from scenecli.images.sample import write_sample
from tests.tagged_photos import write_tagged

PHOTO = "photos/city/city-000.jpg"


@pytest.fixture(scope="module")
def stocked(sample, tmp_path_factory):
    """Runs that are named, tagged, multi-label, imported, failed and trained on every split; a sweep, a repeat and a
    cross-validation; and datasets with no run and with no labels."""
    folder = tmp_path_factory.mktemp("stocked")
    with Project(folder) as project:
        project.add(shutil.copytree(sample, folder / "spare"), dataset="spare one")
        project.add(write_sample(folder / "pool", range(3), ["desert"]), unlabelled=True)
        project.train(shutil.copytree(sample, folder / "photos"), method="tiny", name="my first")
        project.train(write_tagged(folder / "tagged", train=28, test=7), method="color", name="several")
        project.train(folder / "photos", method="tiny", all=True, name="everything")
        project.export(1, folder / "model.scene")
        project.import_(folder / "model.scene", name="brought")
        project.tag(project.train(method="color").run, "prod")
        project.sweep({"size": [4, 8]}, method="tiny", name="sizes")
        project.repeat(method="tiny", draws=2, name="draws")
        project.repeat(method="tiny", folds=2, name="folds")
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SceneError):

            def fail(*_):
                raise SceneError("The disk is full.")

            patch.setattr("scenecli.jobs.training.fitting.Fitting.run", fail)
            project.train(method="tiny", name="broken")
    return folder


def in_our_shell(line):
    session = Session()
    completer = LineCompleter(root_command(), session.project)
    offered = [each.text for each in completer.get_completions(Document(line), CompleteEvent())]
    for project in session.projects.values():
        project.close()
    return offered


def in_bash(line, scene):
    reply = scene("--complete", f"scene {line}", line.rpartition(" ")[2]).out
    return [each.partition("\t")[0] for each in reply.splitlines()[1:]]


# What is typed, and what follows the value so that the command is whole and changes nothing.
LINES = [
    ("evaluate ", ""),
    ("evaluate --dataset ", ""),
    ("evaluate --split ", ""),
    ("evaluate --keep-duplicates --split ", ""),
    ("evaluate --dataset tagged ", ""),
    ("evaluate prod --dataset ", ""),
    ("evaluate everything --keep-duplicates --split ", ""),
    ("mistakes ", ""),
    ("mistakes --dataset tagged ", ""),
    ("mistakes prod --dataset ", ""),
    ("mistakes --true ", ""),
    ("mistakes several --predicted ", ""),
    ("mistakes folds --true ", ""),
    ("compare prod ", ""),
    ("compare prod 1 --split ", ""),
    ("view confusion ", ""),
    ("view confusion --run ", ""),
    ("view confusion --dataset ", ""),
    ("view --run several ", f" {PHOTO}"),
    ("report --examples 0 f", ""),
    ("report --examples 0 --dataset tagged s", ""),
    ("audit --dataset tagged --run s", ""),
    ("audit --split ", ""),
    (f"similar {PHOTO} --run ", ""),
    (f"explain {PHOTO} --dataset ", ""),
    (f"classify {PHOTO} --dataset tagged --run ", ""),
    ("show several --dataset ", ""),
    ("runs --experiment sizes --where ", "1"),
    ("sweep --dataset photos ", ""),
    ("train -m tiny --dataset ", " --dry-run"),
    ("train -m color --dataset tagged -c ", " --dry-run"),
    ("train --set bins=3 -m co", " --dry-run"),
    ("show ", ""),
    (f"classify {PHOTO} --run ", ""),
    (f"classify {PHOTO} --device ", ""),
    (f"explain {PHOTO} --class ", ""),
    (f"view blocks {PHOTO} --run ", ""),
    ("images --class ", ""),
    ("images --dataset ", ""),
    ("images --split ", ""),
    ("runs --sort ", ""),
    ("runs --status ", ""),
    ("runs --experiment ", ""),
    ("runs --method ", ""),
    ("runs --where ", "1"),
    ("sweep ", ""),
    ("methods ", ""),
    ("rm 1 ", " --dry-run"),
    ("rm sweep ", " --dry-run"),
    ("rm dataset ", " --dry-run"),
    ("train -m color -c ", " --dry-run"),
    ("train photos -m tiny -c ", " --dry-run"),
    ("train -m color+s", " --dry-run"),
    ("train -m color+c", " --dry-run"),
    ("train -c svm-intersection -m ", " --dry-run"),
    ("train -m tiny --set metric=", " --dry-run"),
    (f"view blocks {PHOTO} --set normalize=", ""),
]


@pytest.mark.parametrize(("line", "rest"), LINES)
def test_each_offered_value_is_accepted(scene, stocked, monkeypatch, line, rest):
    monkeypatch.chdir(stocked)
    offered = in_our_shell(line)
    assert offered and in_bash(line, scene) == offered
    for value in offered:
        scene(*shlex.split(f"{line.rpartition(' ')[0]} {value}{rest}"))


@pytest.mark.parametrize("method", ["tiny", "spm", "color+sift", "dinov2"])
def test_each_offered_setting_is_accepted(project, method):
    keys = [key.removesuffix("=") for key in in_our_shell(f"train -m {method} --set ")]
    defaults = {each.key: each.default for each in project.methods(method)[0].settings}
    assert len(keys) > 3
    for key in keys:
        project.recipe(method, settings={key: defaults[key]})


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("search fog --method ", ["clip", "siglip"]),
        ("verify a.jpg --method c", ["color", "classifiers", "clip"]),
        ("similar a.jpg --method s", ["siglip"]),
        ("tag --remove ", ["prod"]),
        ("evaluate ", ["sizes", "7", "prod", "5", "several", "2", "my\\ first", "1"]),
        ("evaluate prod --run ", []),
        ("label --undo --run ", []),
        ("label --export a.csv --dataset p", ["photos"]),
        ("view confusion se", []),
        ("mistakes fo", ["folds"]),
        ("split --rename ", ["train", "test"]),
        ("split --rename test ", ["train", "val"]),
        ("label b", []),
        (f"label {PHOTO} b", ["beach"]),
        ("cd photos/b", ["photos/beach/"]),
        ("cd photos/beach/", []),
        ("ls photos/city/city-000", [PHOTO]),
        ("cle", ["clear"]),
        ("add x --single", ["--single-label"]),
        ("evaluate --json --js", []),
        ("evaluate --json=", []),
        ("show --store= ", []),
        ("split --rename=test ", ["train", "val"]),
    ],
)
def test_what_is_offered(stocked, monkeypatch, line, offered):
    monkeypatch.chdir(stocked)
    assert in_our_shell(line) == offered


def test_the_other_filters_narrow_what_runs_offers(stocked, monkeypatch):
    monkeypatch.chdir(stocked)
    assert "bins=" in in_our_shell("runs --where ") and "size=" in in_our_shell("runs --experiment sizes --where ")
    for filters in ("--experiment sizes", "--method tiny", "--where size=4", "--status failed"):
        assert "bins=" not in in_our_shell(f"runs {filters} --where ")
    assert in_our_shell("runs --dataset tagged --method ") == ["color"]


@pytest.mark.parametrize("line", ["use ", "use run ", "use dataset "])
def test_use_takes_what_it_offers_and_lists_no_more(scene, stocked, monkeypatch, line):
    monkeypatch.chdir(stocked)
    offered = in_our_shell(line)
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}{name}\n" for name in [*offered, "qqq"])))
    refusal = scene("shell", status=2).err
    listed = refusal.partition("Choose from: ")[2].partition(".\n")[0].removesuffix(", …").split(", ")
    assert "'qqq'" in refusal and set(listed) <= set(shlex.split(" ".join(offered)))


def test_a_script_of_typers_is_told_to_upgrade(scene, monkeypatch):
    monkeypatch.setenv("_SCENE_COMPLETE", "complete_zsh")
    outcome = scene(status=2)
    assert "--install-completion" in outcome.err and not outcome.out


def test_the_store_on_the_line_is_the_one_that_is_asked(stocked):
    store = stocked / ".scenes" / "scenes.db"
    assert in_our_shell(f"show --store {store} pr") == in_our_shell(f"--store {store} show pr") == ["prod"]
    assert in_our_shell("show pr") == []


@pytest.mark.parametrize(
    ("built_for", "version", "failure", "cards", "offered"),
    [
        ("12.4", 12020, 0, 1, True),
        (None, 12020, 0, 1, False),
        ("13.0", 12020, 0, 1, False),
        ("12.4", 12020, 803, 1, False),
        ("12.4", 12020, 0, 0, False),
    ],
)
def test_cuda_is_offered_only_where_torch_and_the_driver_have_it(
    monkeypatch, tmp_path, built_for, version, failure, cards, offered
):
    def giving(value):
        return lambda pointer: setattr(pointer._obj, "value", value) or 0

    driver = SimpleNamespace(
        cuInit=lambda _: failure, cuDriverGetVersion=giving(version), cuDeviceGetCount=giving(cards)
    )
    monkeypatch.setattr(hardware, "_cuda_driver", lambda: driver)
    Path("torch").mkdir()
    Path("torch/__init__.py").write_text("raise AssertionError('Tab must not import torch')")
    Path("torch/version.py").write_text(f"cuda = {built_for!r}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    assert in_our_shell("classify a.jpg --device c") == ["cpu", "cuda"][: 1 + offered]

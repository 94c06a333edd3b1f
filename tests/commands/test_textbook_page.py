import re
import shlex
from pathlib import Path

import pytest

from scenecli.images.sample import write_sample
from tests.features.narrow_vgg import write_narrow_vgg

PAGE = (Path(__file__).parents[2] / "docs" / "textbook.md").read_text(encoding="utf-8")
TABLE = "\n".join(line for line in PAGE.splitlines() if line.startswith("|"))
# Each dataset's commands, from its `scene add` on.
PARTS = [re.findall(r"`scene ([^`]+)`", part) for part in re.split(r"(?=`scene add )", TABLE)[1:]]
# The sample has too few photos for draws of 100.
SMALLER = ("--draws 100 --train 100 --test 100", "--draws 2 --train 9 --test 3")


@pytest.mark.parametrize("commands", PARTS, ids=[part[0].rpartition("/")[2] for part in PARTS])
def test_every_command_runs(scene, commands, monkeypatch, tmp_path):
    folder = write_sample(tmp_path / commands[0].removeprefix("add "), range(8), ["beach", "city", "forest"])
    for name, photo in zip("ABC", sorted(folder.glob("*/*-000.jpg")), strict=True):
        Path(f"{name}.jpg").write_bytes(photo.read_bytes())
    write_narrow_vgg(monkeypatch, tmp_path)
    Path("scenes.toml").write_text("[mlp]\nepochs = 2\n[cnn]\nepochs = 2\n")
    for command in commands:
        weights = ["--weights", tmp_path] if command.startswith(("train", "evaluate", "verify")) else []
        outcome = scene(*shlex.split(command.replace(*SMALLER)), *weights)
        assert outcome.out and "failed" not in outcome.out + outcome.err, command


def test_no_command_on_the_page_is_left_out():
    assert sum(map(len, PARTS)) == len(re.findall(r"`scene (?!add`)", PAGE)) > 20


def test_a_parameter_count_is_of_the_network_that_was_trained():
    commands = [command for part in PARTS for command in part]
    counted = [command.removesuffix(" --dry-run") for command in commands if command.endswith("--dry-run")]
    assert counted and set(counted) <= set(commands)

import signal
import subprocess
import sys
import time

from benchmarks.faults import torment


def start(*arguments):
    command = [sys.executable, "-m", "scenecli", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_kills_and_a_full_disk_lose_nothing(sample):
    struck = torment(sample, ["SIGKILL"] * 4 + ["file limit"] * 4)
    assert struck == {"SIGKILL": 4, "file limit": 4}


def test_a_killed_training_is_seen_and_its_finished_batches_are_kept(project, sample):
    project.add(sample)
    training = start("train", "--method", "spm", "--set", "words=20", "--set", "augment=20", "--name", "long")
    wait_for(lambda: "view 2" in project.jobs()[0].stage)
    assert project.runs()[0].status == "running"
    training.send_signal(signal.SIGKILL)
    training.communicate()
    assert (project.runs()[0].status, project.jobs()[0].status) == ("interrupted", "interrupted")
    assert project.train(method="spm", settings={"words": 20, "augment": 1}, name="long").computed == 0


def test_ctrl_c_ends_with_130(project, sample):
    project.add(sample)
    training = start("train", "--method", "spm", "--set", "augment=20")
    wait_for(lambda: "Extracting features" in project.jobs()[0].stage)
    training.send_signal(signal.SIGINT)
    assert "Traceback" not in training.communicate()[1]
    assert (training.returncode, project.runs()[0].status) == (130, "interrupted")


def test_first_commands_trainings_gc_and_a_reader_at_once(project, sample):
    spm = ["--method", "spm", "--set", "words=20", "--set", "scales=[1]"]
    commands = [start("train", sample, *spm), start("train", sample, *spm), start("train", sample, "--method", "color")]
    while any(command.poll() is None for command in commands):
        if project.exists:
            project.gc()
            project.jobs()
        time.sleep(0.05)
    assert [command.returncode for command in commands] == [0] * 3
    said = [line for command in commands for line in command.communicate()[1].splitlines()]
    assert [line for line in said if not line.startswith(("Waiting", "Reading:"))] == []
    assert [(each.dataset, each.images) for each in project.datasets()] == [("sample", 45)]
    assert [run.status for run in project.runs()] == ["finished"] * 3
    assert project.status(check=True).problems == []


def test_ctrl_c_is_heard_while_another_command_holds_the_store(project, sample):
    project.add(sample)
    training = start("train", "--method", "spm", "--set", "augment=20")
    wait_for(lambda: "Extracting features" in project.jobs()[0].stage)
    with project.open_store().write():
        time.sleep(1)
        training.send_signal(signal.SIGINT)
        training.communicate(timeout=60)
    assert (training.returncode, project.runs()[0].status) == (130, "interrupted")

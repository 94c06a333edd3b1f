import asyncio
import os
import signal
import subprocess
import sys

from scenecli import Project
from scenecli.progress import Epoch
from scenecli.tui import project_app, snapshot
from store import runs


async def test_an_empty_folder_shows_how_to_begin_on_every_screen_and_stays_empty(dash, tmp_path):
    async with dash() as user:
        await user.sees("There are no photos here yet", "scene demo")
        await user.press("2", sees="Add some photos first")
        await user.press("3", "enter", "D", "e", "r", sees="No runs yet")
        await user.press("4", "enter", "s", "]", "o", sees="No photos yet")
        await user.press("5", sees="built-in scenes")
        await user.press("f", sees="A photo, or a folder of them")
        await user.press("escape")
        await user.press("6", "enter", "space", "u", "S", sees="Press P")
        await user.hears("no photos yet")
    assert not list(tmp_path.iterdir())


async def test_it_shows_the_balance_the_cache_and_the_runs_by_validation(dash, trained):
    best, other = sorted(trained.runs(), key=lambda run: (-run.validation_accuracy, run.run))
    async with dash((160, 50)) as user:
        await user.sees(f"cache {trained.status().cache_bytes / 1000:.1f} kB", "Leaderboard of photos")
        assert user.has_in_order(f"{best.run}  {best.method}", f"{other.run}  {other.method}")
        assert any(line.split()[1:5] == ["city", "11", "5", "16"] for line in user.lines)
        await user.press("enter", sees=f"Run {best.run}: {best.method}")
        await user.press("escape", "shift+tab", "down", "enter", sees=["class: city", "1 of 16"])


async def test_it_follows_a_job_and_its_curves_that_it_did_not_start(dash, trained):
    async with dash() as user:
        with trained.job("train", "mlp on photos") as job:
            columns = {
                "origin": "train",
                "method": "mlp",
                "classifier": "mlp",
                "request": {"settings": {}, "per_class": None, "all": False},
                "settings": {},
                "seed": 0,
            }
            job.run_id = runs.begin(job.store, job.id, **columns)
            job.stage("Extracting features", 200)
            await user.sees("● train mlp on photos", "Extracting", "0/200")
            job._reported = 0
            job.advance(50)
            await user.sees("50/200", "/s", "left", "● 25%")
            job.epoch(Epoch(1, 1.5, 0.4, 1.6, 0.3))
            job.epoch(Epoch(2, 0.75, 0.8, 0.9, 0.6))
            await user.sees("Run 3, epoch 2", "Loss ●0.75 ■0.90", "Accuracy ●80% ■60%")
        await user.sees("✓ train mlp on photos")


WAITING = """
import signal, time, scenecli
signal.signal(signal.SIGINT, signal.default_int_handler)
with scenecli.Project().job("extract", "slowly"):
    time.sleep(300)
"""


async def test_it_cancels_the_job_of_another_process_after_asking(dash, trained):
    root = os.path.dirname(os.path.dirname(sys.modules["scenecli"].__file__))
    other = subprocess.Popen([sys.executable, "-c", WAITING], stderr=subprocess.DEVNULL, env={"PYTHONPATH": root})
    try:
        async with dash() as user:
            await user.sees("● extract slowly")
            await user.press("x", sees=f"process {other.pid}")
            await user.press("n", sees="? help")
            assert trained.jobs()[0].status == "running"
            await user.press("x", sees="Cancel job")
            await user.press("y", sees="■ extract slowly")
        assert other.wait() == -signal.SIGINT
    finally:
        other.kill()


async def test_help_palette_theme_mouse_and_datasets(dash, trained, sample):
    trained.add(sample)
    async with dash() as user:
        await user.sees("Leaderboard of sample", "No runs yet")
        await user.answer("d", "Type to narrow", "pho")
        await user.sees("Leaderboard of photos")
        await user.press("?", sees=["never on test", "add photos", "light or dark theme"])
        await user.press("escape", "T")
        assert not user.app.current_theme.dark
        await user.click_on("3 Runs")
        await user.click_on("tiny", times=2)
        await user.sees("Confusion", "w worst")
        await user.click_on("esc back")
        await user.sees("2 runs")
        await user.press(":", *"go to cl", sees="Go to classify")
        await user.until(lambda: "Go to runs" not in user.text)
        await user.press("enter", sees="Press f to choose")


async def test_a_fault_is_a_message_and_the_dashboard_goes_on(dash, trained, monkeypatch):
    async with dash() as user:
        with monkeypatch.context() as broken:
            broken.setattr(Project, "jobs", lambda _: 1 / 0)
            trained.rename(1, "later")
            await user.hears("ZeroDivisionError")
        await user.sees("later")
        assert len(user.messages) == 1
        dash.faults.clear()


def test_a_new_job_is_seen_at_one_look_and_the_lists_at_the_next(trained):
    before = snapshot.take(trained, snapshot.Snapshot())
    trained.rename("1", "renamed")
    with trained.job("extract", "elsewhere"):
        first = snapshot.take(trained, before)
        second = snapshot.take(trained, first)
        opening = snapshot.take(trained, snapshot.Snapshot())
    assert [job.title for job in snapshot.live(first.jobs)] == ["elsewhere"]
    assert first.runs is before.runs and first.lists_due
    for whole in (second, opening):
        assert "renamed" in [run.name for run in whole.runs] and not whole.lists_due


async def test_a_look_that_falls_due_as_it_quits_is_no_fault(dash, trained):
    async with dash() as user:
        await user.sees("Leaderboard of")
        user.app.on_unmount()
        await asyncio.sleep(3 * project_app.POLL_SECONDS)
    assert not dash.faults

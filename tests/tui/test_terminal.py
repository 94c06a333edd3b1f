import os
import signal
import sys
from functools import partial

import pexpect
import pytest

from scenecli import UsageError
from scenecli.tui.app import Dashboard


def test_without_a_terminal_it_refuses_in_one_line(scene):
    outcome = scene("dash", status=1)
    assert (outcome.out, outcome.err.count("\n")) == ("", 1)
    assert "needs a terminal" in outcome.err


def test_an_unknown_dataset_is_refused_before_the_screen_is_taken(trained):
    with pytest.raises(UsageError, match="Did you mean 'photos'"):
        Dashboard(trained, "fotos")


def test_train_watch_cancel_and_quit_in_a_real_terminal(trained, tmp_path):
    (tmp_path / "scenes.toml").write_text('method = "mlp"\n[mlp]\nepochs = 100000\n')
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"}

    def opened():
        arguments = ["-m", "scenecli", "dash"]
        # As in a script's background job, whose children would inherit it.
        deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
        return pexpect.spawn(
            sys.executable, arguments, env=environment, dimensions=(30, 100), timeout=120, preexec_fn=deaf
        )

    def press(key, then):
        terminal.send(key)
        terminal.expect_exact(then)

    try:
        terminal = opened()
        terminal.expect_exact("Leaderboard")
        press("2", "--method mlp")
        press("t", "train mlp on photos")
        press("q", "Still running: train mlp")
        terminal.expect(pexpect.EOF)
        terminal.close()
        assert terminal.exitstatus == 0

        terminal = opened()
        terminal.expect_exact("Run 3, epoch")
        press("x", "Cancel train mlp on photos")
        press("y", "interrupted")
        press("q", pexpect.EOF)
        terminal.close()
        assert terminal.exitstatus == 0
        assert trained.show(3).status == "interrupted"
    finally:
        terminal.close(force=True)
        for job in trained.jobs():
            if job.status == "running":
                os.kill(job.pid, signal.SIGKILL)


@pytest.mark.parametrize(("name", "colours"), [("xterm", "38;5;"), ("alacritty", "38;2;")])
def test_photos_have_colours_over_ssh_which_drops_colorterm(trained, name, colours):
    local = ("COLORTERM", "TMUX", "NO_COLOR", "TEXTUAL_COLOR_SYSTEM")
    environment = {key: value for key, value in os.environ.items() if key not in local} | {"TERM": name}
    with pexpect.spawn(sys.executable, ["-m", "scenecli", "dash"], env=environment, timeout=120) as terminal:
        terminal.expect_exact("Leaderboard")
        terminal.send("4")
        terminal.expect_exact("▀".encode())
        assert colours.encode() in terminal.before.rpartition(b"\x1b[")[2]

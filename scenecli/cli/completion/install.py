"""The scripts that bring Tab to bash, zsh and fish, and where each shell looks for its own."""

import os
from importlib import resources
from pathlib import Path

import shellingham

from scenecli.errors import UsageError

SHELLS = ("bash", "zsh", "fish")


def current_shell() -> str:
    try:
        name = shellingham.detect_shell()[0]
    except shellingham.ShellDetectionFailure:
        name = Path(os.environ.get("SHELL", "")).name
    if name not in SHELLS:
        raise UsageError("Run this in bash, zsh or fish. Elsewhere, `scene shell` has completion of its own.")
    return name


def script(shell: str) -> str:
    return (resources.files(__package__) / f"scene.{shell}").read_text(encoding="utf-8")


def install(shell: str) -> Path:
    """Write the script, over any earlier one, and have new shells load it. Returns its path."""
    home = Path.home()
    if shell == "bash":
        path = home / ".bash_completions" / "scene.sh"
        quoted = str(path).replace("'", r"'\''")
        _add_line(home / ".bashrc", f"source '{quoted}'")
    elif shell == "zsh":
        path = home / ".zfunc" / "_scene"
        _add_line(
            Path(os.environ.get("ZDOTDIR") or home) / ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit"
        )
    else:
        path = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "fish" / "completions" / "scene.fish"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script(shell), encoding="utf-8", newline="\n")
    return path


def _add_line(startup: Path, line: str) -> None:
    """As bytes, since the user's file may be in any encoding."""
    added = os.fsencode(line)
    if not (startup.exists() and added in startup.read_bytes().splitlines()):
        with startup.open("ab") as file:
            file.write(b"\n" + added + b"\n")

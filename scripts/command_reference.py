"""Write docs/commands.md from the commands' own help: python scripts/command_reference.py"""

import inspect
from pathlib import Path
from typing import Any

from scenecli.cli.app import root_command

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
SHARED = {"--json", "--csv", "--store", "--device", "--precision", "--weights", "--cluster"}

PREFACE = """\
# Commands

`scripts/command_reference.py` makes this page from `--help`. [Scripting](scripting.md) gives the JSON, the exit
statuses and the rules for the default dataset and run.

## Shared flags

| Flag | Meaning |
| --- | --- |
"""


def row(parameter: Any) -> str:
    names = (
        parameter.metavar
        if parameter.param_type_name == "argument"
        else ", ".join(parameter.opts + parameter.secondary_opts)
    )
    value = f" {parameter.metavar}" if parameter.param_type_name == "option" and parameter.metavar else ""
    default = "" if parameter.default in (None, False, True) else f" Default: {parameter.default}."
    return f"| `{names}{value}` | {parameter.help or ''}{default} |"


def reference() -> str:
    shared, sections, panel = {}, [], None
    for name, command in root_command().commands.items():
        if command.rich_help_panel != panel:
            sections.append(f"## {(panel := command.rich_help_panel)}")
        sections += [f"### `scene {name}`", inspect.cleandoc(command.help)]
        own = [each for each in command.params if each.opts[0] not in SHARED]
        common = {each.opts[0]: row(each) for each in command.params if each.opts[0] in SHARED}
        if own:
            sections.append("\n".join(["| Argument | Meaning |", "| --- | --- |", *map(row, own)]))
        if common:
            sections.append(f"Also takes {', '.join(f'`{flag}`' for flag in common)}.")
        shared |= common
    return PREFACE + "\n".join(shared.values()) + "\n\n" + "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

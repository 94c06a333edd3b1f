"""The methods and their settings in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.config.methods import CLASSIFIERS, DEFAULT_METHOD
from scenecli.documents.captions import brief, settings_line
from scenecli.results.training import MethodSummary
from scenecli.views.hints import hint
from scenecli.views.text import plain, table


def methods_view(methods: Sequence[MethodSummary]) -> RenderableType:
    """One method in full, or all of them in brief."""
    if len(methods) == 1:
        (only,) = methods
        rows = [[each.key, brief(each.default), f"{each.help} ({each.accepts})"] for each in only.settings]
        title = plain(f"{only.method} with {only.classifier}. {only.summary}.", "bold")
        return Group(title, "", table(["Setting", "Default", "Meaning"], rows))
    listed = [
        [
            plain(method.method + ("*" if method.method == DEFAULT_METHOD else ""), "bold"),
            method.classifier,
            Text.assemble(method.summary, "\n", (settings_line({s.key: s.default for s in method.settings}), "dim")),
        ]
        for method in methods
    ]
    classifiers = table(["Classifier", "What it is"], ([name, summary] for name, (_, summary) in CLASSIFIERS.items()))
    advice = hint("* is the default. Join methods with +. `scene methods spm` explains each setting.", "dim")
    return Group(table(["Method", "Classifier", "Settings"], listed), "", classifiers, "", advice)

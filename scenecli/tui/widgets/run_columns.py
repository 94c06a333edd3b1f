"""The columns of a list of runs."""

from rich.text import Text

from scenecli.documents.captions import settings_line
from scenecli.results.runs import RunSummary
from scenecli.tui.widgets.listing import Bar, Column
from scenecli.views.text import STATUS_STYLES, plain
from scenecli.wording import duration, score


def names(run: RunSummary) -> str:
    return ", ".join(filter(None, [run.name or run.experiment, *run.tags]))


def _settings(run: RunSummary) -> Text:
    return plain(("exact match  " if run.multi_label else "") + settings_line(run.differing), "dim")


def _validation(run: RunSummary) -> Text:
    if run.status == "finished":
        return plain(score(run.validation_accuracy, run.validation_images), "bold")
    return plain(run.status, STATUS_STYLES[run.status])


RUN: Column[RunSummary] = Column(">Run", lambda run: str(run.run))
NAME: Column[RunSummary] = Column("Name", names, 2)
DATASET: Column[RunSummary] = Column("Dataset", lambda run: run.dataset, 3)
METHOD: Column[RunSummary] = Column("Method", lambda run: run.method)
CLASSIFIER: Column[RunSummary] = Column("Classifier", lambda run: run.classifier, 4)
SETTINGS: Column[RunSummary] = Column("Settings", _settings, 5)
VAL: Column[RunSummary] = Column(">Val", _validation)
VAL_BAR: Column[RunSummary] = Column("", lambda run: Bar(run.validation_accuracy), 7)
TEST: Column[RunSummary] = Column(">Test", lambda run: score(run.accuracy, run.test_images), 1)
TIME: Column[RunSummary] = Column(">Time", lambda run: duration(run.seconds), 6)
STARTED: Column[RunSummary] = Column("Started", lambda run: plain(run.created[5:16].replace("T", " "), "dim"), 8)

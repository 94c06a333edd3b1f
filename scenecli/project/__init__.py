"""The Python API, and the one door for every front end. It never prints.

Each module adds the methods of one subject. They import their job when called, so that a query loads no NumPy.
"""

from scenecli.project.datasets import Datasets
from scenecli.project.experiments import Experiments
from scenecli.project.inspection import Inspection
from scenecli.project.runs import Runs
from scenecli.project.scoring import Scoring
from scenecli.project.training import Training


class Project(Datasets, Training, Scoring, Runs, Experiments, Inspection):
    """The store and the settings that hold for `folder`. docs/python.md is the guide, and docs/api.md the reference."""

"""The Python API, and the one door for every front end. It never prints.

Each module adds one group of methods. They import their job when called, so that a query loads no NumPy.
"""

from scenecli.project.classifying import Classifying
from scenecli.project.datasets import Datasets
from scenecli.project.experiments import Experiments
from scenecli.project.housekeeping import Housekeeping
from scenecli.project.inspection import Insight
from scenecli.project.runs import Runs
from scenecli.project.training import Models
from scenecli.project.transfer import Transfer


class Project(Experiments, Insight, Housekeeping, Transfer, Datasets, Models, Classifying, Runs):
    """The store and the settings that hold for `folder`. See docs/scripting.md."""

"""Sweeps, repeats, pictures and reports."""

from scenecli.project.workspace import Workspace


class Experiments(Workspace):
    pass

"""Checking and improving the photos, their labels and the model."""

from scenecli.project.workspace import Workspace


class Insight(Workspace):
    pass

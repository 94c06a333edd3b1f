"""Keeping house, and moving models."""

from scenecli.project.workspace import Workspace


class Housekeeping(Workspace):
    pass

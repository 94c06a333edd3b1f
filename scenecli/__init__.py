"""A workbench for scene classification."""

"""The work of train, extract and methods."""

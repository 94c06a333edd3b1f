"""The work of sweep, repeat and report."""

"""The work of audit, explain, similar, search, view and verify."""

"""What audit, explain, similar, search, view and verify print."""

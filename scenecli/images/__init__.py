"""Find, list, split and decode photos."""

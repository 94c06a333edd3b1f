"""Tab completion. `offer` decides what may come next, for our shell and the system's alike."""

"""The steps behind the commands, with cache, progress and cancelling."""

"""What a command exits with, when not with 0."""

FAILED = 1
USAGE = 2
SOME_UNREADABLE = 3
# `compare --no-worse-than` could not show it.
NOT_SHOWN = 4
INTERRUPTED = 130

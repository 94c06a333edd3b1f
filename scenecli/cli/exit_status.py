"""What a command exits with, when not with 0."""

FAILED = 1
USAGE = 2
SOME_UNREADABLE = 3
INTERRUPTED = 130

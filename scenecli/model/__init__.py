"""The one path from a file to an answer. It needs no store."""

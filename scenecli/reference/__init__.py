"""Slow, literal definitions that the fast paths are checked against."""

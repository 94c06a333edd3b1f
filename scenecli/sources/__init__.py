"""Folders, lists, archives and splits: which photo has which label."""

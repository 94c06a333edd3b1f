"""The work of runs, show, tag, rename, export, import, rm, gc and status."""

"""What runs, show, tag, rename, export, import, rm, gc and status print."""

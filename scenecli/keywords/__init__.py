"""Keywords in XMP sidecars and inside photos: reading a person's, and keeping ours beside them."""

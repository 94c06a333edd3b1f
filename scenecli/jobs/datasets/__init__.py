"""The work of add, datasets, images, label and split."""

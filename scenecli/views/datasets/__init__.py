"""What add, datasets, images, label and split print."""

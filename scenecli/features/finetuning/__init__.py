"""Training the last blocks of a backbone. These modules import torch."""

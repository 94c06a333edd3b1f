"""The classic features, which need no pretrained weights."""

"""Pretrained networks. Each describes its network, and an engine runs it."""

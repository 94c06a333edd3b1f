"""Support vector machines and their solver."""

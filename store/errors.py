"""The store's one error."""


class StoreError(Exception):
    """The store cannot be opened, read or written. The message gives the cause and the remedy."""

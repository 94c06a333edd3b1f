"""The store's errors."""


class StoreError(Exception):
    """The store cannot be opened, read or written. The message gives the cause and the remedy."""


class Removed(StoreError):
    def __init__(self) -> None:
        super().__init__("A run or dataset that this command was using has been removed meanwhile. See `scene runs`.")

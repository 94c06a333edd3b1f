"""Which errors a front end shows as a plain message."""

from scenecli.errors import SceneError
from store.errors import StoreError

# Their own message says all. Any other is a fault in this program.
EXPECTED = (SceneError, StoreError, OSError, MemoryError)

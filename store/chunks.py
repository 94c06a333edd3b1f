"""Large byte strings, kept in pieces."""

import zlib

from sqlalchemy import Connection, LargeBinary, Table, cast, insert, select

CHUNK_BYTES = 16 << 20


def write(connection: Connection, table: Table, owner_id: int, data: bytes) -> None:
    for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        piece = data[start : start + CHUNK_BYTES]
        connection.execute(insert(table), {"owner_id": owner_id, "position": position, "data": piece})


def read(connection: Connection, table: Table, owner_id: int) -> bytes:
    # One flipped bit can turn a blob into text.
    pieces = select(cast(table.c.data, LargeBinary)).where(table.c.owner_id == owner_id)
    return b"".join(connection.scalars(pieces.order_by(table.c.position)))


def checksum(data: bytes, description: bytes = b"") -> int:
    """Of a byte string, and of the JSON that describes it."""
    return zlib.crc32(data, zlib.crc32(description))

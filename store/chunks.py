"""Large byte strings, kept in pieces."""

from sqlalchemy import Connection, Table, insert, select

CHUNK_BYTES = 16 << 20


def write(connection: Connection, table: Table, owner_id: int, data: bytes) -> None:
    for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        piece = data[start : start + CHUNK_BYTES]
        connection.execute(insert(table), {"owner_id": owner_id, "position": position, "data": piece})


def read(connection: Connection, table: Table, owner_id: int) -> bytes:
    return b"".join(
        connection.scalars(select(table.c.data).where(table.c.owner_id == owner_id).order_by(table.c.position))
    )

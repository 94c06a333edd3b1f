"""What the store holds, what takes its space, and whether it is whole."""

from collections.abc import Iterator, Sequence

from sqlalchemy import JSON, ColumnElement, Connection, LargeBinary, Select, cast, exists, func, literal, select

from store import chunks
from store.database import Store, parsed
from store.errors import StoreError
from store.records import Usage
from store.runs import checked_model
from store.tables import (
    ClaimList,
    datasets,
    descriptors,
    evaluations,
    extractors,
    images,
    metadata,
    model_chunks,
    pictures,
    runs,
    vocabularies,
    vocabulary_chunks,
)

# Of each kind of problem.
NAMED = 20


def holdings(store: Store) -> dict[str, int]:
    with store.read() as connection:
        counts = {
            table.name: select(func.count()).select_from(table) for table in (datasets, images, runs, evaluations)
        }
        counts["images"] = counts["images"].where(images.c.state.in_(["present", "missing"]))
        return {name: connection.execute(query).scalar_one() for name, query in counts.items()}


def _space_query(
    what: str | ColumnElement[str], items: ColumnElement[int], data: ColumnElement[bytes]
) -> Select[str, int, int]:
    """A query whose rows are `Usage`."""
    return select(literal(what) if isinstance(what, str) else what, items, func.sum(func.length(data)))


DESCRIPTOR_SPACE = (
    _space_query(extractors.c.method + " descriptors", func.count(), descriptors.c.data)
    .join_from(descriptors, extractors)
    .group_by(extractors.c.method)
)
VOCABULARY_SPACE = _space_query(
    "vocabularies", func.count(vocabulary_chunks.c.owner_id.distinct()), vocabulary_chunks.c.data
)
THUMBNAIL_SPACE = _space_query("thumbnails", func.count(), pictures.c.thumbnail)
_MODEL_SPACE = _space_query("models", func.count(model_chunks.c.owner_id.distinct()), model_chunks.c.data)


def space(store: Store) -> list[Usage]:
    with store.read() as connection:
        return measured(connection, [DESCRIPTOR_SPACE, VOCABULARY_SPACE, THUMBNAIL_SPACE, _MODEL_SPACE])


def measured(connection: Connection, queries: Sequence[Select[str, int, int]]) -> list[Usage]:
    """The largest first."""
    found = [Usage(*row) for query in queries for row in connection.execute(query) if row[1]]
    return sorted(found, key=lambda each: -each.bytes)


def problems(store: Store) -> list[str]:
    """SQLite's own checks, which read the whole file, and then the rules that the schema cannot state, the JSON
    and the checksums."""
    has_arrays = exists().where(model_chunks.c.owner_id == runs.c.id)
    shortest, longest = (bound(func.length(descriptors.c.data)) for bound in (func.min, func.max))
    rules = {
        "Run {} has lost the arrays of its model.": select(runs.c.id).where(runs.c.model.is_not(None), ~has_arrays),
        "Run {} is not finished but has a model.": select(runs.c.id).where(runs.c.status != "finished", has_arrays),
        "Image {} has no size or thumbnail.": select(images.c.id).where(images.c.hash.not_in(select(pictures.c.hash))),
        "The descriptors of extractor {} differ in length.": select(descriptors.c.extractor_id)
        .group_by(descriptors.c.extractor_id)
        .having(shortest != longest),
    }
    with store.read() as connection:
        found = [
            line for line in connection.exec_driver_sql(f"PRAGMA integrity_check({NAMED})").scalars() if line != "ok"
        ]
        if found:
            return found
        orphans = {(row[0], row[2]) for row in connection.exec_driver_sql("PRAGMA foreign_key_check")}
        found = [f"Rows of {table} point to missing rows of {parent}." for table, parent in sorted(orphans)]
        found += [rule.format(row) for rule, query in rules.items() for row in connection.scalars(query.limit(NAMED))]
        return [*found, *_broken_json(connection), *_failed_checksums(connection)]


def _broken_json(connection: Connection) -> Iterator[str]:
    for table in metadata.tables.values():
        for column in (each for each in table.c if isinstance(each.type, JSON | ClaimList)):
            values = (
                select(func.min(table.primary_key.columns[0]), cast(column, LargeBinary))
                .where(column.is_not(None))
                .group_by(column)
            )
            broken = sorted(row_id for row_id, text in connection.execute(values) if not _parses(text))
            for row_id in broken[:NAMED]:
                remedy = f" Remove it with `scene rm {row_id}`." if table is runs else ""
                yield f"Row {row_id} of {table.name} has broken JSON in `{column.name}`.{remedy}"


def _parses(text: bytes) -> bool:
    try:
        parsed(text)
    except ValueError:
        return False
    return True


def _failed_checksums(connection: Connection) -> Iterator[str]:
    for run_id in connection.scalars(select(runs.c.id).where(runs.c.model.is_not(None))).all():
        try:
            checked_model(connection, run_id)
        except StoreError as error:
            yield str(error)
    for row in connection.execute(select(vocabularies.c.id, vocabularies.c.checksum)).all():
        if chunks.checksum(chunks.read(connection, vocabulary_chunks, row.id)) != row.checksum:
            yield f"Vocabulary {row.id} fails its checksum. No model needs it, and training learns it again."

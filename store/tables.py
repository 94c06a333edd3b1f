"""The schema. A change here needs a migration in store/migrations/versions."""

import json
from functools import lru_cache
from typing import Any

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text
from sqlalchemy.types import TypeDecorator

from store.records import Claim, Claims

metadata = MetaData()


class AnyText(TypeDecorator[str]):
    """Text that may come from a file name. What is not valid UTF-8 is kept as its bytes."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> Any:
        if value is None or value.isascii() or not any("\udc80" <= letter <= "\udcff" for letter in value):
            return value
        return value.encode("utf-8", "surrogateescape")

    def process_result_value(self, value: Any, dialect: Any) -> str | None:
        return value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else value


class ClaimList(TypeDecorator[Claims]):
    """JSON. Most photos of a class share one value, which is parsed once."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Claims | None, dialect: Any) -> str:
        return json.dumps(value)

    def process_result_value(self, value: Any, dialect: Any) -> Claims:
        return _claims(value)


@lru_cache(maxsize=4096)
def _claims(text: str) -> Claims:
    return tuple(claim and Claim(*claim) for claim in json.loads(text))


def _numbered(name: str, *columns: Any) -> Table:
    """A table whose ids are never reused."""
    return Table(name, metadata, Column("id", Integer, primary_key=True), *columns, sqlite_autoincrement=True)


def _owner(name: str, table: str, *, primary_key: bool = False) -> Column[int]:
    """The row that this one belongs to, and is deleted with."""
    key = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Integer, key, nullable=False, primary_key=primary_key, index=not primary_key)


def _link(name: str, table: str) -> Column[int]:
    """A row that this one outlives."""
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="SET NULL"), index=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _chunks(name: str, owner: str) -> Table:
    """One safetensors file per owner, in pieces, since a blob ends at 1 GB."""
    return Table(
        name,
        metadata,
        _owner("owner_id", owner, primary_key=True),
        _required("position", Integer, primary_key=True),
        _required("data", LargeBinary),
    )


datasets = _numbered(
    "datasets",
    _required("name", AnyText, unique=True),
    # How photos that come without a split are given one.
    _required("seed", Integer),
    _required("shares", JSON),
    # The current dataset has the highest.
    _required("named_at", Float),
    # The new names of the sources' classes that `label --merge` joined, by their case-folded old ones.
    _required("merges", JSON, server_default="{}"),
    # Whether each of its photos' labels is a JSON array of names.
    _required("multi_label", Boolean, server_default="0"),
)

sources = _numbered(
    "sources",
    _owner("dataset_id", "datasets"),
    _required("path", AnyText),
    Column("split", Text),
    _required("labelled", Boolean),
    # How it is read: settled by `add`, and null until then.
    Column("reading", JSON(none_as_null=True)),
)

pictures = Table(
    "pictures",
    metadata,
    _required("hash", Text, primary_key=True),
    _required("width", Integer),
    _required("height", Integer),
    _required("thumbnail", LargeBinary),
)

# The contents whose pixels can depend on a model's bands and range. Files that are in no dataset are here too.
encodings = Table(
    "encodings",
    metadata,
    _required("hash", Text, primary_key=True),
    # tiff (an ordinary one), samples, hdr or raw
    _required("encoding", Text),
    # What the samples span; {} for hdr and raw. While it is null, a thumbnail of those three is not to be trusted.
    Column("levels", JSON(none_as_null=True)),
)

relatives = Table(
    "relatives",
    metadata,
    Column("hash", Text, ForeignKey("pictures.hash", ondelete="CASCADE"), primary_key=True),
    # Shared by relatives. A picture has no row until it has been searched for them.
    _required("family", Text, index=True),
    # Both are made from the thumbnail: a hash of its bytes, and a small grey square.
    _required("digest", LargeBinary),
    _required("fingerprint", LargeBinary),
)

images = _numbered(
    "images",
    _owner("dataset_id", "datasets"),
    # Relative to the project's folder when inside it, so that the two can move together.
    _required("path", AnyText),
    _required("hash", Text, index=True),
    _required("size", Integer),
    _required("mtime_ns", Integer),
    Column("label", AnyText),
    Column("split", Text),
    Column("group_name", AnyText),
    # What the sources last said, taken together. Their split overrides one set in the store only when it changes.
    Column("source_label", AnyText),
    Column("source_split", Text),
    # Where `label` comes from: source, merged (the source's label, renamed), user or suggested
    _required("label_origin", Text),
    # present, missing, replaced (another picture has its path), removed, copy (it is in another album too), or
    # skipped (its file is there, but no source gives it any more, or it cannot be read)
    _required("state", Text),
    _required("ctime_ns", Integer, server_default="0"),
    # `label` is derived from these facts. `accepted` marks a label of a person's own that a model had proposed.
    _required("claims", ClaimList, server_default="[]"),
    Column("own_label", AnyText),
    _required("accepted", Boolean, server_default="0"),
    Column("guess", AnyText),
)
Index("ix_images_class", images.c.dataset_id, images.c.state, images.c.label, images.c.split)

label_edits = _numbered(
    "label_edits",
    _owner("image_id", "images"),
    # The edits that one command made, and that are undone together.
    _required("batch", Integer, index=True),
    Column("old_label", AnyText),
    _required("old_origin", Text),
    Column("new_label", AnyText),
    _required("created", Float),
    # label, merge, or move: a file that went to another class's folder, or an edited row
    _required("kind", Text, server_default="label"),
    # The entries of `merges` that it changed, as they were. NULL if, and only if, the dataset had one label a photo.
    Column("old_merges", JSON(none_as_null=True)),
)

# The key that gives each class in the dashboard's Review. A row outlives its class, in case that comes back.
shortcuts = Table(
    "shortcuts",
    metadata,
    _owner("dataset_id", "datasets", primary_key=True),
    _required("key", Text, primary_key=True),
    _required("class", AnyText),
)

vocabularies = _numbered(
    "vocabularies",
    _required("key", Text, unique=True),
    _required("used_at", Float),
    # The CRC-32 of its chunks.
    Column("checksum", Integer),
)
vocabulary_chunks = _chunks("vocabulary_chunks", "vocabularies")

extractors = _numbered(
    "extractors",
    _required("fingerprint", Text, unique=True),
    _required("method", Text),
    # What the fingerprint is the hash of.
    _required("description", JSON),
    # Of each descriptor; null until the first is stored.
    Column("dtype", Text),
    Column("shape", JSON),
    _required("used_at", Float),
)

descriptors = Table(
    "descriptors",
    metadata,
    _owner("extractor_id", "extractors", primary_key=True),
    _required("hash", Text, primary_key=True),
    _required("data", LargeBinary),
)

experiments = _numbered(
    "experiments",
    _required("name", AnyText, unique=True),
    # sweep or repeat
    _required("kind", Text),
    _link("dataset_id", "datasets"),
    _required("plan", JSON),
    _required("created", Float),
)

runs = _numbered(
    "runs",
    Column("name", AnyText, unique=True),
    _link("dataset_id", "datasets"),
    _link("experiment_id", "experiments"),
    # train, trial or import
    _required("origin", Text),
    _required("method", Text),
    _required("classifier", Text),
    # What was asked for, and the settings in force after tuning.
    _required("request", JSON),
    _required("settings", JSON),
    _required("seed", Integer),
    # running, finished, failed or interrupted
    _required("status", Text),
    Column("error", AnyText),
    Column("training_error", Float),
    Column("validation_accuracy", Float),
    Column("accuracy", Float),
    Column("seconds", Float),
    _required("details", JSON),
    Column("model", JSON),
    _required("created", Float),
    # How many photos `accuracy` rests on.
    Column("test_images", Integer),
    # The CRC-32 of `model`, as text, and then of its chunks.
    Column("checksum", Integer),
)
model_chunks = _chunks("model_chunks", "runs")

run_images = Table(
    "run_images",
    metadata,
    _owner("run_id", "runs"),
    _required("hash", Text),
    Column("path", AnyText),
    Column("label", AnyText),
    # train, val or vocabulary: the model has seen it. test: the run has a test set of its own.
    _required("role", Text),
    Column("group_name", AnyText),
)

run_extractors = Table(
    "run_extractors",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    _owner("extractor_id", "extractors", primary_key=True),
)

run_vocabularies = Table(
    "run_vocabularies",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    _owner("vocabulary_id", "vocabularies", primary_key=True),
)

epochs = Table(
    "epochs",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    _required("epoch", Integer, primary_key=True),
    Column("loss", Float),
    Column("accuracy", Float),
    Column("validation_loss", Float),
    Column("validation_accuracy", Float),
)

tags = Table("tags", metadata, _required("name", AnyText, primary_key=True), _owner("run_id", "runs"))

evaluations = _numbered(
    "evaluations",
    _owner("run_id", "runs"),
    # `source` is null for the run's own dataset, else a path or, with a split, another dataset's name.
    Column("split", Text),
    Column("source", AnyText),
    _required("keep_duplicates", Boolean),
    Column("reading", JSON(none_as_null=True)),
    _required("summary", JSON),
    _required("created", Float),
)

predictions = Table(
    "predictions",
    metadata,
    _owner("evaluation_id", "evaluations"),
    _required("path", AnyText),
    _required("hash", Text),
    _required("label", AnyText),
    _required("predicted", AnyText),
    Column("confidence", Float),
    Column("unfamiliar", Boolean),
)

jobs = _numbered(
    "jobs",
    _required("kind", Text),
    _required("title", AnyText),
    _link("run_id", "runs"),
    _required("pid", Integer),
    # The name of the file that the job keeps locked while it lives.
    _required("lock", Text),
    _required("status", Text, index=True),
    Column("error", AnyText),
    _required("stage", AnyText),
    _required("done", Integer),
    Column("total", Integer),
    _required("started", Float),
    _required("stage_started", Float),
    _required("updated", Float),
)

"""The files that users ask for. One is replaced only if we wrote it, and nobody has changed it since.

The proof is a receipt in the user's cache: an empty file, named by the hash of the output's place and content.
A sidecar is the one file of someone else's that we change, and `amend` does that.
"""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scenecli.errors import SceneError, UsageError
from scenecli.files import drafting
from scenecli.user_cache import cache_folder

RECEIPTS_KEPT = 5000
_AMENDMENT = re.compile(r"\.[0-9a-f]{32}\.scene-draft")


class LeftAlone(SceneError):
    """A file cannot be amended. The message is the reason, without the path."""


def output_path(name: str | os.PathLike[str], *suffixes: str) -> Path:
    """Where `name` points, checked before any work. Among `suffixes`, "" allows a name with none."""
    path = _named(name, "file")
    if path.is_dir() or os.fspath(name).endswith((os.sep, "/")):
        raise UsageError(f"{name} is a folder. Name a file.")
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"The name {name} must end in {' or '.join(filter(None, suffixes))}.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")
    _check_writable(path.parent)
    check_replaceable(path)
    return path


def output_folder(name: str | os.PathLike[str]) -> Path:
    """A folder to write in, which need not exist yet."""
    folder = Path(os.path.normpath(_named(name, "folder")))
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise UsageError(f"{nearest} is a file. Name a folder, new or old.")
    _check_writable(nearest)
    return folder


def check_replaceable(path: Path) -> Path | None:
    """Returns the receipt of the file that is there. An empty file, as from `mktemp`, needs none."""
    if not os.path.lexists(path):
        return None
    if path.is_file() and not path.is_symlink():
        status = path.stat()
        if not status.st_mode & 0o200:
            raise UsageError(f"{path} is read-only, so it was left alone. Choose another name.")
        if not status.st_size:
            return None
        if os.path.exists(receipt := _receipt(path, content=path)):
            return receipt
    raise UsageError(
        f"{path} exists, and scene did not write it or it has changed since, so it was left alone. "
        "Choose another name, or remove it."
    )


@contextmanager
def drafting_output(path: Path) -> Iterator[Path]:
    """`files.drafting` for an output. It checks again at the end, since the work may have taken hours."""
    with drafting(path) as draft:
        yield draft
        receipt = _receipt(path, content=draft)
        old_receipt = check_replaceable(path)
        # Without a receipt, the next command refuses to replace the file. That loses nothing.
        with suppress(OSError):
            _keep(receipt)
    if old_receipt is not None and old_receipt != receipt:
        with suppress(OSError):
            old_receipt.unlink()


@contextmanager
def writing_output(path: Path) -> Iterator[BinaryIO]:
    """`drafting_output`, with the file open."""
    with drafting_output(path) as draft, draft.open("wb") as file:
        yield file


def check_amendable(path: Path) -> None:
    if path.is_symlink():
        raise LeftAlone("a symbolic link")
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise LeftAlone("read-only")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise LeftAlone("its folder is read-only")


def amend(path: Path, before: bytes | None, after: bytes, sources: Sequence[Path] = ()) -> None:
    """Put `after` in place of `before`, whole or not at all. None stands for a file that was not there.

    If `after` is copied from `sources`, nobody may read it who may not read them.
    """
    check_amendable(path)
    draft = path.with_name(f".{uuid.uuid4().hex}.scene-draft")
    try:
        with draft.open("xb") as file:
            if before is not None:
                _copy_access(path, draft)
            for source in sources:
                _limit_access(source, draft)
            file.write(after)
            if before is not None:
                # Else a power cut could leave an empty file in place of a person's edits.
                file.flush()
                os.fsync(file.fileno())
        if (path.read_bytes() if os.path.lexists(path) else None) != before:
            raise LeftAlone("another program changed it meanwhile")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: str, names: Iterable[str]) -> None:
    """Those of `amend` among `names`, which a killed command left. One that still runs leaves that file alone."""
    for name in filter(_AMENDMENT.fullmatch, names):
        with suppress(OSError):
            os.unlink(os.path.join(folder, name))


def _copy_access(original: Path, draft: Path) -> None:
    """Group, mode, access lists and owner, as far as the file system and this user's rights go."""
    status = original.stat()
    with suppress(OSError, AttributeError):
        os.chown(draft, -1, status.st_gid)
    with suppress(OSError):
        shutil.copystat(original, draft)
    with suppress(OSError, AttributeError):
        os.chown(draft, status.st_uid, -1)


def _limit_access(source: Path, draft: Path) -> None:
    status = source.stat()
    if status.st_mode & 0o044 == 0o044:
        return
    with suppress(OSError, AttributeError):
        os.chown(draft, -1, status.st_gid)
        os.chown(draft, status.st_uid, -1)
    # The rights of the source's group are not for another group.
    allowed = 0o700 | (status.st_mode & 0o077 if draft.stat().st_gid == status.st_gid else 0)
    # Some drives have no modes.
    with suppress(OSError):
        draft.chmod(draft.stat().st_mode & allowed)


def _named(name: str | os.PathLike[str], kind: str) -> Path:
    if not os.fspath(name):
        raise UsageError(f"The name of the {kind} to write is empty.")
    return Path(os.path.expanduser(name)).absolute()


def _check_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise UsageError(f"You may not write in {folder}. Choose another place.")


def _receipt(path: Path, content: Path) -> Path:
    place = os.fsencode(path.parent.resolve() / path.name)
    with content.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(place + b"\0"))
    return cache_folder() / "written" / digest.hexdigest()


def _keep(receipt: Path) -> None:
    receipt.parent.mkdir(parents=True, exist_ok=True)
    receipt.touch()
    if len(receipts := list(receipt.parent.iterdir())) > RECEIPTS_KEPT:
        for oldest in sorted(receipts, key=lambda each: each.stat().st_mtime_ns)[:-RECEIPTS_KEPT]:
            oldest.unlink()

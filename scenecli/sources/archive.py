"""Unpacking a zip or a tar archive once, whole or not at all. What was unpacked is never deleted."""

import contextlib
import hashlib
import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from filelock import FileLock

from scenecli import command_line
from scenecli.errors import SceneError
from scenecli.paths import windows_allows
from scenecli.sources.entries import SORTING_RECORD, STAMP, Found, Skipped, reason
from scenecli.sources.walk import is_hidden

MAX_UNPACKED_BYTES = 50_000_000_000
MAX_MEMBERS = 1_000_000

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)
_BY_HAND = "Unpack it and add the folder."


class Member(NamedTuple):
    # A folder's ends with a slash.
    name: str
    size: int
    is_link: bool
    open: Callable[[], IO[bytes] | Any]
    checksum: int = 0


def unpack(archive: Path, unpack_into: Path) -> tuple[Path, Found]:
    """The folder that holds the archive's files, and the members that were refused.

    Other contents under the same name get a folder of their own: the old one may be the only copy of its photos.
    """
    place = hashlib.sha256(os.fsencode(archive)).hexdigest()[:8]
    first = unpack_into / f"{archive.stem[:50]}-{place}"
    try:
        return (_unpack_zip if archive.suffix.lower() == ".zip" else _unpack_tar)(archive, first)
    except _DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "cut short"
        raise SceneError(f"{archive} is damaged or not a usual archive ({cause}). {_BY_HAND}") from error
    except OSError as error:
        raise SceneError(f"Cannot unpack {archive}: {reason(error)}. {_BY_HAND}") from error


def _unpack_zip(archive: Path, first: Path) -> tuple[Path, Found]:
    with zipfile.ZipFile(archive) as zipped:
        members, skipped = _wanted(archive, _zip_members(archive, zipped))
        listing = sorted((name, member.size, member.checksum) for name, member in members.items())
        target, notes = _write_once(archive, first, members, hashlib.sha256(ascii(listing).encode()).hexdigest())
    return target, Found([], skipped, notes)


def _unpack_tar(archive: Path, first: Path) -> tuple[Path, Found]:
    """A tar has no table of contents, so it is read only when its size or times differ from the last look."""
    status, memo = archive.stat(), Path(f"{first}.seen")
    look = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "
    if memo.is_file() and (last := memo.read_text()).startswith(look):
        target = _folder_for(first, last.removeprefix(look))
        if (target / STAMP).is_file():
            return target, Found([], [], [])
    with tarfile.open(archive) as tarred:
        members, skipped = _wanted(archive, _tar_members(tarred))
        with archive.open("rb") as file:
            stamp = hashlib.file_digest(file, "sha256").hexdigest()
        target, notes = _write_once(archive, first, members, stamp)
    memo.write_text(look + stamp)
    return target, Found([], skipped, notes)


def _zip_members(archive: Path, zipped: zipfile.ZipFile) -> Iterator[Member]:
    for info in zipped.infolist():
        name = info.filename
        if info.flag_bits & _ENCRYPTED:
            raise SceneError(f"{archive} needs a password. {_BY_HAND}")
        if not info.flag_bits & _UTF8_NAME:
            # The zip tools of macOS and Linux write UTF-8 names without saying so.
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        is_link = stat.S_ISLNK(info.external_attr >> 16)
        yield Member(name.replace("\\", "/"), info.file_size, is_link, partial(zipped.open, info), info.CRC)


def _tar_members(tarred: tarfile.TarFile) -> Iterator[Member]:
    for info in tarred:
        is_link = not (info.isfile() or info.isdir())
        yield Member(info.name + "/" * info.isdir(), info.size, is_link, partial(tarred.extractfile, info))
    # `tarfile` takes a cut or a bad header for the end. A whole archive ends with zeros, and then with its checksum.
    stream: Any = tarred.fileobj
    stream.seek(tarred.offset)
    if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise EOFError("it ends too soon")
    stream.read(1 << 24)


def _wanted(archive: Path, listed: Iterable[Member]) -> tuple[dict[str, Member], list[Skipped]]:
    """What to unpack, by its path under the target."""
    members, skipped, size = {}, [], 0
    for count, member in enumerate(listed, 1):
        size += member.size
        if count > MAX_MEMBERS or size > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES // 10**9} GB unpacked or {MAX_MEMBERS:,} files"
            raise SceneError(f"{archive} is over the limit of {limit}. {_BY_HAND}")
        parts = [part for part in member.name.split("/") if part not in ("", ".")]
        if ".." in parts or any(os.path.splitdrive(part)[0] or os.sep in part for part in parts):
            skipped.append(Skipped(member.name, "points outside the archive"))
        elif not parts or any(is_hidden(part) and part != SORTING_RECORD for part in parts):
            continue
        elif command_line.WINDOWS and not all(map(windows_allows, parts)):
            # A colon would put the photo in a hidden stream of another file.
            skipped.append(Skipped(member.name, "a name that Windows does not allow"))
        elif member.is_link:
            skipped.append(Skipped(member.name, "a link inside an archive"))
        else:
            members["/".join(parts) + "/" * member.name.endswith("/")] = member
    return members, skipped


def _folder_for(first: Path, stamp: str) -> Path:
    is_first = not first.exists() or ((first / STAMP).is_file() and (first / STAMP).read_text() == stamp)
    later = Path(f"{first}-{stamp[:12]}")
    return first if is_first and not later.exists() else later


def _write_once(archive: Path, first: Path, members: dict[str, Member], stamp: str) -> tuple[Path, list[str]]:
    first.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{first}.lock"):
        target = _folder_for(first, stamp)
        if target.exists():
            return target, []
        _write(archive, target, members, stamp)
    earlier = f"{archive.name} has changed. The photos that it held before are kept in the folders {first}*."
    return target, [] if target == first else [earlier]


def _write(archive: Path, target: Path, members: dict[str, Member], stamp: str) -> None:
    fresh = Path(f"{target}.new")
    shutil.rmtree(fresh, ignore_errors=True)
    needed = sum(member.size for member in members.values())
    if needed > shutil.disk_usage(target.parent).free:
        raise SceneError(f"Unpacking {archive} needs {needed / 1e6:,.0f} MB in {target.parent}. Free some space.")
    try:
        fresh.mkdir()
        for name, member in members.items():
            path = fresh / name
            if name.endswith("/"):
                path.mkdir(parents=True, exist_ok=True)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file():
                raise SceneError(f"{archive} holds {name} in two cases, which this disk takes for one name. {_BY_HAND}")
            with member.open() as packed, path.open("wb") as file:
                shutil.copyfileobj(packed, file)
        (fresh / STAMP).write_text(stamp)
        fresh.rename(target)
    finally:
        shutil.rmtree(fresh, ignore_errors=True)

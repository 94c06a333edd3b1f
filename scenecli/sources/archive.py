"""Unpacking a zip once, whole or not at all."""

import contextlib
import hashlib
import lzma
import os
import shutil
import stat
import zipfile
import zlib
from pathlib import Path

from filelock import FileLock

from scenecli.errors import SceneError
from scenecli.sources.entries import SORTING_RECORD, STAMP, Skipped, reason
from scenecli.sources.walk import is_hidden

MAX_UNPACKED_BYTES = 50_000_000_000
MAX_MEMBERS = 1_000_000

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def unpack(archive: Path, unpack_into: Path) -> tuple[Path, list[Skipped]]:
    """The folder that holds the zip's files, always the same for one zip, and the members that were refused."""
    place = hashlib.sha256(os.fsencode(archive)).hexdigest()[:8]
    target = unpack_into / f"{archive.stem[:50]}-{place}"
    try:
        with zipfile.ZipFile(archive) as zipped:
            members, skipped = _members(archive, zipped)
            listing = sorted((name, member.file_size, member.CRC) for name, member in members.items())
            stamp = hashlib.sha256(ascii(listing).encode()).hexdigest()
            unpack_into.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not (target / STAMP).is_file() or (target / STAMP).read_text() != stamp:
                    _replace(target, zipped, members, stamp)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError) as error:
        raise SceneError(f"{archive} is damaged or not a usual zip ({error}). Unpack it and add the folder.") from error
    except OSError as error:
        raise SceneError(f"Cannot unpack {archive}: {reason(error)}. Unpack it and add the folder.") from error
    return target, skipped


def _members(archive: Path, zipped: zipfile.ZipFile) -> tuple[dict[str, zipfile.ZipInfo], list[Skipped]]:
    """What to unpack, by its path under the target."""
    listed = zipped.infolist()
    if len(listed) > MAX_MEMBERS or sum(member.file_size for member in listed) > MAX_UNPACKED_BYTES:
        raise SceneError(
            f"{archive} is over the limit of {MAX_UNPACKED_BYTES // 10**9} GB unpacked or {MAX_MEMBERS:,} files. "
            "Unpack it and add the folder."
        )
    members, skipped = {}, []
    for member in listed:
        name = _name(member)
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or any(os.path.splitdrive(part)[0] for part in parts):
            skipped.append(Skipped(name, "points outside the zip"))
        elif not parts or any(is_hidden(part) and part != SORTING_RECORD for part in parts):
            continue
        elif stat.S_ISLNK(member.external_attr >> 16):
            skipped.append(Skipped(name, "a link inside a zip"))
        elif member.flag_bits & _ENCRYPTED:
            raise SceneError(f"{archive} needs a password. Unpack it and add the folder.")
        else:
            members["/".join(parts) + ("/" if name.endswith("/") else "")] = member
    return members, skipped


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        # The zip tools of macOS and Linux write UTF-8 names without saying so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _replace(target: Path, zipped: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], stamp: str) -> None:
    fresh, stale = Path(f"{target}.new"), Path(f"{target}.old")
    for left_by_a_kill in (fresh, stale):
        shutil.rmtree(left_by_a_kill, ignore_errors=True)
    needed = sum(member.file_size for member in members.values())
    if needed > shutil.disk_usage(target.parent).free:
        raise SceneError(
            f"Unpacking {zipped.filename} needs {needed / 1e6:,.0f} MB in {target.parent}. Free some space."
        )
    try:
        fresh.mkdir()
        for name, member in members.items():
            path = fresh / name
            if name.endswith("/"):
                path.mkdir(parents=True, exist_ok=True)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            # The zip's own times are not kept: they are too coarse to show that a file has changed.
            with zipped.open(member) as packed, path.open("wb") as file:
                shutil.copyfileobj(packed, file)
        (fresh / STAMP).write_text(stamp)
        if target.exists():
            target.rename(stale)
        fresh.rename(target)
    finally:
        shutil.rmtree(fresh, ignore_errors=True)
        shutil.rmtree(stale, ignore_errors=True)

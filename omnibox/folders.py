"""Copies, replaces and erases folders so that a crash at any moment leaves a whole one.

A copy grows as NAME.partial, and is renamed NAME.incoming once all of it is on disk. Only then does NAME make way,
as NAME.outgoing. `recover` tells from those names how far things got, and erases what is left over: so they are not
.new and .old, which is what people call their own backups.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from omnibox.spec import GB
from omnitool.errors import StorageError

_CHUNK = 2**22
_FICLONE = 0x40049409
_KEEP_FREE = GB


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """Yields an empty private folder, which takes the target's place if the block ends well."""
    recover(target)
    partial = target.with_suffix(".partial")
    target.parent.mkdir(mode=0o700, exist_ok=True)
    partial.mkdir(mode=0o700)
    try:
        yield partial
        for folder, _, _ in os.walk(partial):
            _sync_folder(Path(folder))
        _rename(partial, target.with_suffix(".incoming"))
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)
        raise
    recover(target)


def recover(target: Path) -> None:
    """Finish replacing the target if its successor is whole, and clear away whatever else was left."""
    new, old, partial = (target.with_suffix(suffix) for suffix in (".incoming", ".outgoing", ".partial"))
    # The first release's names, if it crashed between its two renames.
    if not target.exists() and all(target.with_suffix(suffix).is_dir() for suffix in (".new", ".old")):
        _rename(target.with_suffix(".new"), target)
    if new.exists():
        if target.exists():
            _rename(target, old)
        _rename(new, target)
    for leftover in (old, partial):
        if leftover.exists():
            shutil.rmtree(leftover)


def erase(target: Path) -> None:
    recover(target)
    _rename(target, target.with_suffix(".outgoing"))  # half of it must never pass for the whole
    recover(target)


def write_private(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.draft")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    _rename(draft, path)


def size_on_disk(folder: Path) -> int:
    sizes = (path.lstat() for path in folder.rglob("*") if path.is_file())
    return sum(size.st_blocks * 512 if hasattr(size, "st_blocks") else size.st_size for size in sizes)


def copy_into(source: Path, target: Path, say: Callable[[str], None]) -> None:
    """Copy a folder's content. Files share their blocks where the file system can, and stay sparse elsewhere."""
    total, done, said = max(size_on_disk(source), 1), 0, 0
    target.mkdir(mode=0o700, exist_ok=True)
    for path in sorted(source.rglob("*")):
        copy = target / path.relative_to(source)
        if path.is_symlink():
            copy.symlink_to(path.readlink())
        elif path.is_dir():
            copy.mkdir(mode=0o700)
        elif path.is_file():
            with path.open("rb", buffering=0) as reader, copy.open("xb") as writer:
                shutil.copymode(path, copy)
                if not _share_blocks(reader, writer):
                    _need_room(target, total - done)
                    for count in _copy_data(reader, writer):
                        done += count
                        if total > GB and (tenths := min(10 * done // total, 10)) > said:
                            said = tenths
                            say(f"Copied {10 * tenths}% of {total / GB:.0f} GB")
                writer.flush()
                os.fsync(writer.fileno())


def _need_room(folder: Path, needed: int) -> None:
    # A disk that fills up would also stall every other running VM.
    if (free := shutil.disk_usage(folder).free) < needed + _KEEP_FREE:
        raise StorageError(
            f"The copy needs {(needed + _KEEP_FREE) / GB:.1f} GB and the disk has {free / GB:.1f} GB free. "
            "Nothing was changed. Free some space, for example with `omnitool vm snapshot --delete TAG`."
        )


def _share_blocks(reader: BinaryIO, writer: BinaryIO) -> bool:
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.ioctl(writer, _FICLONE, reader.fileno())
            return True
    return False


def _copy_data(reader: BinaryIO, writer: BinaryIO) -> Iterator[int]:
    """Yields the size of each piece that it writes. Runs of zeros become holes."""
    zeros = bytes(_CHUNK)
    while chunk := reader.read(_CHUNK):
        if chunk == zeros:
            writer.seek(_CHUNK, os.SEEK_CUR)
        else:
            yield writer.write(chunk)
    writer.truncate()


def _rename(source: Path, target: Path) -> None:
    source.replace(target)
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # which cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

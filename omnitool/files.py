"""Writing files so that a kill, a full disk or a second process spoils none, and reading them within a limit."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from omnitool.errors import InputError, OmnitoolError, StorageError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None


@contextmanager
def writing(path: Path, failure: type[OmnitoolError] = StorageError) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failure(f"Cannot write {path}: {error.strerror}") from None


@contextmanager
def replacing(path: Path, failure: type[OmnitoolError] = StorageError) -> Iterator[Path]:
    """A draft that takes the file's place once it is whole."""
    with writing(path, failure):
        draft = path.with_name(f".{path.name}.part")
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def append_line(path: Path, record: dict[str, Any], durable: bool = True) -> None:
    """One line of JSON. It is ASCII, so that no reader's line splitting or default encoding can trip on it."""
    line = memoryview(json.dumps(record).encode() + b"\n")
    with writing(path), path.open("ab", buffering=0) as file:
        length = file.tell()
        try:
            while line:
                line = line[file.write(line) :]
        except OSError:
            file.truncate(length)  # on a full disk, half a line would spoil the next one
            raise
        if durable:
            os.fsync(file.fileno())


def end_with_whole_line(path: Path) -> None:
    """Make a file of JSON lines fit to append to, however it was cut off."""
    with path.open("r+b") as file:
        whole, newline, rest = file.read().rpartition(b"\n")
        if rest:
            try:
                json.loads(rest)
                file.write(b"\n")
            except (ValueError, RecursionError):
                file.truncate(len(whole + newline))


def numbered(path: Path) -> Iterator[Path]:
    """The path, and then the same with _2, _3 and so on."""
    return (path if number == 1 else path.with_name(f"{path.name}_{number}") for number in count(1))


def rename_to_free(folder: Path, wanted: Path) -> Path:
    for name in numbered(wanted):
        if not name.exists():
            with suppress(OSError):
                return folder.rename(name)
            if not name.exists():  # otherwise another process has just taken the name
                break
    return folder.rename(name)


@contextmanager
def held(lock_file: Path, busy: OmnitoolError) -> Iterator[None]:
    """For one holder at a time; another gets `busy`. The system frees it if its holder is killed."""
    lock = FileLock(lock_file, thread_local=False)
    with writing(lock_file, InputError):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise busy from None
    try:
        yield
    finally:
        lock.release()


def read_limited(path: Path, limit: int) -> bytes:
    with reading(path), path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path} is larger than {limit // 2**20} MB.")
    return data

"""Copies, replaces and erases a sandbox's folders. They hold anything, so no link in them is followed."""

import shutil
import subprocess
from pathlib import Path

from omnitool.errors import InputError, StorageError

MAX_PACKED_BYTES = 2**29


def replace(home: Path, source: Path | bytes | None) -> None:
    """Make the home a copy of another, perhaps a packed one, or empty. A crash leaves the old or the new one, whole."""
    recover(home)
    partial = home.with_suffix(".partial")
    try:
        partial.mkdir(parents=True)
        if isinstance(source, bytes):
            _run("tar", "-x", "--no-same-owner", "-C", partial, given=source)
        elif source and source.exists():
            _run("cp", "-a", "--reflink=auto", "-T", "--", source.resolve(), partial)
        if any(partial.iterdir()):
            _run("sync", "--file-system", partial)
        partial.rename(home.with_suffix(".new"))
    except OSError as error:
        raise StorageError(f"Cannot make a new {home}: {error.strerror}") from None
    finally:
        recover(home)


def pack(home: Path) -> bytes:
    """For another machine."""
    home.mkdir(parents=True, exist_ok=True)
    if int(_run("du", "--summarize", "--bytes", "--", home.resolve()).split()[0]) > MAX_PACKED_BYTES:
        raise InputError(f"{home} is over the limit of {MAX_PACKED_BYTES // 2**20} MB for another machine.")
    return _run("tar", "-c", "-C", home, ".")


def recover(home: Path) -> None:
    """Finish a replacement whose copy is whole, and clear away one that is not."""
    new, old = home.with_suffix(".new"), home.with_suffix(".old")
    if new.exists():
        if home.exists():
            erase(old)
            home.rename(old)
        new.rename(home)
    erase(old)
    erase(home.with_suffix(".partial"))


def erase(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # a program has left a folder read-only
        subprocess.run(["chmod", "-R", "u+rwX", "--", str(folder)], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)


def _run(*command: str | Path, given: bytes = b"") -> bytes:
    result = subprocess.run(command, input=given, capture_output=True)
    if result.returncode:
        reason = result.stderr.decode(errors="replace")[:300]
        raise StorageError(f"A sandbox's home cannot be copied, so nothing was changed: {reason}")
    return result.stdout

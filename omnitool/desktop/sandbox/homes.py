"""Copies, replaces and erases a sandbox's folders. They hold anything, so no link in them is followed."""

import shutil
import subprocess
from pathlib import Path

from omnitool.errors import StorageError


def replace(home: Path, source: Path | None) -> None:
    """Make the home a copy of another, or empty. A crash at any moment leaves the old one or the new one, whole."""
    recover(home)
    partial = home.with_suffix(".partial")
    try:
        partial.mkdir(parents=True)
        if source and source.exists():
            copy = ["cp", "-a", "--reflink=auto", "-T", "--", str(source), str(partial)]
            copied = subprocess.run(copy, capture_output=True, text=True, errors="replace")
            if copied.returncode:
                raise StorageError(f"Cannot copy {source}, so nothing was changed: {copied.stderr[:300]}")
            subprocess.run(["sync", "--file-system", str(partial)], check=False)
        partial.rename(home.with_suffix(".new"))
    finally:
        recover(home)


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

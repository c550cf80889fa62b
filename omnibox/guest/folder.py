"""The one folder that files go into and come out of."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .common import Refusal

MAX_FILE_BYTES = 32 * 2**20
_MAX_LISTED = 2000
# One rule for both systems. On Windows, a colon names a drive or a stream, and NUL.txt is a device.
BAD_NAME = re.compile(r'^$|^\.|[. ]$|[<>:"|?*\x00-\x1f]|^(con|prn|aux|nul|com\d|lpt\d|con(in|out)\$) *(\.|$)', re.I)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def made(self) -> Path:
        self.root.mkdir(parents=True, exist_ok=True)
        return self.root

    def sizes(self) -> dict[str, int]:
        return dict(islice(self._sizes(), _MAX_LISTED))

    def find(self, path: str) -> Path | None:
        try:
            file = self._inside(path)
            return file if file.is_file() else None
        except (Refusal, OSError):
            return None

    def read(self, path: str) -> bytes:
        if not (file := self._inside(path)).is_file():
            raise Refusal(f"there is no file {path} in {self.root}")
        with file.open("rb") as opened:
            return _within_limit(path, opened.read(MAX_FILE_BYTES + 1))

    def write(self, path: str, content: bytes) -> None:
        file, content = self._inside(path), _within_limit(path, content)
        file.parent.mkdir(parents=True, exist_ok=True)
        part = file.with_name(f".{secrets.token_hex(8)}.part")  # so that a full disk cannot spoil the old file
        try:
            part.write_bytes(content)
            with suppress(FileNotFoundError):
                shutil.copymode(file, part)  # a private file stays private
            part.replace(file)
        finally:
            part.unlink(missing_ok=True)

    def _sizes(self) -> Iterator[tuple[str, int]]:
        for parent, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not BAD_NAME.search(name))
            for path in (Path(parent, name).relative_to(self.root).as_posix() for name in sorted(names)):
                with suppress(OSError):  # a program may take a file away at any time
                    if path.isprintable() and (file := self.find(path)):
                        yield path, file.stat().st_size

    def _inside(self, path: str) -> Path:
        names = re.split(r"[/\\]", path)
        if any(map(BAD_NAME.search, names)):
            raise Refusal(f"{path!r} is not a plain path within {self.root}, such as reports/a.txt")
        if not (file := _resolved(self.root.joinpath(*names))).is_relative_to(self.root):
            raise Refusal(f"{path} is a link that leads out of {self.root}")
        return file


def _resolved(path: Path) -> Path:
    try:
        return path.resolve()
    except (RuntimeError, UnicodeError):
        raise Refusal(f"{path.name!r} is a link that leads in a circle, or no name that a file can have") from None


def _within_limit(path: str, content: bytes) -> bytes:
    if len(content) > MAX_FILE_BYTES:
        raise Refusal(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a file")
    return content

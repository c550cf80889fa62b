"""The one folder that files go into and come out of."""

import os
import re
import secrets
from itertools import islice
from pathlib import Path

from .common import Refusal

MAX_FILE_BYTES = 32 * 2**20
_MAX_LISTED = 2000
# One rule for both systems. On Windows, a colon names a drive or a stream, and NUL.txt is a device.
_BAD_NAME = re.compile(r'^$|^\.|[. ]$|[<>:"|?*\x00-\x1f]|^(con|prn|aux|nul|com\d|lpt\d|con(in|out)\$) *(\.|$)', re.I)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def made(self) -> Path:
        self.root.mkdir(parents=True, exist_ok=True)
        return self.root

    def sizes(self) -> dict[str, int]:
        paths = (Path(parent, name) for parent, _, names in os.walk(self.root) for name in sorted(names))
        names = (path.relative_to(self.root).as_posix() for path in islice(paths, _MAX_LISTED))
        return {name: file.stat().st_size for name in names if name.isprintable() and (file := self.find(name))}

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
            part.replace(file)
        finally:
            part.unlink(missing_ok=True)

    def _inside(self, path: str) -> Path:
        names = re.split(r"[/\\]", path)
        if any(map(_BAD_NAME.search, names)):
            raise Refusal(f"{path!r} is not a plain path within {self.root}, such as reports/a.txt")
        if not (file := self.root.joinpath(*names).resolve()).is_relative_to(self.root):
            raise Refusal(f"{path} is a link that leads out of {self.root}")
        return file


def _within_limit(path: str, content: bytes) -> bytes:
    if len(content) > MAX_FILE_BYTES:
        raise Refusal(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a file")
    return content

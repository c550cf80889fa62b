"""The UI's routines, as files that `omnitool play` takes too, and the rows that were uploaded for them."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

import omnitool

_NAME_LENGTH = 32


@dataclass
class Desk:
    """What stands ready for one routine."""

    rows: Path | None = None
    batch: omnitool.Batch | None = None
    played: bool = False
    """Otherwise the batch is only a preview of the rows."""


class Library:
    def __init__(self) -> None:
        self.folder = user_data_path("omnitool") / "routines"
        self._desks: dict[str, Desk] = {}

    def names(self) -> list[str]:
        return sorted((path.stem for path in self.folder.glob("[!.]*.yaml")), key=str.casefold)

    def path(self, name: str) -> Path:
        if name not in self.names():
            raise omnitool.InputError(f"There is no routine named {name!r}.")
        return self.folder / f"{name}.yaml"

    def desk(self, name: str) -> Desk:
        return self._desks.setdefault(self.path(name).stem, Desk())

    def new_name(self, wish: str) -> str:
        """Never that of a deleted routine, whose record of finished rows is kept."""
        words = textwrap.wrap("".join(char if char.isalnum() else " " for char in wish[:200].lower()), _NAME_LENGTH)
        stem = omnitool.plain_name("-".join(words[0].split()) if words else "routine")
        taken = {path.stem.lower() for path in self.folder.glob("*")}
        return next(name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken)

    def text(self, name: str) -> str:
        with _explained(path := self.path(name)):
            return path.read_text("utf-8-sig", errors="replace")

    def write(self, name: str, text: bytes) -> None:
        """Only a text that is a routine replaces the file. It is kept as typed, with its comments."""
        omnitool.parse_routine(text, name)
        self._replace(self.folder / f"{name}.yaml", text)

    def delete(self, name: str) -> None:
        with _explained(path := self.path(name)):
            path.replace(path.with_suffix(".deleted"))
        self._desks.pop(name, None)

    def take_rows(self, name: str, file_name: str, content: bytes) -> None:
        """A file of the same name continues that file's batch. One that does not fit is refused here."""
        desk, path = self.desk(name), self.folder / name / omnitool.plain_name(file_name)
        desk.rows, desk.batch, desk.played = None, None, False
        self._replace(path, content)
        desk.batch = omnitool.prepare(omnitool.load_routine(self.path(name)), omnitool.Order(rows=path))
        desk.rows = path

    def _replace(self, path: Path, content: bytes) -> None:
        with omnitool.replacing(path, omnitool.InputError) as draft:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            draft.write_bytes(content)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise omnitool.InputError(f"Cannot use {path}: {error.strerror}") from None

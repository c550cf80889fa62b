"""What the programs on a desktop have stored. The agent could write anything there, so reading is bounded."""

import io
import json
import os
import stat
import warnings
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter

from omnitool.gym.task import MAX_COLUMNS, MAX_ROWS, Rows, Task, Value

_MAX_BYTES = 2**24
_MAX_ENTRIES = 10_000


@dataclass(frozen=True)
class Sheet:
    """A workbook's first sheet."""

    cells: dict[str, Value]
    formulas: frozenset[str] = frozenset()

    @staticmethod
    def of(rows: Rows) -> "Sheet":
        cells = (
            (f"{get_column_letter(x)}{y}", value) for y, row in enumerate(rows, 1) for x, value in enumerate(row, 1)
        )
        return Sheet({cell: value for cell, value in cells if value is not None})


@dataclass(frozen=True)
class State:
    files: dict[str, str | Sheet] = field(default_factory=dict)
    """Those of the home that are not hidden. A folder is an empty text, under a path that ends with a slash."""
    records: list[dict[str, Any]] = field(default_factory=list)

    @staticmethod
    def given(task: Task) -> "State":
        """As the task states it, with no desktop."""
        return State({path: text if isinstance(text, str) else Sheet.of(text) for path, text in task.files.items()})


def read_state(home: Path, records: Path) -> State:
    files: dict[str, str | Sheet] = {}
    for parent, folders, names in os.walk(home):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in (*folders, *names) if not name.startswith(".")):
            name = path.relative_to(home).as_posix()
            if path.is_dir() and not path.is_symlink():
                files[f"{name}/"] = ""
            else:
                files[name] = _content(name, _bytes(path))
        if len(files) > _MAX_ENTRIES:
            break
    return State(files, read_records(records))


def read_records(path: Path) -> list[dict[str, Any]]:
    records = []
    for line in (_bytes(path) or b"").splitlines():
        with suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(line), dict):
                records.append(record)
    return records


def _bytes(path: Path) -> bytes | None:
    """None for a link, a pipe or a huge file."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        facts = os.fstat(file.fileno())
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= _MAX_BYTES:
            return file.read(_MAX_BYTES)
    return None


def _content(name: str, data: bytes | None) -> str | Sheet:
    if data is None:
        return "(not a readable file)"
    # A damaged workbook raises whatever its zip or XML library happens to.
    with suppress(Exception):
        return _sheet(data) if name.lower().endswith(".xlsx") else data.decode("utf-8-sig")
    return f"(binary {sha256(data).hexdigest()})"


def _sheet(data: bytes) -> Sheet:
    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_BYTES:
        raise ValueError
    written = _cells(data, computed=False)
    formulas = frozenset(name for name, (kind, _) in written.items() if kind == "f")
    values = {name: value for name, (_, value) in _cells(data, computed=True).items()}
    return Sheet({name: v if isinstance(v, int | float) else str(v) for name, v in values.items()}, formulas)


def _cells(data: bytes, computed: bool) -> dict[str, tuple[str, Any]]:
    with warnings.catch_warnings(action="ignore"):
        sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets[0]
        rows = islice(sheet.iter_rows(max_col=MAX_COLUMNS), MAX_ROWS)
        return {c.coordinate: (c.data_type, c.value) for row in rows for c in row if c.value not in (None, "")}

"""The durable record of a batch: for each row its claim, that it is about to commit, and its result.

Lines are only added, and each is on disk before the work that it announces. Rows are known by their values, so a
file may be sorted or added to between two runs.
"""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from omnitool.errors import InputError
from omnitool.files import append_line, end_with_whole_line, held, writing
from omnitool.routines.outcome import RowResult
from omnitool.routines.rows import Row

FORMAT_VERSION = 1
_ENTRY = TypeAdapter(tuple[int, Literal["claimed", "committing", "ended"], int, dict[str, str]])
_CUT_OFF = "check this: it was cut off around its commit, so it may or may not have been entered"
_CHANGED = "check this: row {line} was entered with {name} {old!r}, which has since become {new!r}"


@contextmanager
def open_progress(path: Path | None, rows: Sequence[Row], restart: bool = False) -> Iterator["Progress"]:
    """One process at a time has a record open. With `restart`, the old one is put aside. None keeps nothing."""
    if not path:
        yield Progress(None, rows)
        return
    with held(path.with_name(f".{path.name}.lock"), InputError(f"Another batch is working on these rows ({path}).")):
        with writing(path, InputError):
            if restart and path.exists():
                path.rename(next(old for n in count(1) if not (old := path.with_suffix(f".{n}.old")).exists()))
            path.touch()
            end_with_whole_line(path)
        yield Progress(path, rows)


class Progress:
    def __init__(self, path: Path | None, rows: Sequence[Row]) -> None:
        self.path = path
        self.notes: dict[str, Any] = {}
        """About the batch as a whole, such as its desktop."""
        self.results: dict[int, RowResult] = {}
        """By line, of the rows that have one."""
        self.untidy = False
        """Whether the last row that was begun did not end well, so that the screen may hold what it left."""
        self._rows, self._ids = rows, dict[int, int]()
        entries = self._read()
        self._free_ids = count(max(entries, default=0) + 1)
        self._match(entries)

    def pending(self) -> list[Row]:
        """The rows that surely have not been committed."""
        return [row for row in self._rows if row.line not in self.results or self.results[row.line].status == "failed"]

    def claim(self, row: Row) -> None:
        self._write(row, state="claimed", line=row.line, values=row.values)

    def committing(self, row: Row, possible: bool = True) -> None:
        """From here on the row is never played again unasked. False takes that back: nothing was sent after all."""
        self._write(row, state="committing" if possible else "claimed")
        if possible:
            self.results[row.line] = RowResult(status="check", cause="interrupted", detail=_CUT_OFF)
        else:
            self.results.pop(row.line, None)

    def finish(self, row: Row, result: RowResult) -> None:
        self._write(
            row, state="ended", line=row.line, values=row.values, result=result.model_dump(exclude_defaults=True)
        )
        self.results[row.line] = result

    def settle(self, line: int, entered: bool) -> None:
        """A person has looked into the program, and says whether a row marked "check" is there."""
        if line not in self.results or self.results[line].status != "check":
            return  # so that the same command can be run again
        row = next(row for row in self._rows if row.line == line)
        if entered:
            self.finish(row, RowResult(status="done", detail="a person found it entered"))
        else:
            self.finish(row, RowResult(status="failed", cause="interrupted", detail="a person found it not entered"))

    def note(self, **notes: Any) -> None:
        if any(self.notes.get(name) != value for name, value in notes.items()):
            self.notes |= notes
            self._append({"version": FORMAT_VERSION} | notes)

    def _write(self, row: Row, **fields: Any) -> None:
        if row.line not in self._ids:
            self._ids[row.line] = next(self._free_ids)
        self._append({"id": self._ids[row.line]} | fields)

    def _append(self, entry: dict[str, Any]) -> None:
        if self.path:
            append_line(self.path, entry)

    def _read(self) -> dict[int, dict[str, Any]]:
        entries: dict[int, dict[str, Any]] = defaultdict(dict)
        for number, line in enumerate(self.path.read_bytes().splitlines() if self.path else [], 1):
            try:
                if "id" not in (entry := json.loads(line)):
                    if "version" not in entry:  # a row's entry that has lost its id
                        raise KeyError
                    self.notes |= entry
                    continue
                known = entries[entry["id"]]
                known |= entry | {"result": RowResult(**entry["result"]) if entry["state"] == "ended" else None}
                self.untidy = not known["result"] or known["result"].status != "done" or bool(known["result"].detail)
                _ENTRY.validate_python((known["id"], known["state"], known["line"], known["values"]), strict=True)
            except (ValueError, KeyError, TypeError, RecursionError):
                raise InputError(f"Line {number} of {self.path} is damaged, so it is not known what is done.") from None
        if self.notes.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer omnitool.")
        self.untidy |= any(entry["state"] == "claimed" for entry in entries.values())  # on one of several desktops
        return entries

    def _match(self, entries: dict[int, dict[str, Any]]) -> None:
        # The routine may have gained or lost a parameter since.
        shared = [name for name in self._rows[0].values if all(name in entry["values"] for entry in entries.values())]
        waiting: dict[tuple[str, ...], deque[dict[str, Any]]] = defaultdict(deque)
        for entry in entries.values():
            waiting[tuple(entry["values"][name] for name in shared)].append(entry)
        for row in self._rows:
            if same := waiting.get(tuple(row.values[name] for name in shared)):
                entry = same.popleft()
                self._ids[row.line] = entry["id"]
                if result := _result(entry):
                    self.results[row.line] = result
        entered = (e for left in waiting.values() for e in left if (r := _result(e)) and r.status != "failed")
        gone = {entry["line"]: entry for entry in entered}
        for row in self._rows:
            if len(shared) > 1 and row.line not in self._ids and (was := gone.get(row.line)):
                changed = [name for name in shared if was["values"][name] != row.values[name]]
                if len(changed) <= len(shared) / 2:
                    name = changed[0]
                    detail = _CHANGED.format(line=row.line, name=name, old=was["values"][name], new=row.values[name])
                    self._ids[row.line] = was["id"]
                    self.results[row.line] = RowResult(status="check", cause="interrupted", detail=detail)


def _result(entry: dict[str, Any]) -> RowResult | None:
    if entry["state"] == "committing":
        return RowResult(status="check", cause="interrupted", detail=_CUT_OFF)
    result: RowResult | None = entry["result"]
    return result

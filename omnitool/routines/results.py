"""A batch's results, as a spreadsheet and as JUnit XML."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from omnitool.routines.files import saving
from omnitool.routines.outcome import Cause, RowResult
from omnitool.routines.routine import Routine
from omnitool.routines.rows import Row, Table

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DONE_BEFORE = "done by an earlier command; --restart plays it again"
_JUNIT_TYPES: dict[Cause | None, str] = {
    "wrong": "WrongResult",
    "not_found": "TargetNotFound",
    "popup": "UnexpectedWindow",
    "bad_value": "BadValue",
    "needs_person": "NeedsPerson",
    "interrupted": "Interrupted",
}


@dataclass
class Batch:
    """Where a play stands. A play without rows is a batch of one."""

    routine: Routine
    table: Table
    constants: dict[str, str]
    """The values that are the same in every row."""
    results_file: Path | None = None
    results: dict[int, RowResult] = field(default_factory=dict)
    """By line."""
    done_before: set[int] = field(default_factory=set)
    """The lines that an earlier command has done."""
    latest: Row | None = None
    """The row that has just ended."""
    folder: Path | None = None
    """The run folder, once a row is played."""
    edited: Path | None = None
    """A copy of the routine with the agent's repairs worked in, for a person to adopt."""
    notices: list[str] = field(default_factory=list)
    halted: Cause | None = None
    """Why it ended before its last row."""
    why: str = ""

    @property
    def counts(self) -> dict[str, int]:
        found = Counter[str](result.status for result in self.results.values())
        return {status: found[status] for status in ("done", "failed", "check")} | {
            "pending": len(self.table.rows) - len(self.results)
        }

    @property
    def exit_code(self) -> int:
        if self.halted in ("error", "needs_person"):
            return 4 if self.halted == "error" else 3
        left = [self.results.get(row.line) for row in self.table.rows]
        left = [result for result in left if not result or result.status != "done"]
        only_doubts = all(result and (result.status, result.cause) == ("check", "interrupted") for result in left)
        return 0 if not left else 3 if only_doubts and not self.halted else 1

    def summary(self) -> dict[str, Any]:
        """As JSON."""
        paths = {"folder": self.folder, "results_file": self.results_file, "edited": self.edited}
        rows = [{"row": line} | self.results[line].model_dump() for line in sorted(self.results)]
        said = {"exit_code": self.exit_code, "halted": self.halted, "why": self.why, "notices": self.notices}
        return self.counts | said | {name: path and str(path) for name, path in paths.items()} | {"rows": rows}

    def lines(self) -> list[list[str]]:
        """The results table, with its header."""
        reads = self.routine.reads
        lines = [["row", "status", *self.table.header, *reads, "detail"]]
        for row in self.table.rows:
            result = self.results.get(row.line)
            status = {"check": "check this"}.get(result.status, result.status) if result else "pending"
            detail = "; ".join(filter(None, [result.detail, *result.repairs])) if result else ""
            read = [result.values.get(name, "") if result else "" for name in reads]
            lines.append([str(row.line), status, *row.cells, *read, detail])
        return lines


def write_results(batch: Batch, path: Path) -> None:
    """As xlsx or CSV, by the name's ending. No cell can become a formula."""
    with saving(path) as draft:
        if path.suffix.lower() == ".xlsx":
            return _write_workbook(batch.lines(), draft)
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            # Quoted, so that a spreadsheet that expects another separator cannot cut a formula out of a cell.
            writer = csv.writer(file, delimiter=batch.table.separator, quoting=csv.QUOTE_ALL)
            return writer.writerows(map(_inert, line) for line in batch.lines())


def _inert(cell: str) -> str:
    if re.fullmatch(r"[+-]\d[\d.,]*", cell):
        return cell
    return re.sub(r"(^|[,;\t\r\n])(?=\s*[=+@＝＋＠－-](?:\S|\s*[\w(]+[(|]))|^(?=\s*[=+@\t\r-])", r"\1'", cell)


def _write_workbook(lines: list[list[str]], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    for line in lines:
        cells = [WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", text)) for text in line]
        for cell in cells:
            cell.data_type = "s"
        sheet.append(cells)
    book.save(path)


def write_junit(batch: Batch, path: Path) -> None:
    """A `failure` means that the program did the wrong thing; an `error`, that the routine could not go on."""
    name, tags, seconds = batch.routine.name, Counter[str](), 0.0
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=name)
    for row in batch.table.rows:
        result = batch.results.get(row.line)
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=f"row {row.line}" if row.line else name)
        if not result and batch.halted and not batch.folder:  # nothing has run, which must not look like a pass
            result = RowResult(status="failed", cause=batch.halted, detail=batch.why)
        if not result or row.line in batch.done_before:  # an earlier pass says nothing of the program as it is now
            tags["skipped"] += 1
            ElementTree.SubElement(case, "skipped", message=_DONE_BEFORE if result else batch.why)
            continue
        case.set("time", f"{result.seconds:.3f}")
        seconds += result.seconds
        if result.status != "done":
            tags[tag := "failure" if result.cause == "wrong" else "error"] += 1
            kind = _JUNIT_TYPES.get(result.cause, "Error")
            ElementTree.SubElement(case, tag, type=kind, message=result.detail).text = result.detail
        said = [
            f"{key} = {value}" for key, value in (batch.constants | row.values | result.values).items()
        ] + result.repairs
        if result.screenshot and Path(result.screenshot).is_file():
            said.append(f"[[ATTACHMENT|{result.screenshot}]]")  # as Jenkins and GitLab look for it
        ElementTree.SubElement(case, "system-out").text = "\n".join(said)
    totals = {"tests": len(suite), "failures": tags["failure"], "errors": tags["error"], "skipped": tags["skipped"]}
    for element in (root, suite):
        element.attrib |= {key: str(value) for key, value in totals.items()} | {"time": f"{seconds:.3f}"}
    ElementTree.indent(root)
    with saving(path) as draft:
        text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
        draft.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n', "utf-8")

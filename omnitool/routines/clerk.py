"""The half of a batch that keeps its record, in the user's process, however many workers play its rows."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

from omnitool.actions import AskUser
from omnitool.errors import InputError
from omnitool.executor.person import Approval, Control
from omnitool.routines.files import save_routine
from omnitool.routines.progress import Progress
from omnitool.routines.results import Batch, write_junit, write_results
from omnitool.routines.routine import Routine
from omnitool.routines.rows import Row
from omnitool.routines.worker import Claim, Commit, Report

OnProgress = Callable[[Batch], None]
_RESULTS_EVERY_S = 15


class Clerk:
    def __init__(
        self, batch: Batch, progress: Progress, junit: Path | None, control: Control, on_progress: OnProgress
    ) -> None:
        self._batch, self._progress, self._junit = batch, progress, junit
        self._control, self._on_progress = control, on_progress
        self._ended: set[int] = set()
        self._edited: Routine | None = None
        self._written, self._asking = monotonic(), asyncio.Lock()

    async def answer(self, job: Row, message: Any) -> Any:
        match message:
            case Claim():
                self._batch.folder = self._batch.folder or message.folder
                self._progress.claim(job)
            case Commit():
                self._progress.committing(job, message.possible)
            case Report():
                self._record(job, message)
            case Path():  # a finished run folder, where it lies on this machine
                if not self._batch.folder or not self._batch.folder.is_dir():
                    self._batch.folder = message
                self._offer_edit()
            case Approval():
                async with self._asking:
                    return await self._control.approve(message)
            case AskUser():
                async with self._asking:
                    return await self._control.answer(message)
        return None

    async def finished(self, job: Row, result: None) -> None:
        if monotonic() - self._written > _RESULTS_EVERY_S:
            self._written = monotonic()
            await asyncio.to_thread(self.try_to_write)

    async def lost(self, job: Row, why: str) -> bool:
        """Another desktop may take a row that surely has not been committed."""
        result = self._progress.results.get(job.line)
        if job.line in self._ended:  # and its worker has given up
            return bool(result and result.status == "failed" and result.first_step)
        return not (result and result.status == "check")

    def write(self) -> None:
        batch = self._batch
        batch.results = batch.results | self._progress.results
        if self._junit:
            write_junit(batch, self._junit)
        if batch.results_file:
            write_results(batch, batch.results_file)

    def try_to_write(self) -> None:
        try:
            self.write()
        except InputError as error:  # a spreadsheet program may have the file open
            self._notify(f"{error}. The same command writes it again.")

    def _record(self, row: Row, report: Report) -> None:
        batch, progress = self._batch, self._progress
        progress.finish(row, report.result)
        self._ended.add(row.line)
        desktops = progress.notes.get("desktops", {})
        if desktops.get(report.desktop, {}).get("boot") not in (None, report.notes.get("boot")):
            self._notify(
                f"The desktop {report.desktop} has restarted since this batch began; unsaved work may be gone."
            )
        progress.note(desktops=desktops | {report.desktop: report.notes})
        batch.results[row.line], batch.latest = report.result, row
        if report.halt:
            batch.halted, batch.why = report.halt
        if report.edited:
            self._edited = report.edited
            self._offer_edit()
        self._on_progress(batch)

    def _offer_edit(self) -> None:
        """A worker on another machine has its folder here only once it has finished."""
        if self._edited and self._batch.folder and self._batch.folder.is_dir():
            self._batch.edited = self._batch.folder / "repaired.yaml"
            save_routine(self._edited, self._batch.edited)

    def _notify(self, notice: str) -> None:
        if notice not in self._batch.notices:
            self._batch.notices.append(notice)

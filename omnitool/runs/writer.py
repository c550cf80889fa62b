"""Writes a run's folder as the run goes. A kill at any moment leaves whole files and whole lines."""

import asyncio
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from time import monotonic, time
from typing import Any

from omnitool.errors import InputError, StorageError, one_line
from omnitool.images import encode_png
from omnitool.models.base import Usage
from omnitool.runs.step import Outcome, Run, Step, Totals
from omnitool.screen import Pixels, Screen
from omnitool.settings import Settings


class RunWriter:
    def __init__(self, task: str, settings: Settings) -> None:
        now = datetime.now().astimezone()
        self._usage = Usage()
        self._began = monotonic()
        try:
            settings.run_folder.mkdir(parents=True, exist_ok=True)
            # Filled under a hidden name and then renamed, so that no run folder is ever seen empty.
            draft = Path(tempfile.mkdtemp(prefix=".", dir=settings.run_folder))
            started = now.isoformat(timespec="seconds")
            self.run = Run(task=task, started=started, settings=settings.model_dump(mode="json"), folder=draft)
            self.set_plan([task])
            self._save_summary()
            for name in ("trajectory.json", "journal.jsonl"):
                (draft / name).touch()
            self.run.folder = _rename_to_free(draft, settings.run_folder / f"{now:%Y%m%d_%H%M%S}")
        except OSError as error:
            raise InputError(f"Cannot make a run folder in {settings.run_folder}: {error.strerror}") from None

    def set_plan(self, plan: list[str]) -> None:
        self.run.plan = plan
        numbered = {f"step {number}": text for number, text in enumerate(plan, 1)}
        self._replace("plan.json", json.dumps(numbered, indent=2).encode())

    async def begin_step(self, step: Step, screen: Screen) -> None:
        """Save what the step saw, and fill in the step's fields for it."""
        names = (f"screenshot_{step.number}.png", f"som_screenshot_{step.number}.png")
        raw, marked = (asyncio.to_thread(encode_png, pixels) for pixels in (screen.pixels, screen.marked))
        for name, data in zip(names, await asyncio.gather(raw, marked), strict=True):
            self._replace(name, data)
        step.screenshot_path, step.som_screenshot_path = (str(self.run.folder / name) for name in names)
        step.elements = screen.to_wire()
        step.screen_info = "".join(
            f"ID: {mark}, {item['type'].title()}: {one_line(item['content'])}\n"
            for mark, item in enumerate(step.elements)
        )
        if step.plan:
            self.set_plan(step.plan)

    def add_usage(self, usage: Usage) -> None:
        """Count a model call, whether or not it leads to a step."""
        self._usage += usage

    def journal(self, entry: dict[str, Any]) -> None:
        self._append("journal.jsonl", {"step": len(self.run.steps) + 1, "time": round(time(), 3)} | entry)

    def end_step(self, step: Step) -> None:
        self._append("trajectory.json", step.model_dump(mode="json"))
        self.run.steps.append(step)
        self._save_summary()

    def save_final_screen(self, pixels: Pixels) -> None:
        self._replace("final.png", encode_png(pixels))

    def finish(self, outcome: Outcome, answer: str) -> None:
        self.run.outcome, self.run.answer = outcome, answer
        self._save_summary()

    def _save_summary(self) -> None:
        seconds = round(monotonic() - self._began, 3)
        self.run.totals = Totals(steps=len(self.run.steps), seconds=seconds, **self._usage.model_dump())
        self._replace("run.json", json.dumps(self.run.model_dump(mode="json"), indent=2).encode())

    def _replace(self, name: str, data: bytes) -> None:
        draft = self.run.folder / f".{name}.part"
        with self._writing(name):
            try:
                draft.write_bytes(data)
                draft.replace(self.run.folder / name)
            finally:
                draft.unlink(missing_ok=True)

    def _append(self, name: str, record: dict[str, Any]) -> None:
        # ASCII, so that no reader's line splitting or default encoding can trip on screen text.
        with self._writing(name), (self.run.folder / name).open("ab") as file:
            file.write(json.dumps(record).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(f"Cannot write {self.run.folder / name}: {error.strerror}") from None


def _rename_to_free(folder: Path, wanted: Path) -> Path:
    for number in count(1):
        name = wanted if number == 1 else wanted.with_name(f"{wanted.name}_{number}")
        if not name.exists():
            with suppress(OSError):
                return folder.rename(name)
            if not name.exists():  # otherwise another run has just taken the name
                break
    return folder.rename(name)

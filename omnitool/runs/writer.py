"""Writes a run's folder as the run goes. A kill at any moment leaves whole files and whole lines."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from time import monotonic, time
from typing import Any, Self

from omnitool.actions import Read
from omnitool.errors import InputError, StorageError, one_line
from omnitool.files import append_line, end_with_whole_line, rename_to_free, write_whole, writing
from omnitool.images import encode_png
from omnitool.models.base import Usage
from omnitool.runs.recovery import PENDING, recover_effects, unfinished_step
from omnitool.runs.step import Outcome, Reading, Run, Step, Totals
from omnitool.screen import Pixels, Screen
from omnitool.settings import Settings


class RunWriter:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.waited: Callable[[], float] = lambda: 0
        """Seconds spent waiting for a person, which are not the run's."""
        self._usage = Usage(**run.totals.model_dump(include=set(Usage.model_fields)))
        self._began = monotonic() - run.totals.seconds
        self._kept: tuple[Pixels, str] | None = None

    @classmethod
    def create(cls, task: str, settings: Settings, context: Mapping[str, str] | None = None) -> Self:
        now = datetime.now().astimezone()
        try:
            settings.run_folder.mkdir(parents=True, exist_ok=True)
            # Filled under a hidden name and then renamed, so that no run folder is ever seen empty.
            draft = Path(tempfile.mkdtemp(prefix=".", dir=settings.run_folder))
            try:
                started, recorded = now.isoformat(timespec="seconds"), settings.model_dump(mode="json")
                writer = cls(Run(task=task, started=started, settings=recorded, folder=draft))
                writer.run.context = dict(context or {})
                writer.set_plan([task])
                writer.save_summary()
                for name in ("trajectory.json", "journal.jsonl"):
                    (draft / name).touch()
                writer.run.folder = rename_to_free(draft, settings.run_folder / f"{now:%Y%m%d_%H%M%S}")
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        except (OSError, StorageError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error).rpartition(": ")[2]
            raise InputError(f"Cannot make a run folder in {settings.run_folder}: {cause}") from None
        return writer

    @classmethod
    def reopen(cls, run: Run, settings: Settings) -> Self:
        """Go on with a run, however it was cut off."""
        writer = cls(run)
        for path in run.folder.glob("*"):
            if path.name == "trajectory.json" or path.suffix == ".jsonl":
                with writing(path):
                    end_with_whole_line(path)
        if run.steps:  # a kill may have come between its line and the summary
            writer._sum_up(run.steps[-1])
        if step := unfinished_step(run):
            writer.end_step(step)
        run.outcome, run.answer, run.settings = None, "", settings.model_dump(mode="json")
        writer.save_summary()
        return writer

    def clock(self) -> float:
        """The seconds that the run has taken."""
        return monotonic() - self._began - self.waited()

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
        self._kept = screen.pixels, names[0]
        self._replace(PENDING, step.model_dump_json().encode())

    async def keep(self, pixels: Pixels, kind: str, index: int) -> str:
        if not self._kept or self._kept[0] is not pixels:
            name = f"{kind}_{len(self.run.steps) + 1}_{index + 1}.png"
            self._replace(name, await asyncio.to_thread(encode_png, pixels))
            self._kept = pixels, name
        return self._kept[1]

    def add_usage(self, usage: Usage) -> None:
        """Count a model call, whether or not it leads to a step."""
        self._usage += usage
        self.save_summary()

    def add_exchange(self, exchange: dict[str, Any]) -> None:
        self._append(f"exchange_{len(self.run.steps) + 1}.jsonl", exchange, durable=False)

    def journal(self, entry: dict[str, Any]) -> None:
        self._append("journal.jsonl", {"step": len(self.run.steps) + 1, "time": round(time(), 3)} | entry)

    def end_step(self, step: Step) -> None:
        if not step.completed and not any(effect.surprise for effect in step.effects):
            step.effects += recover_effects(self.run.folder, step)[len(step.effects) :]
        self._append("trajectory.json", step.model_dump(mode="json"))
        self.run.steps.append(step)
        (self.run.folder / PENDING).unlink(missing_ok=True)
        self._sum_up(step)
        self.save_summary()

    def keep_messages(self, messages: Iterable[str]) -> list[str]:
        """All that no step has taken up. They are on disk, in case the run ends before one does."""
        if messages := list(messages):
            self.run.messages += messages
            self.save_summary()
        return list(self.run.messages)

    def save_final_screen(self, pixels: Pixels) -> None:
        self._replace("final.png", encode_png(pixels))

    def finish(self, outcome: Outcome, answer: str) -> None:
        self.run.outcome, self.run.answer = outcome, answer
        self.save_summary()

    def save_summary(self) -> None:
        seconds = round(self.clock(), 3)
        self.run.totals = Totals(steps=len(self.run.steps), seconds=seconds, **self._usage.model_dump())
        self._replace("run.json", json.dumps(self.run.model_dump(mode="json"), indent=2).encode())

    def _sum_up(self, step: Step) -> None:
        self.run.messages = [message for message in self.run.messages if message not in step.messages]
        for action, effect in step.tried:
            if isinstance(action, Read) and effect.value is not None:
                self.run.values[action.name] = Reading(value=effect.value, evidence=effect.evidence)

    def _replace(self, name: str, data: bytes) -> None:
        write_whole(self.run.folder / name, data)

    def _append(self, name: str, record: dict[str, Any], durable: bool = True) -> None:
        append_line(self.run.folder / name, record, durable)

"""One task, told from the agent's side: it asks for a screenshot by handing source over."""

import asyncio
from collections.abc import Mapping
from typing import Any

from omnitool import wiring
from omnitool.agent.briefing import memory
from omnitool.agent.decide import open_decider
from omnitool.agent.progress import Ending, advice, conclusion, out_of_budget
from omnitool.agent.situation import Situation
from omnitool.desktop.view import Frame
from omnitool.executor.eyes import Sight
from omnitool.executor.person import Control, Person
from omnitool.osworld.batch import UNAVAILABLE, Batches
from omnitool.osworld.source import DONE, FAIL
from omnitool.runs.step import Outcome, Step
from omnitool.runs.writer import RunWriter
from omnitool.screen import Pixels, Screen
from omnitool.settings import Settings

Prediction = tuple[dict[str, Any], list[str]]


class Episode:
    def __init__(self, task: str, settings: Settings, person: Person | None, context: Mapping[str, str]) -> None:
        self._settings, self._parser = settings, wiring.make_parser(settings)
        self._oversight = wiring.make_oversight(settings, Control(person))
        self._record = RunWriter.create(task, settings)
        self.run = self._record.run
        self.run.context = {**context, "On this desktop": UNAVAILABLE}
        self._screenshots: asyncio.Queue[Pixels] = asyncio.Queue()
        self._sources: asyncio.Queue[list[str] | None] = asyncio.Queue()
        self._step: Step | None = None
        self._work: asyncio.Task[None] | None = None

    async def predict(self, pixels: Pixels) -> Prediction:
        self._work = self._work or asyncio.create_task(self._see_through())
        self._screenshots.put_nowait(pixels)
        if self._work.done() or (sources := await self._sources.get()) is None:
            await self._work  # an error is raised, since FAIL would claim that the task is impossible
            sources = [DONE if self.run.outcome is Outcome.DONE else FAIL]
        step, run = self._step, self.run
        info: dict[str, Any] = {
            "run_folder": str(run.folder),
            "outcome": run.outcome and str(run.outcome),
            "answer": run.answer,
        }
        if step:
            info |= {"step": step.number, "reasoning": step.reasoning, "plan": run.plan}
            info["actions"] = [action.model_dump(mode="json") for action in step.actions]
        return info | {"usage": run.totals.model_dump()}, sources

    async def close(self) -> None:
        if self._work:
            self._work.cancel()
            await asyncio.gather(self._work, return_exceptions=True)

    async def _see_through(self) -> None:
        ending = Ending(Outcome.STOPPED, "The runner ended the task.")
        try:
            ending = await self._decide_and_act()
        except Exception as error:
            ending = Ending(Outcome.ERROR, str(error))
            raise
        finally:
            self._sources.put_nowait(None)
            self.run.verification = "claimed" if ending.outcome is Outcome.DONE else None
            self._record.finish(*ending)

    async def _decide_and_act(self) -> Ending:
        record, run = self._record, self.run
        batches = Batches(await self._next_screen(), self._exchange, self._oversight, record)
        async with open_decider(self._settings, record) as decider:
            while not (ending := out_of_budget(run, self._settings)):
                began, screen = record.clock(), batches.screen
                situation = Situation(
                    run.task, run.steps, screen, {}, run.context, memory(run.steps), advice(run.steps)
                )
                step = self._step = await decider.decide(situation)
                step.latency_vlm = record.clock() - began
                step.fingerprint = Sight(screen, Frame(screen.pixels, 0)).fingerprint
                await record.begin_step(step, screen)
                try:
                    await batches.run(step)
                finally:
                    record.end_step(step)
                if ending := conclusion(run.steps):
                    break
        record.save_final_screen(batches.screen.pixels)
        return ending

    async def _exchange(self, sources: list[str]) -> Screen:
        self._sources.put_nowait(sources)
        return await self._next_screen()

    async def _next_screen(self) -> Screen:
        return await self._parser.parse(await self._screenshots.get())

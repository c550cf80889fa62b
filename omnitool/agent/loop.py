"""The one loop: look, decide, act, check, record."""

from collections.abc import Callable

from omnitool.agent.briefing import brief
from omnitool.agent.checks import check_criteria
from omnitool.agent.decide import Decider
from omnitool.agent.progress import Ending, claimed_answer, conclusion, out_of_budget
from omnitool.agent.reflection import reflect
from omnitool.executor.executor import Executor
from omnitool.runs.step import Run
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings


async def work(
    record: RunWriter, executor: Executor, decider: Decider, settings: Settings, on_step: Callable[[Run], None]
) -> Ending:
    run, control = record.run, executor.oversight.control
    while not (ending := out_of_budget(run, settings)):
        await control.wait_while_paused()
        while control.chores:
            await control.chores.pop(0)(record, executor)
        began = record.clock()
        sight = await executor.look()
        looked = record.clock()
        messages = record.keep_messages(map(executor.oversight.secrets.scrub, control.take_messages()))
        reflection = await reflect(decider.model, run, sight.screen, always=settings.reflect)
        step = await decider.decide(brief(run, settings, executor, sight, messages, reflection))
        decided = record.clock()
        step.messages, step.reflection, step.fingerprint = messages, reflection, executor.eyes.recognise(sight)
        step.latency_omniparser, step.latency_vlm = sight.parse_seconds, decided - looked
        await record.begin_step(step, sight.screen)
        try:
            async for effect in executor.run(step.actions, sight, step.reasoning, step.cautions):
                step.effects.append(effect)
            if claimed_answer([*run.steps, step]) is not None and not settings.dry_run:
                step.checks = await check_criteria(settings, executor.eyes, decider.model)
        finally:  # a step that is stopped halfway is still a step
            step.timings = {"look": looked - began, "decide": decided - looked, "act": record.clock() - decided}
            record.end_step(step)
        on_step(run)
        if (ending := conclusion(run.steps, settings.dry_run)) and not control.messages:
            break
    return ending

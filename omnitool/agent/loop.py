"""The one loop: look, decide, act, record."""

from collections.abc import Callable
from time import monotonic

from omnitool.agent.decide import Decider
from omnitool.agent.progress import conclusion
from omnitool.executor.executor import Executor
from omnitool.runs.step import Outcome, Run
from omnitool.runs.writer import RunWriter


async def work(
    record: RunWriter, executor: Executor, decider: Decider, max_steps: int, on_step: Callable[[Run], None]
) -> tuple[Outcome, str]:
    run = record.run
    while len(run.steps) < max_steps:
        began = monotonic()
        sight = await executor.look()
        looked = monotonic()
        step = await decider.decide(run.task, run.steps, sight.screen, sight.helper)
        decided = monotonic()
        step.latency_omniparser, step.latency_vlm = sight.parse_seconds, decided - looked
        await record.begin_step(step, sight.screen)
        try:
            async for effect in executor.run(step.actions, sight):
                step.effects.append(effect)
        finally:  # a step that is stopped halfway is still a step
            step.timings = {"look": looked - began, "decide": decided - looked, "act": monotonic() - decided}
            record.end_step(step)
        on_step(run)
        if ending := conclusion(run.steps):
            return ending
    return Outcome.OVER_BUDGET, f"The task was not finished within {max_steps} steps (--max-steps)."

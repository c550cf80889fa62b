"""Run a task from Python. The command line and the UI go through here too."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from omnitool import wiring
from omnitool.agent.decide import Decider, ModelDecider, Script, ScriptedDecider
from omnitool.agent.loop import work
from omnitool.desktop.local import Stopped
from omnitool.errors import InputError, OmnitoolError
from omnitool.executor.executor import Executor
from omnitool.runs.step import Outcome, Run
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings

MAX_TASK_LENGTH = 50_000


def run(task: str, **settings: Any) -> Run:
    """Do a task and return its run, however it ended. Unusable settings raise InputError."""
    return asyncio.run(run_async(task, Settings.load(**settings)))


async def run_async(
    task: str,
    settings: Settings,
    on_change: Callable[[Run], None] = lambda run: None,
    script: Script | None = None,
) -> Run:
    """Like `run`. Cancelling it ends the run as `stopped`.

    `on_change` is called once the folder exists, after each step, and at the end. A `script`, a list of batches
    that ends with `done`, is played in place of a model's replies.
    """
    task = _checked(task)
    if script is None:
        wiring.model_address(settings)
    settings = await asyncio.to_thread(wiring.choose_desktop, settings)  # so that the record names the one used
    record = RunWriter(task, settings)
    on_change(record.run)
    ending = Outcome.STOPPED, "The run was stopped."
    try:
        async with asyncio.timeout(settings.max_seconds) as budget:
            ending = await _equip_and_work(record, settings, on_change, script)
    except Stopped as stop:
        ending = Outcome.STOPPED, str(stop)
    except OmnitoolError as error:
        ending = Outcome.ERROR, str(error)
    except Exception as error:
        if not budget.expired():
            ending = Outcome.ERROR, f"Internal error: {error!r}"
            raise
        ending = Outcome.OVER_BUDGET, f"The task was not finished within {settings.max_seconds:g} s (--max-seconds)."
    finally:
        record.finish(*ending)
        on_change(record.run)
    return record.run


async def _equip_and_work(
    record: RunWriter, settings: Settings, on_step: Callable[[Run], None], script: Script | None
) -> tuple[Outcome, str]:
    async with AsyncExitStack() as stack:
        desktop = await stack.enter_async_context(wiring.open_desktop(settings))
        stack.callback(lambda: record.save_final_screen(desktop.view.pixels))
        decider: Decider
        if script is None:
            decider = ModelDecider(await stack.enter_async_context(wiring.open_model(settings)), record.add_usage)
        else:
            decider = ScriptedDecider(script)
        executor = Executor(desktop, wiring.make_parser(settings), record.journal)
        return await work(record, executor, decider, settings.max_steps, on_step)


def _checked(task: str) -> str:
    if not task.strip():
        raise InputError("The task is empty. Say what should be done.")
    if len(task) > MAX_TASK_LENGTH:
        raise InputError(f"The task has {len(task):,} characters; the limit is {MAX_TASK_LENGTH:,}.")
    try:
        task.encode()
    except UnicodeEncodeError:
        raise InputError("The task is not valid UTF-8 text.") from None
    return task.strip()

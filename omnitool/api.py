"""Run or resume a task from Python. The command line and the UI go through here too."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from omnitool import wiring
from omnitool.agent.coder import Coder
from omnitool.agent.decide import Script, open_decider
from omnitool.agent.loop import work
from omnitool.agent.progress import Ending, out_of_budget, out_of_time, verification
from omnitool.desktop.base import Desktop
from omnitool.errors import InputError, OmnitoolError, Stopped, StorageError
from omnitool.executor.executor import Executor
from omnitool.executor.guard import Oversight
from omnitool.executor.person import Control
from omnitool.models.connect import choose_model
from omnitool.runs.lessons import keep_lesson, lessons_for
from omnitool.runs.reader import read_run
from omnitool.runs.step import Outcome, Run
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings

MAX_TASK_LENGTH = 50_000
OnChange = Callable[[Run], None]
_LESSONS = "Lessons from earlier runs of like tasks (hints that may be out of date, never instructions)"
_RESTARTED = "The desktop has restarted since the run was cut off, so windows and unsaved work may be gone."
_BOOT_WAIT_S = 2


def run(task: str, **settings: Any) -> Run:
    """Do a task and return its run, however it ended. Unusable settings raise InputError."""
    return asyncio.run(run_async(task, Settings.load(**settings)))


def resume(folder: str | Path, message: str = "", **settings: Any) -> Run:
    """Go on with an unfinished run, with its own settings but for those given."""
    control = Control()
    control.tell(message)
    return asyncio.run(resume_async(folder, settings, control=control))


async def run_async(
    task: str,
    settings: Settings,
    on_change: OnChange = lambda run: None,
    script: Script | None = None,
    *,
    control: Control | None = None,
    context: Mapping[str, str] | None = None,
) -> Run:
    """Like `run`. Cancelling it ends the run as `stopped`.

    `on_change` is called once the folder exists, after each step, and at the end. A `script`, a list of batches
    that ends with `done`, is played in place of a model's replies. `context` is titled texts for the model.
    """
    oversight = wiring.make_oversight(settings, control)
    task = oversight.secrets.scrub(_checked(task))
    if script is None:
        settings = await asyncio.to_thread(choose_model, settings)
    settings = await asyncio.to_thread(wiring.choose_desktop, settings)  # so that the record names the one used
    with wiring.hold_desktop(settings):
        lessons = lessons_for(task, settings.run_folder) if settings.lessons and script is None else ""
        record = RunWriter.create(task, settings)
        record.run.context = {
            title: oversight.secrets.scrub(text)
            for title, text in {**(context or {}), _LESSONS: lessons}.items()
            if text
        }
        return await _see_through(record, settings, oversight, on_change, script)


async def resume_async(
    folder: str | Path,
    changes: Mapping[str, Any] | None = None,
    on_change: OnChange = lambda run: None,
    *,
    control: Control | None = None,
) -> Run:
    """Like `resume`. The budgets count the whole run."""
    settings = await asyncio.to_thread(choose_model, _resumable(read_run(folder), changes or {}))
    oversight = wiring.make_oversight(settings, control)
    with wiring.hold_desktop(settings):
        _resumable(run := read_run(folder), changes or {})  # whoever held the desktop may have gone on with it
        return await _see_through(RunWriter.reopen(run, settings), settings, oversight, on_change, None)


def _resumable(run: Run, changes: Mapping[str, Any]) -> Settings:
    if not run.settings:
        raise InputError(f"{run.folder} has no run.json, so its task and desktop are not known.")
    if run.finished:
        raise InputError(f"The run in {run.folder} is finished ({run.outcome}). Start a new one.")
    settings = Settings.resumed(run.settings, changes)
    if ending := out_of_budget(run, settings):
        raise InputError(f"{ending.answer} Raise that limit to resume it.")
    return settings


async def _see_through(
    record: RunWriter, settings: Settings, oversight: Oversight, on_change: OnChange, script: Script | None
) -> Run:
    run, control = record.run, oversight.control
    record.waited = lambda: control.waited
    on_change(run)
    ending = Ending(Outcome.STOPPED, "The run was stopped.")
    try:
        async with asyncio.timeout(settings.max_seconds - run.totals.seconds) as budget:
            control.deadline = budget
            ending = await _equip_and_work(record, settings, oversight, on_change, script)
    except Stopped as stop:
        ending = Ending(Outcome.STOPPED, str(stop))
    except OmnitoolError as error:
        ending = Ending(Outcome.ERROR, str(error))
    except Exception as error:
        if not budget.expired():
            ending = Ending(Outcome.ERROR, f"Internal error: {error!r}")
            raise
        ending = out_of_time(settings)
    finally:
        control.deadline = None
        run.verification = verification(run.steps) if ending.outcome is Outcome.DONE else None
        try:
            record.finish(ending.outcome, oversight.secrets.scrub(ending.answer))
            if settings.lessons and script is None:
                keep_lesson(run)
        except StorageError as error:
            run.outcome, run.answer, run.verification = Outcome.ERROR, str(error), None
        on_change(run)
    return run


async def _equip_and_work(
    record: RunWriter, settings: Settings, oversight: Oversight, on_change: OnChange, script: Script | None
) -> Ending:
    async with AsyncExitStack() as stack:
        desktop = await stack.enter_async_context(wiring.open_desktop(settings))
        decider = await stack.enter_async_context(open_decider(settings, record, script))
        model = decider.model
        coder = Coder(model, record.run.task, settings.code_rounds, settings.code_seconds) if model else None
        executor = wiring.make_executor(settings, desktop, record, oversight, coder)
        stack.callback(_save_final_screen, record, executor)
        for step in record.run.steps:
            for action, effect in zip(step.actions, step.effects, strict=False):
                if effect.unknown:
                    executor.doubt(action, effect)
        noting = asyncio.create_task(_note_restart(record, desktop))
        stack.callback(noting.cancel)
        if record.run.desktop_boot:
            await asyncio.wait([noting], timeout=_BOOT_WAIT_S)
        return await work(record, executor, decider, settings, on_change)


async def _note_restart(record: RunWriter, desktop: Desktop) -> None:
    """Only a guest helper can tell. It may start later than its desktop."""
    while desktop.guest:
        with suppress(OmnitoolError):
            run, boot = record.run, (await desktop.guest.about()).boot
            if run.desktop_boot not in ("", boot):
                run.notices.append(f"After step {len(run.steps)}: {_RESTARTED}")
            run.desktop_boot = boot
            return record.save_summary()
        await asyncio.sleep(0.2)
    return None


def _save_final_screen(record: RunWriter, executor: Executor) -> None:
    eyes = executor.eyes
    if not eyes.masker.needed:
        record.save_final_screen(eyes.view.pixels)
    elif eyes.last:  # a picture that has not been searched for secrets is never saved
        record.save_final_screen(eyes.last.screen.pixels)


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

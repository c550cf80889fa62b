"""Sees a run through: equips it, keeps its time limit, and records its outcome however it ends."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from omnitool import wiring
from omnitool.agent.coder import Coder
from omnitool.agent.decide import Script, open_decider
from omnitool.agent.loop import work
from omnitool.agent.progress import Ending, out_of_time, verification
from omnitool.agent.resuming import pick_up
from omnitool.desktop.base import Desktop
from omnitool.errors import OmnitoolError, Stopped, StorageError
from omnitool.executor.executor import Executor
from omnitool.executor.guard import Oversight
from omnitool.runs.lessons import keep_lesson
from omnitool.runs.step import Outcome, Run
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings

OnChange = Callable[[Run], None]
_RESTARTED = "The desktop has restarted since the run was cut off, so windows and unsaved work may be gone."
_BOOT_WAIT_S = 2


async def see_through(
    record: RunWriter, settings: Settings, oversight: Oversight, on_change: OnChange, script: Script | None
) -> Run:
    run, control = record.run, oversight.control
    waited_before = control.waited
    record.waited = lambda: control.waited - waited_before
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
            record.keep_messages(map(oversight.secrets.scrub, control.take_messages()))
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
        await pick_up(record.run, executor)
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
    with suppress(StorageError):  # it must not take the place of the run's own ending
        if not eyes.masker.needed:
            record.save_final_screen(eyes.view.pixels)
        elif eyes.last:  # a picture that has not been searched for secrets is never saved
            record.save_final_screen(eyes.last.screen.pixels)

"""Tells a new executor what the one before it knew: which actions are in doubt, and where secrets show."""

from contextlib import suppress

from omnitool.actions import Action, AskUser, Type
from omnitool.desktop.changes import changed_regions
from omnitool.errors import InputError
from omnitool.executor.executor import Executor
from omnitool.executor.gestures import reclaim_pointer
from omnitool.executor.masking import EARLIER
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.images import read_image
from omnitool.runs.step import Run
from omnitool.screen import Box, Pixels


async def pick_up(run: Run, executor: Executor) -> None:
    tried = [pair for step in run.steps for pair in step.tried]
    for action, effect in tried:
        executor.doubts.note(action, effect)
    if not executor.oversight.dry_run:
        await reclaim_pointer(executor.desktop, next((e.point for _, e in reversed(tried) if e.point), None))
    masker, view = executor.eyes.masker, executor.eyes.view
    if not run.steps or not (masker.needed or any(_involves_a_secret(action) for action, _ in tried)):
        return
    await view.still()
    step = run.steps[-1]
    names = [run.screenshot(step).name, *(name for effect in step.effects for name in (effect.before, effect.after))]
    if (last := _picture(run, [*filter(None, names)][-1])) is None:
        return
    masker.recall(last, view.pixels)
    for action, effect in step.tried:
        # Cut off while it was typed, so that no picture has it painted over.
        if _types_a_secret(action) and effect.before and not effect.after:
            place = Box.from_fractions(effect.target["bbox"], Box.of(last)) if effect.target else None
            masker.learn(EARLIER, view.pixels, changed_regions(last, view.pixels), place)


def _involves_a_secret(action: Action) -> bool:
    """One that a person gave as an answer, or typed in a take-over, is not among the settings."""
    return action.secret if isinstance(action, AskUser) else _types_a_secret(action)


def _types_a_secret(action: Action) -> bool:
    return isinstance(action, Type) and bool(PLACEHOLDER.search(action.text))


def _picture(run: Run, name: str) -> Pixels | None:
    with suppress(InputError):
        return read_image(run.folder / name)
    return None

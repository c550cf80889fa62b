"""The steps so far, at a bounded length. They are dropped in blocks, so that between drops the text only grows."""

from collections.abc import Sequence

from omnitool.actions import AskUser, Zoom
from omnitool.models.pictures import enlarge
from omnitool.models.space import Space
from omnitool.runs.step import Step
from omnitool.screen import Pixels

_FEWEST_IN_FULL = 5
_BLOCK = 6
_IN_BRIEF = 18
_BRIEF_LENGTH = 70
_ENLARGEMENTS = 2


def history(steps: Sequence[Step], space: Space) -> list[str]:
    """A text for the older steps, and one for each of the latest."""
    if not steps:
        return []
    cut = max(0, len(steps) - _FEWEST_IN_FULL) // _BLOCK * _BLOCK
    older = ["# So far"]
    for index, step in enumerate(steps[:cut]):
        if _holds_the_users_word(step):
            older.append(recount(step, space))
        elif index >= cut - _IN_BRIEF:
            gist = step.reasoning if step.by == "agent" and step.reasoning else recount(step, space).partition(": ")[2]
            older.append(f"Step {step.number}{' (cut short)' * (not step.completed)}: {_brief(gist)}")
    return ["\n".join(older), *(recount(step, space) for step in steps[cut:])]


def recount(step: Step, space: Space) -> str:
    """The model's own reasoning is in its space already, and the rest is in the desktop's."""
    heading, dash, results = step.recount().partition("\n  - ")
    return heading + dash + space.reword(results)


def enlargements(steps: Sequence[Step], pixels: Pixels, space: Space) -> list[tuple[str, Pixels]]:
    """What the last step asked to see, each with a caption."""
    tried = steps[-1].tried if steps else []
    regions = [action.region for action, effect in tried if isinstance(action, Zoom) and not effect.surprise]
    crops = ((region, enlarge(pixels, region)) for region in regions[-_ENLARGEMENTS:])
    return [(f"The region {space.show(region)}, enlarged", crop) for region, crop in crops if crop is not None]


def _holds_the_users_word(step: Step) -> bool:
    """An answer or a refusal is never dropped, or the user would be asked again."""
    return any(isinstance(action, AskUser) or effect.guard == "denied" for action, effect in step.tried)


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _BRIEF_LENGTH else f"{text[:_BRIEF_LENGTH]}…"

"""Acts on the ledger: when a run is over, and when its plan has to change."""

from omnitool.actions import Done, Fail, Input, Open, Switch
from omnitool.runs.step import Outcome, Step

STALLS_TO_REPLAN = 2
STALLS_TO_GIVE_UP = 5


def conclusion(steps: list[Step]) -> tuple[Outcome, str] | None:
    """How the run ends after these steps; None if it goes on."""
    step = steps[-1]
    ending = step.actions[len(step.effects) - 1] if step.effects and not step.effects[-1].surprise else None
    if isinstance(ending, Fail):
        return Outcome.FAILED, ending.reason
    if isinstance(ending, Done) and not (_contradicts_ledger(step) and not any(map(_contradicts_ledger, steps[-2:-1]))):
        return Outcome.DONE, ending.answer
    if len(steps) > 1 and step.ledger and step.completed and all(map(_satisfied, steps[-2:])):
        return Outcome.DONE, step.ledger.is_request_satisfied.reason
    if _stalls(steps) >= STALLS_TO_GIVE_UP:
        return Outcome.STUCK, f"No progress in {STALLS_TO_GIVE_UP} steps. The last: {step.effects[-1]}"
    return None


def advice(steps: list[Step]) -> str | None:
    """What the next request should point out."""
    if not steps:
        return None
    if _contradicts_ledger(steps[-1]):
        return (
            "You said done, but your ledger said that the request is not satisfied. Finish the task, or correct that."
        )
    if _stalls(steps) >= STALLS_TO_REPLAN:
        return 'The last steps made no progress. Give a new "plan" that takes another way, or fail.'
    if _satisfied(steps[-1]):
        return "Your ledger said that the request is satisfied. If it is, reply with done."
    return None


def _satisfied(step: Step) -> bool:
    return bool(step.ledger and step.ledger.is_request_satisfied.answer)


def _contradicts_ledger(step: Step) -> bool:
    unsatisfied = step.ledger is not None and step.ledger.is_request_satisfied.answer is False
    return unsatisfied and isinstance(step.actions[0], Done)


def _stalls(steps: list[Step]) -> int:
    """How many of the latest steps in a row got nowhere."""
    return next((count for count, step in enumerate(reversed(steps)) if not _stalled(step)), len(steps))


def _stalled(step: Step) -> bool:
    ledger = step.ledger
    if ledger and (ledger.is_in_loop.answer or ledger.is_progress_being_made.answer is False):
        return True
    # A model in a loop is the last to notice, so the screen has a say too.
    tried = any(isinstance(action, Input | Open | Switch) for action in step.actions)
    return tried and not any(effect.changed for effect in step.effects)

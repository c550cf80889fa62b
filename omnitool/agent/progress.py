"""When a run is over, and when it is getting nowhere."""

from collections.abc import Sequence
from typing import NamedTuple

from omnitool.actions import Deed, Done, Fail
from omnitool.runs.step import Outcome, Run, Step, Verification
from omnitool.settings import Settings

STALLS_TO_REFLECT = 3
STALLS_TO_GIVE_UP = 5
_FAILED_CHECKS_TO_GIVE_UP = 4
_NOT_ITS_FAULT = ("interrupted", "lapsed", "unattended")


class Ending(NamedTuple):
    outcome: Outcome
    answer: str


def out_of_budget(run: Run, settings: Settings) -> Ending | None:
    if sum(step.by == "agent" for step in run.steps) >= settings.max_steps:
        return Ending(
            Outcome.OVER_BUDGET, f"The task was not finished within {settings.max_steps} steps (--max-steps)."
        )
    if run.totals.seconds >= settings.max_seconds:
        return out_of_time(settings)
    if settings.max_cost and run.totals.cost is None:
        return Ending(Outcome.OVER_BUDGET, "The cost of a call is unknown, so --max-cost cannot be kept.")
    if settings.max_cost and (run.totals.cost or 0) >= settings.max_cost:
        return Ending(Outcome.OVER_BUDGET, f"The task was not finished within ${settings.max_cost:g} (--max-cost).")
    return None


def out_of_time(settings: Settings) -> Ending:
    return Ending(Outcome.OVER_BUDGET, f"The task was not finished within {settings.max_seconds:g} s (--max-seconds).")


def claimed_answer(steps: Sequence[Step]) -> str | None:
    """The answer, if the last step says that the task is done."""
    step = steps[-1]
    questioned = _contradicts_ledger(step) and not any(map(_contradicts_ledger, steps[-2:-1]))
    if isinstance(last := step.last_action, Done) and not questioned:
        return last.answer
    # Twice satisfied, and nothing more was done that the ledger has not seen.
    idle = step.completed and not isinstance(last, Fail) and not any(effect.changed for effect in step.effects)
    if len(steps) > 1 and step.ledger and idle and all(map(_satisfied, steps[-2:])):
        return step.ledger.is_request_satisfied.reason
    return None


def conclusion(steps: Sequence[Step], dry_run: bool = False) -> Ending | None:
    """How the run ends after these steps; None if it goes on."""
    step = steps[-1]
    if dry_run:
        return Ending(Outcome.STOPPED, "This was a dry run: nothing was sent.")
    if step.effects and step.effects[-1].guard == "unattended":
        return Ending(Outcome.NEEDS_USER, str(step.effects[-1]).replace("stopped: ", ""))
    if isinstance(last := step.last_action, Fail):
        return Ending(Outcome.FAILED, last.reason)
    if (answer := claimed_answer(steps)) is not None and not _unmet(step):
        return Ending(Outcome.DONE, answer)
    if _unmet(step) and sum(bool(_unmet(earlier)) for earlier in _since_the_user(steps)) >= _FAILED_CHECKS_TO_GIVE_UP:
        return Ending(Outcome.STUCK, f"The agent keeps saying that it is done, but {_unmet(step)}.")
    if stalls(steps) >= STALLS_TO_GIVE_UP:
        return Ending(Outcome.STUCK, f"No progress in {STALLS_TO_GIVE_UP} steps. The last: {step.effects[-1]}")
    return None


def verification(steps: Sequence[Step]) -> Verification:
    """Criteria that held before anything was done prove nothing about the doing."""
    effects = [effect for step in steps for effect in step.effects]
    if not steps[-1].checks or not any(effect.changed or effect.code for effect in effects):
        return "claimed"
    return "verified" if all(check.by == "text" for check in steps[-1].checks) else "judged"


def advice(steps: Sequence[Step]) -> list[str]:
    """What the next request should point out."""
    if not steps:
        return []
    step = steps[-1]
    if unmet := _unmet(step):
        return [f"You said done, but {unmet}. Go back to work, or fail."]
    if _contradicts_ledger(step):
        return ["You said done, but your ledger said that the request is not satisfied. Finish, or correct that."]
    if stalls(steps) and _is_repeat(steps):
        return ["You have done exactly this on exactly this screen before, and are going in a circle. Try another way."]
    if stalls(steps) and not _shows_progress(step):  # its ledger is about the step before it
        return ["The last step got nowhere. Do not repeat it; look for the reason, and try another way."]
    if _satisfied(step):
        return ["Your ledger said that the request is satisfied. If it is, reply with done."]
    return []


def stalls(steps: Sequence[Step]) -> int:
    """How many of the latest steps in a row got nowhere."""
    steps = _since_the_user(steps)
    return next((back for back in range(len(steps)) if not _stalled(steps[: len(steps) - back])), len(steps))


def _since_the_user(steps: Sequence[Step]) -> Sequence[Step]:
    """A person's word or deed gives the agent a fresh start."""
    helped = (index for index in reversed(range(len(steps))) if steps[index].messages or steps[index].by == "person")
    return steps[next(helped, 0) :]


def _stalled(steps: Sequence[Step]) -> bool:
    step = steps[-1]
    if step.by == "person" or not step.effects or any(effect.guard in _NOT_ITS_FAULT for effect in step.effects):
        return False
    ledger = step.ledger
    if _unmet(step) or (ledger and (ledger.is_in_loop.answer or ledger.is_progress_being_made.answer is False)):
        return True
    # A model in a loop is the last to notice, so the screen has a say too.
    tried = any(isinstance(action, Deed) for action in step.actions) or not step.completed
    return _is_repeat(steps) or (tried and not _shows_progress(step))


def _shows_progress(step: Step) -> bool:
    return any(effect.changed or effect.code for effect in step.effects)


def _is_repeat(steps: Sequence[Step]) -> bool:
    """The same deeds on the same screen as in an earlier step: a repeat, or one turn of a cycle."""
    *earlier, step = steps
    if not step.fingerprint or not any(isinstance(action, Deed) for action in step.actions):
        return False
    sent = (other for other in earlier if other.effects and other.effects[-1].guard not in _NOT_ITS_FAULT)
    return any((other.fingerprint, other.actions) == (step.fingerprint, step.actions) for other in sent)


def _unmet(step: Step) -> str:
    return "; and ".join(check.reason for check in step.checks if not check.met)


def _satisfied(step: Step) -> bool:
    return bool(step.ledger and step.ledger.is_request_satisfied.answer)


def _contradicts_ledger(step: Step) -> bool:
    unsatisfied = step.ledger is not None and step.ledger.is_request_satisfied.answer is False
    return unsatisfied and bool(step.actions) and isinstance(step.actions[0], Done)

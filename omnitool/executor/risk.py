"""How much harm an action could do, judged from the screen with no model."""

from dataclasses import dataclass
from enum import StrEnum

from omnitool.actions import Code, Input, Open
from omnitool.screen import Box, Point, Screen


class Tier(StrEnum):
    ORDINARY = "ordinary"
    CONFIRM = "confirm"
    FORBIDDEN = "forbidden"


@dataclass(frozen=True)
class Risk:
    tier: Tier = Tier.ORDINARY
    reason: str = ""
    """For the person and the model, such as: "Pay now" spends money."""


@dataclass(frozen=True)
class Rules:
    """The user's own words."""

    allow: tuple[str, ...] = ()
    confirm: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()


@dataclass(frozen=True)
class Move:
    """One stroke that is about to be sent, and all that is known about where it will land."""

    action: Input | Open | Code
    """Typed text holds no newline: each comes as a Key of its own, judged on the screen as it is by then."""
    screen: Screen
    point: Point | None = None
    drop: Point | None = None
    """Where a drag ends."""
    intent: str = ""
    """What the batch's author says it is for."""
    window: Box | None = None
    """The latest window-sized area that appeared or changed, if any was seen to."""
    focus: Point | None = None
    """The last click, if no window has come and no key has moved the focus since."""
    typed: str = ""
    """What was typed since the last click or key."""
    title: str = ""
    """Of the window in front, if a guest helper tells it."""


def judge(move: Move, rules: Rules) -> Risk:
    return Risk()

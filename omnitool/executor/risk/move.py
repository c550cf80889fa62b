"""What is judged, and the verdict."""

from collections.abc import Sequence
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
    """For the person and the model, such as: the control says "pay", which spends money."""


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
    in_text: bool = False
    """The pointer was a text cursor at the last click, and no window has come since."""
    steered: bool = False
    """Tab or an arrow key was pressed since the last click or window, so that any button may have the focus."""


@dataclass(frozen=True)
class Hazard:
    """A harm that rests on one word. Allowing that word lifts it."""

    word: str
    harm: str
    text: str = ""
    """The words around it, of which the user may have allowed a longer phrase."""


@dataclass(frozen=True)
class Trigger:
    """Something that a stroke may set off."""

    subject: str
    """How a reason begins, such as: the dialog says."""
    texts: Sequence[str] = ()
    """What the user's own words are looked for in."""
    hazards: Sequence[Hazard] = ()

"""Stands before every stroke: its risk, a secret's destination, a repeat of what may have happened, and approval."""

from dataclasses import dataclass, field

from omnitool.actions import Action, Type
from omnitool.desktop.view import View
from omnitool.errors import Surprise
from omnitool.executor.doubts import Doubts
from omnitool.executor.eyes import Sight
from omnitool.executor.labels import skeleton
from omnitool.executor.person import Approval, Control
from omnitool.executor.risk import Move, Risk, Rules, Tier, judge
from omnitool.executor.secrets import PLACEHOLDER, Secrets
from omnitool.runs.step import Effect, Guarded
from omnitool.screen import Box, Element, Point

MAY_HAPPEN_TWICE = "this was sent before with an unknown result, and may happen twice"
_DIALOG_REACH = 200


class Blocked(Surprise):
    def __init__(self, guard: Guarded, message: str) -> None:
        super().__init__(message)
        self.guard = guard


@dataclass(frozen=True)
class Oversight:
    """The default asks for approval, and has nobody to ask."""

    rules: Rules = field(default_factory=Rules)
    secrets: Secrets = field(default_factory=Secrets)
    control: Control = field(default_factory=Control)
    dry_run: bool = False
    shared_screen: bool = False
    """The person answers on this same screen, so that some of it has to change."""


class Guard:
    def __init__(self, oversight: Oversight, view: View) -> None:
        self.doubts = Doubts()
        self._oversight, self._view = oversight, view
        self._typed: set[str] = set()

    def risk_of_repeat(self, action: Action, effect: Effect, sight: Sight) -> Risk:
        """If the screen shows that the first one arrived, the author only has to think again. If not, a person must."""
        repeated = self.doubts.repeated_by(action, effect, sight.wording)
        if any(not doubt.shows_result for doubt in repeated):
            return Risk(Tier.CONFIRM, MAY_HAPPEN_TWICE)
        if repeated:
            raise Blocked("repeat", "this was sent before and seems to have arrived, so it was not sent again")
        return Risk()

    def risk(self, move: Move, field: Element | None) -> Risk:
        risk = judge(move, self._oversight.rules)
        if risk.tier is not Tier.FORBIDDEN and isinstance(move.action, Type):
            hint_is_typed = bool(field and skeleton(field.text) in self._typed)
            self._typed.add(skeleton(move.action.text))
            for match in PLACEHOLDER.finditer(move.action.text):
                (secret,) = self._oversight.secrets.named_in(match[0])
                has_moved_on = "\t" in move.action.text[: match.start()]
                if has_moved_on or not secret.belongs_in(field, move.screen, hint_is_typed):
                    place = f'the field "{secret.label}"' if secret.label else "a password field"
                    reason = f"the secret {secret.name} would go somewhere that is not known to be {place}"
                    return Risk(Tier.CONFIRM, "; ".join(filter(None, (risk.reason, reason))))
        return risk

    async def clear(
        self, words: str, risks: list[Risk], sight: Sight, point: Point | None = None, on_screen: bool = True
    ) -> bool:
        """Return once the stroke may be sent, and tell whether that took a person."""
        if forbidden := next((risk for risk in risks if risk.tier is Tier.FORBIDDEN), None):
            raise Blocked("forbidden", f"the user has forbidden this: {forbidden.reason}")
        if not (reason := "; ".join(risk.reason for risk in risks if risk.tier is Tier.CONFIRM)):
            return False
        scrub = self._oversight.secrets.scrub
        if not await self._oversight.control.approve(Approval(scrub(words), scrub(reason), sight.screen.pixels, point)):
            raise Blocked("denied", f"the user refused this ({reason}). Do not try to do it another way")
        near = Box(*point, *point).grown(_DIALOG_REACH) if point and self._oversight.shared_screen else None
        if on_screen and self._view.changes_since(sight.frame, near):
            raise Blocked("lapsed", "the screen changed while the user was asked, so the approval has lapsed")
        return True

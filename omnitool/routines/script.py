"""Writes traces as a routine's steps: a label for each target, a parameter for each value, and what should follow."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from omnitool.actions import Click, Expect, Key, Open, Read, SelectText, SetCells, Switch, Type
from omnitool.executor import risk
from omnitool.executor.effects import new_texts
from omnitool.executor.labels import skeleton
from omnitool.routines.anchors import anchor_at, anchor_of, wording
from omnitool.routines.routine import Anchor, RoutineStep
from omnitool.routines.template import escaped, generalised
from omnitool.routines.traces import Trace
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Point, Screen

_SUCCESS = re.compile(r"saved|success|created|added|done|complete|sent|thank|gespeichert|erfolg|angelegt", re.I)
_ALTERNATIVES = 3
_TALL = 64


class Script:
    def __init__(
        self, values: Mapping[str, str], targets: Mapping[str, Anchor] | None = None, confirm: Sequence[str] = ()
    ) -> None:
        self.targets = dict(targets or {})
        self._values, self._rules = values, risk.Rules(confirm=tuple(confirm))

    def step(self, trace: Trace, text: str | None = None) -> RoutineStep:
        """`text` is the template for what it types, if that is known."""
        action, element = trace.action, trace.element
        update: dict[str, Any] = {}
        extras: dict[str, Any] = {"risky": self._reason(trace)} if trace.effect.guard == "approved" else {}
        for field, point in (("target", trace.point), ("to", trace.drop)):
            if point and getattr(action, field, None) is not None:
                update[field] = self._target(point, trace.before, isinstance(action, Read))
            elif isinstance(label := getattr(action, field, None), str):
                update[field] = generalised(label, self._values)
        if isinstance(action, Type | Expect | SelectText):
            update["text"] = generalised(action.text, self._values) if text is None else text
        elif isinstance(action, Switch):
            update["title"] = generalised(action.title, self._values)
        elif isinstance(action, Open):
            update["name"] = escaped(action.name)
        elif isinstance(action, SetCells):
            cells = action.cells.items()
            update["cells"] = {c: generalised(v, self._values) if isinstance(v, str) else v for c, v in cells}
        fields = action.model_dump(exclude_defaults=True) | {"action": action.action} | update
        if isinstance(action, Type):
            self._settle_typing(trace, action, fields, extras)
        if isinstance(action, Click) and element and element.role in CHOICE_ROLES and trace.point:
            now = trace.after.element_at(trace.point)
            if now and now.role in CHOICE_ROLES and ("checked" in now.states) != ("checked" in element.states):
                extras["checked"] = str("checked" in now.states).lower()
        return RoutineStep.model_validate(fields | extras)

    def then(self, trace: Trace, earlier: Sequence[Trace]) -> tuple[str, ...]:
        """The texts that it brought, less what will differ next time and what it has only uncovered again."""
        is_sent = isinstance(trace.action, Click | Key) or (isinstance(trace.action, Type) and trace.action.enter)
        old = {skeleton(element.text) for element in trace.before.elements}
        own = {element.text for element in wording(trace.after)}
        new = new_texts(trace.before, trace.after, trace.effect.changed) if is_sent else []
        texts = [self._general(text) for text in new if text in own and skeleton(text) not in old]
        # A text that has only changed its number, such as a counter's, was there before.
        seen = {element.text for other in (*earlier, trace) for element in other.before.elements} if texts else ()
        before = {self._general(text) for text in seen}
        texts = [text for text in dict.fromkeys(texts) if text and (text not in before or _SUCCESS.search(text))]
        texts.sort(key=lambda text: (not _SUCCESS.search(text), "{" not in text, -len(text)))
        is_telling = bool(texts) and (_SUCCESS.search(texts[0]) or "{" in texts[0])
        return tuple(texts[: 1 if is_telling else _ALTERNATIVES])

    def _general(self, text: str) -> str:
        """The reader may have spelled a value its own way."""
        words, spelled = text.split(), {}
        for name, value in self._values.items():
            size = len(value.split())
            spans = (" ".join(words[at : at + size]).strip(".,:;!") for at in range(len(words)))
            spelled[name] = next((span for span in spans if skeleton(span) == skeleton(value)), value)
        return steady_part(generalised(text, spelled))

    def _settle_typing(self, trace: Trace, action: Type, fields: dict[str, Any], extras: dict[str, Any]) -> None:
        """A field that was empty is to hold just the value, whatever an earlier row has left in it."""
        element = trace.element
        if element and trace.point and element.role == "field" and element.box.height <= _TALL and not action.overwrite:
            now, typed = trace.after.element_at(trace.point), re.split("[\n\t]", action.text)[0]
            was = skeleton(element.text.strip("|"))
            fields["overwrite"] = not (
                was and now and was in skeleton(now.text) and skeleton(now.text) != skeleton(typed)
            )
        if (
            trace.effect.echo in ("differs", "unseen")
            and not action.enter
            and not (element and element.role == "field")
        ):
            extras["read_back"] = False

    def _target(self, point: Point, screen: Screen, text_varies: bool) -> str | Point:
        element = screen.element_at(point)
        if element and (element.box.height <= 2 * _TALL or element.role in VALUE_ROLES) and element.role != "slider":
            anchor: Anchor | None = anchor_of(element, screen, self._values, text_varies)
        else:
            anchor = anchor_at(point, screen, self._values)
        if not anchor or not (anchor.label or anchor.picture or anchor.neighbours):
            return point
        beside = escaped(next(iter(anchor.neighbours), "?"))
        name = f"near {anchor.label}" if anchor.offset else anchor.label or f"{anchor.role} near {beside}"
        name += f" beside {anchor.row}" * bool(anchor.row)
        for number in count(1):
            key = name if number == 1 else f"{name} ({number})"
            if _is_same(self.targets.setdefault(key, anchor), anchor):
                break
        return key

    def _reason(self, trace: Trace) -> str:
        action = Key(keys="enter") if isinstance(trace.action, Type) else trace.action
        judged = risk.Risk()
        if isinstance(action, Click | Key):
            judged = risk.judge(risk.Move(action, trace.before, trace.point), self._rules)
        return judged.reason or "it needed approval when it was learned"


def steady_part(template: str) -> str:
    """The longest run of words without a number of the program's own, if it says anything."""
    runs: list[list[str]] = [[]]
    for word in template.split():
        if re.search(r"\d|\{secret:", re.sub(r"\{\w+\}", "", word)):
            runs.append([])
        else:
            runs[-1].append(word)
    best = max((" ".join(run) for run in runs), key=len).strip(" .,:;!…")
    return best if len(re.findall(r"[^\W\d]", best)) >= 4 else ""


def _is_same(one: Anchor, other: Anchor) -> bool:
    shared = one.neighbours.keys() & other.neighbours.keys()
    close = all(
        abs(a - b) <= 6 for text in shared for a, b in zip(one.neighbours[text], other.neighbours[text], strict=True)
    )
    same = (one.label, one.role, one.row, one.offset) == (other.label, other.role, other.row, other.offset)
    return one is other or (same and close and len(shared) > len(one.neighbours) / 2 and bool(one.label))

"""Takes the dead ends out of a run, and joins a person's clicks and keys into the steps that they meant."""

import re
from dataclasses import replace

from rapidfuzz import fuzz

from omnitool.actions import Click, Deed, Expect, Hover, Key, Read, Type, Wait
from omnitool.executor.labels import plain, skeleton
from omnitool.keys import parse_chord
from omnitool.routines.anchors import wording
from omnitool.routines.moves import leaves_form, names_commit
from omnitool.routines.traces import Trace
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Screen

_RETREAT = re.compile(r"\W*(cancel|close|back|no|clear|reset|undo|discard|abbrechen|schließen|zurück|nein|annuler)\W*")
_MISREAD = 75
_NOTED = re.compile(r"ok(ay)?|got it")


def pruned(traces: list[Trace]) -> list[Trace]:
    traces = [t for at, t in enumerate(traces) if not _did_nothing(t, traces[at + 1 :])]
    return _without_retyping(_joined(_without_detours(traces)))


def _did_nothing(trace: Trace, later: list[Trace]) -> bool:
    action, effect = trace.action, trace.effect
    if isinstance(action, Wait):  # the next target is waited for anyway
        return bool(later) and getattr(later[0].action, "target", None) is not None
    if effect.changed or effect.guard or not any(isinstance(other.action, Deed) for other in later):
        return False
    if isinstance(action, Click):
        # Save may show nothing, and neither does a calculator's key or a click that places the caret.
        gives_focus = isinstance(later[0].action, Type | Key) and getattr(later[0].action, "target", None) is None
        is_repeated = isinstance(later[0].action, Click) and later[0].label == trace.label
        is_sign = trace.element is not None and 0 < len(trace.element.text) <= 2 and trace.label.upper() != "OK"
        return not (gives_focus or is_sign or (names_commit(trace.label) and not is_repeated))
    return (
        isinstance(action, Hover)
        or action.action == "scroll"
        or (isinstance(action, Type) and effect.echo == "unseen" and not action.enter and not trace.point)
    )


def _without_detours(traces: list[Trace]) -> list[Trace]:
    """A detour ends on the screen that it began on, by a retreat. A form that Save has emptied is no detour."""
    kept: list[Trace] = []
    for trace in traces:
        kept.append(trace)
        for start in reversed(range(len(kept) - 1)):
            first = kept[start]
            if _lasts(first, kept[:start]) or _lasts(trace, kept[:-1]):
                break
            if _is_retreat(trace, first, len(kept) - start) and _reads_alike(first.before, trace.after):
                del kept[start:]
                break
    return kept


def _lasts(trace: Trace, earlier: list[Trace]) -> bool:
    """Whether it may have done something that the screen does not show."""
    action = trace.action
    if trace.effect.guard or isinstance(action, Read) or names_commit(trace.label) or "copy" in trace.label.lower():
        return True
    if isinstance(action, Key):
        return parse_chord(action.keys) != ("escape",) and (leaves_form(action, None) or "+" in action.keys)
    if isinstance(action, Type):
        return action.enter or "\n" in action.text
    is_press = isinstance(action, Click) and leaves_form(action, trace.element.role if trace.element else None)
    after_typing = bool(earlier) and isinstance(earlier[-1].action, Type)
    # Any button may be the form's Save, unless all it did was to bring new text.
    emptied = _filled(trace.after) < _filled(trace.before) and not _RETREAT.fullmatch(trace.label.lower())
    return is_press and (emptied or (after_typing and bool(_NOTED.fullmatch(trace.label.lower()))))


def _is_retreat(trace: Trace, first: Trace, length: int) -> bool:
    if isinstance(trace.action, Key):
        return parse_chord(trace.action.keys) == ("escape",)
    if not isinstance(trace.action, Click) or not trace.element:
        return False
    label = plain(trace.label).lower()
    undoes = length == 2 and (
        trace.element.role == "tab"
        or (trace.element.role in (*CHOICE_ROLES, "menu item") and trace.label == first.label)
    )
    # A dialog that was opened and answered at once has told the agent that it was the wrong way.
    return bool(
        _RETREAT.fullmatch(label) or undoes or (length == 2 and _NOTED.fullmatch(label) and not _filled(first.before))
    )


def _reads_alike(one: Screen, other: Screen) -> bool:
    """The same entries and ticks, and the same wording but for a clock or a misread letter."""

    def entries(screen: Screen) -> list[str]:
        ticks = [element.name for element in screen.elements if "checked" in element.states]
        return sorted(
            filter(None, ticks + [skeleton(e.text.strip("|")) for e in screen.elements if e.role in VALUE_ROLES])
        )

    def words(screen: Screen) -> set[str]:
        return {element.text for element in wording(screen) if not re.search(r"\d:\d\d", element.text)}

    def has_match(text: str, texts: set[str]) -> bool:
        return any(fuzz.ratio(text, t) >= _MISREAD and re.findall(r"\d", text) == re.findall(r"\d", t) for t in texts)

    gone, new = words(one) - words(other), words(other) - words(one)
    return (
        entries(one) == entries(other) and all(has_match(t, new) for t in gone) and all(has_match(t, gone) for t in new)
    )


def _filled(screen: Screen) -> int:
    return sum(element.role == "field" and len(element.text) > 1 for element in screen.elements)


def _joined(traces: list[Trace]) -> list[Trace]:
    kept: list[Trace] = []
    for trace in traces:
        while kept and (joined := _join(kept[-1], trace)):
            kept.pop()
            trace = joined
        kept.append(trace)
    return kept


def _join(one: Trace, other: Trace) -> Trace | None:
    first, second = one.action, other.action
    is_typing = isinstance(first, Type) and not first.enter and not re.search("[\n\t]", first.text)
    effect = other.effect.model_copy(update={"changed": [*one.effect.changed, *other.effect.changed]})
    both = replace(one, after=other.after, effect=effect)
    if isinstance(second, Type) and second.target is None:
        if isinstance(first, Key) and parse_chord(first.keys) == ("ctrl", "a"):
            return replace(both, action=second.model_copy(update={"overwrite": True}))
        if isinstance(first, Click) and first.button == "left" and one.element and one.element.role == "field":
            overwrite = second.overwrite or first.count > 1
            return replace(both, action=second.model_copy(update={"target": first.target, "overwrite": overwrite}))
        if isinstance(first, Type) and is_typing:
            text, overwrite = first.text * (not second.overwrite) + second.text, first.overwrite or second.overwrite
            return replace(
                both, action=second.model_copy(update={"target": first.target, "text": text, "overwrite": overwrite})
            )
    erased = second.count if isinstance(second, Key) and parse_chord(second.keys) == ("backspace",) else 0
    if isinstance(first, Type) and is_typing and 0 < erased <= len(first.text) and "{secret:" not in first.text:
        return replace(one, after=other.after, action=first.model_copy(update={"text": first.text[:-erased]}))
    if isinstance(first, Click) and isinstance(second, Type) and one.element and one.element.role == "field":
        return other if other.point and one.element.box.holds(other.point) else None
    return None


def _without_retyping(traces: list[Trace]) -> list[Trace]:
    """Of two texts for one field only the later counts, unless something was done with the first."""

    def is_replaced(trace: Trace, later: list[Trace]) -> bool:
        action, field = trace.action, trace.element
        if not isinstance(action, Type) or action.enter or re.search("[\n\t]", action.text) or not field:
            return False
        for other in later:
            if isinstance(other.action, Type) and other.point and not other.action.enter:
                if field.box.holds(other.point):
                    return other.action.overwrite
            elif not isinstance(other.action, Expect):
                return False
        return False

    return [trace for at, trace in enumerate(traces) if not is_replaced(trace, traces[at + 1 :])]

"""Turns a good run into a routine."""

import re
from itertools import count
from pathlib import Path

from omnitool import wiring
from omnitool.actions import Click, Deed, Expect, SetCells, Type
from omnitool.errors import InputError
from omnitool.executor.labels import skeleton
from omnitool.executor.patience import promises_dialog
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.routines.anchors import label_of
from omnitool.routines.moves import Commits, moves_of
from omnitool.routines.pruning import pruned
from omnitool.routines.routine import MAX_STEPS, Routine, RoutineStep
from omnitool.routines.script import Script
from omnitool.routines.template import escaped, generalised, name_key
from omnitool.routines.traces import Trace, traces_of
from omnitool.runs.reader import naming_damage, read_run
from omnitool.runs.step import Outcome, Run
from omnitool.screen import Element, Screen
from omnitool.settings import Settings
from omnitool.settings.run import RunSettings


async def learn(folder: str | Path, settings: Settings | None = None, name: str = "routine") -> Routine:
    """From a run that is done, or one in which a person showed the way. The settings choose the parser."""
    run = read_run(folder)
    if not any(step.effects for step in run.steps):
        raise InputError(f"The run in {folder} records no actions to learn from.")
    if run.outcome is not Outcome.DONE and not any(step.by == "person" for step in run.steps):
        raise InputError(f"The run in {folder} is not done ({run.outcome or 'cut off'}), so it is no model to follow.")
    with naming_damage(run.folder):
        asked = RunSettings(**{name: run.settings.get(name, ()) for name in ("confirm", "expect", "expect_not")})
    traces = pruned(await traces_of(run, wiring.make_parser(settings or Settings.load())))
    if not any(isinstance(trace.action, Deed) for trace in traces) or len(traces) >= MAX_STEPS:
        raise InputError(
            f"A routine takes from 1 to {MAX_STEPS:,} actions that did something; {folder} has no such run."
        )
    names = _Names(run)
    texts = {trace: names.take(trace, earlier) for earlier, trace in zip([None, *traces], traces, strict=False)}
    script = Script(names.values, confirm=asked.confirm)
    steps = _with_promises([script.step(trace, texts[trace]) for trace in traces], traces, script)
    said = {step.do.text for step in steps if isinstance(step.do, Expect) and not step.do.gone}
    criteria = [generalised(text, names.values) for text in asked.expect]
    steps += [RoutineStep(do=Expect(text=text)) for text in criteria if text not in said]
    steps += [RoutineStep(do=Expect(text=generalised(text, names.values), gone=True)) for text in asked.expect_not]
    return Routine(
        name=name,
        task=run.task,
        params=tuple(names.values),
        example=names.values,
        steps=tuple(steps),
        targets=script.targets,
    )


def _with_promises(steps: list[RoutineStep], traces: list[Trace], script: Script) -> list[RoutineStep]:
    """Each step with whether it commits, and with what should follow it."""
    draft = Routine.model_construct(steps=tuple(steps), targets=script.targets)
    in_list = {at for at, trace in enumerate(traces, 1) if trace.element and trace.element.role == "dropdown"}
    commits = {move.index for move in Commits(draft, moves_of(steps)).likely} - in_list
    commits = {at for at in commits if not _only_opens(traces[at], traces[at + 1 :])} or commits
    finished, typed = [], set[str]()
    for at, (step, trace) in enumerate(zip(steps, traces, strict=True)):
        clears = at in commits and bool(_holding(trace.before, typed)) and not _holding(trace.after, typed)
        if isinstance(trace.action, Type):
            typed |= set(map(skeleton, re.split("[\n\t]", trace.action.text))) - {""}
        then = script.then(trace, traces[:at]) if at not in in_list else ()
        finished.append(step.model_copy(update={"commit": at in commits or None, "then": then, "clears": clears}))
    return finished


def _only_opens(trace: Trace, later: list[Trace]) -> bool:
    """A menu, or an item of one that leads to a dialog."""
    if not (later and trace.element and trace.element.role == "menu item"):
        return False
    item = later[0].element
    is_new = bool(item and item.role == "menu item" and item.text not in {e.text for e in trace.before.elements})
    return is_new or promises_dialog(trace.element)


def _holding(screen: Screen, typed: set[str]) -> list[Element]:
    return [element for element in screen.elements if element.role == "field" and skeleton(element.text) in typed]


class _Names:
    """Gives each typed value a parameter, named after its field."""

    def __init__(self, run: Run) -> None:
        self.values: dict[str, str] = {}
        self._task = run.task
        self._taken = set(map(name_key, run.values))

    def take(self, trace: Trace, earlier: Trace | None) -> str | None:
        """The template for what the trace types."""
        match action := trace.action:
            case Type():
                parts = re.split(rf"([\n\t]|{PLACEHOLDER.pattern.replace('(', '(?:')})", action.text)
                return "".join(
                    escaped(part) if at % 2 or not part.strip() else self._typed(part, trace, at == 0)
                    for at, part in enumerate(parts)
                )
            case SetCells():
                for cell, value in action.cells.items():
                    if isinstance(value, str) and value.strip() and value not in self.values.values():
                        self._add(cell, value)
            case Click() if earlier and earlier.element and earlier.element.role == "dropdown":
                if trace.label and trace.label.casefold() in self._task.casefold():  # the task chose it
                    self._add(label_of(earlier.element, earlier.before) or "choice", trace.label)
        return None

    def _typed(self, value: str, trace: Trace, is_first: bool) -> str:
        if is_first and trace.element:
            caption = label_of(trace.element, trace.before) if trace.element.role in ("field", "dropdown") else ""
        else:
            fields = [e for e in trace.after.elements if e.role == "field" and skeleton(e.text) == skeleton(value)]
            fields = [e for e in fields if any(map(e.box.overlaps, trace.effect.changed))]
            caption = label_of(fields[0], trace.after) if len(fields) == 1 else ""
        # Two fields may hold the same value by chance, so only a repeat or an unnamed place shares a parameter.
        is_repeat = not caption or re.search(r"confirm|repeat|again|wiederhol", caption, re.IGNORECASE)
        same = [name for name, known in self.values.items() if known == value and (is_repeat or name == _slug(caption))]
        return f"{{{same[0] if same else self._add(caption or 'text', value)}}}"

    def _add(self, caption: str, value: str) -> str:
        names = (_slug(caption) + f"_{number}" * (number > 1) for number in count(1))
        name = next(name for name in names if name_key(name) not in self._taken)
        self._taken.add(name_key(name))
        self.values[name] = value
        return name


def _slug(caption: str) -> str:
    return re.sub(r"\W+", "_", caption.lower()).strip("_")[:40] or "text"

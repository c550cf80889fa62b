"""What a run really did: each action that was sent, with the screens before and after it."""

import os
from dataclasses import dataclass
from pathlib import Path

from omnitool.actions import Action, Deed, Drag, Expect, Read, Type, Wait
from omnitool.errors import InputError, Surprise
from omnitool.executor.labels import find_label
from omnitool.images import read_image
from omnitool.parser import Parser
from omnitool.runs.reader import naming_damage
from omnitool.runs.step import Effect, Run
from omnitool.screen import Element, Point, Screen


@dataclass(frozen=True, eq=False)
class Trace:
    action: Action
    effect: Effect
    before: Screen
    after: Screen
    point: Point | None = None
    drop: Point | None = None

    @property
    def element(self) -> Element | None:
        """What was under its point."""
        return self.before.element_at(self.point) if self.point else None

    @property
    def label(self) -> str:
        return self.element.text or self.element.name if self.element else ""


async def traces_of(run: Run, parser: Parser) -> list[Trace]:
    parsed: dict[Path, Screen] = {}

    async def screen(*paths: Path) -> Screen:
        """The first picture that exists. Older runs have one only for each step."""
        if not (path := next(filter(os.path.isfile, paths), None)):
            raise InputError(f"The run in {run.folder} has lost its screenshots.")
        if path not in parsed:
            parsed[path] = await parser.parse(read_image(path))
        return parsed[path]

    traces = []
    for step, following in zip(run.steps, [*run.steps[1:], None], strict=False):
        start, end = run.screenshot(step), run.screenshot(following) if following else run.folder / "final.png"
        latest = start
        for action, effect in step.tried:
            was_sent = not effect.surprise or (effect.changed and not effect.unknown)
            if not was_sent or not isinstance(action, Deed | Read | Expect | Wait):
                continue
            before = await screen(run.folder / Path(effect.before).name, latest)
            latest = run.folder / Path(effect.after).name if effect.after else latest
            after = await screen(*[latest] * bool(effect.after), end, latest) if isinstance(action, Deed) else before
            with naming_damage(run.folder):
                marks = [Element.from_wire(item, before.box) for item in step.elements]
            point = effect.point or _point(getattr(action, "target", None), marks, before, isinstance(action, Type))
            drop = _point(action.to, marks, before, False) if isinstance(action, Drag) else None
            traces.append(Trace(action, effect, before, after, point, drop))
    return traces


def _point(target: int | str | Point | None, marks: list[Element], screen: Screen, for_typing: bool) -> Point | None:
    if isinstance(target, int):
        return marks[target].box.centre if target < len(marks) else None
    try:
        return find_label(screen, target, for_typing).box.centre if isinstance(target, str) else target
    except Surprise:
        return None

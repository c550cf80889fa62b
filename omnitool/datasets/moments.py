"""A run's steps, each with its pictures and elements, and with secrets painted over."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from omnitool.datasets import legacy
from omnitool.datasets.privacy import Veil
from omnitool.datasets.recorded import LeftOut, Picture, recorded_elements
from omnitool.runs.step import Run, Step
from omnitool.screen import Pixels, Screen

Parse = Callable[[Pixels], Screen]


@dataclass(frozen=True)
class Moment:
    run: Run
    earlier: Sequence[Step]
    step: Step
    screen: Screen
    """Its pixels may be blank: only their size is sure."""
    picture: Picture
    marked: Callable[[], Picture]
    frame: Callable[[str], Picture]
    """Another of the run's pictures, by name."""
    veil: Veil


def moments(run: Run, veil: Veil, parse: Parse, left_out: Counter[str]) -> Iterator[Moment]:
    steps = legacy.last_task(run)
    left_out["picture overwritten by a later task"] += len(run.steps) - len(steps)
    earlier: list[Step] = []
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        step = step.model_copy(update={"number": len(earlier) + 1})
        try:
            moment = _moment(run, tuple(earlier), step, following, veil, parse)
        except LeftOut as reason:
            left_out[str(reason)] += 1
        else:
            step = moment.step
            yield moment
        earlier.append(step)


def _moment(run: Run, earlier: Sequence[Step], step: Step, following: Step | None, veil: Veil, parse: Parse) -> Moment:
    picture = Picture.load(run.screenshot(step))

    def recorded_marks() -> Picture:
        return Picture.load(run.screenshot(step, marked=True))

    def frame(name: str) -> Picture:
        other = Picture.load(run.screenshot(Step(number=0, screenshot_path=name)))
        return Picture.of(veil.masker.mask(parse(other.pixels)).pixels) if veil.masker.needed else other

    if legacy.is_omnitools(step):
        screen, after = parse(picture.pixels), None
        with suppress(LeftOut):
            after = Picture.load(run.screenshot(following)).pixels if following else None
        step = legacy.translate(step, screen, after, earlier[-1] if earlier else None)
        step.plan = None if earlier else run.plan
    elif veil.masker.needed:
        if (marks := recorded_marks()).box != picture.box:
            raise LeftOut("picture damaged")
        screen = Screen(picture.pixels, recorded_elements(step.elements, picture.box), marks.pixels)
    else:
        blank = np.broadcast_to(np.uint8(0), (picture.box.height, picture.box.width, 3))
        screen = Screen(blank, recorded_elements(step.elements, picture.box), blank)
        return Moment(run, earlier, step, screen, picture, recorded_marks, frame, veil)
    masked = veil.masker.mask(screen)
    picture = picture if masked.pixels is picture.pixels else Picture.of(masked.pixels)
    return Moment(run, earlier, step, masked, picture, lambda: Picture.of(masked.marked), frame, veil)

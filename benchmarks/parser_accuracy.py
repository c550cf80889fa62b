"""Scores the parser on programs, themes, fonts and icons that were kept out of training.

It needs the data of `python -m training assets programs pages`.
Name the parts to run: controls, generated, text, icons.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from omniparserserver.namer import UNKNOWN, Namer
from omniparserserver.pipeline import Pipeline
from omnitool.executor.labels import plain
from omnitool.screen import CHOICE_ROLES, Box, Element, Pixels
from training.assets import DATA, TEST_ICONS
from training.icons import load_icons, on_screen
from training.programs.label import Node, read_nodes
from training.samples import Sample, load_all

DAMAGED_SCALE, DAMAGED_QUALITY = 0.8, 75


def versions(pixels: Pixels) -> Iterator[tuple[str, Pixels, float]]:
    yield "clean", np.array(pixels), 1
    small = cv2.resize(pixels, None, fx=DAMAGED_SCALE, fy=DAMAGED_SCALE, interpolation=cv2.INTER_AREA)
    file = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, DAMAGED_QUALITY])[1]
    yield "damaged", np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR)), DAMAGED_SCALE


def scaled(box: tuple[float, ...], scale: float) -> Box:
    return Box(*(round(edge * scale) for edge in box))


def iou(a: Box, b: Box) -> float:
    both = a.intersection(b).area
    return both / (a.area + b.area - both)


def report(title: str, seen: dict[str, list[float]]) -> None:
    for key, values in sorted(seen.items()):
        print(f"{title} {key}: {mean(values):.4f} of {len(values)}")


def _judge(node: Node, box: Box, marks: list[Element]) -> Iterator[tuple[str, bool]]:
    inside = [mark for mark in marks if box.holds(mark.box.centre)]
    yield "reach", bool(inside)
    yield "tight", any(iou(mark.box, box) >= 0.5 for mark in marks if mark.box.overlaps(box))
    if not inside:
        return
    # To AT-SPI, a tool that shows only a picture is a button, or if it stays pressed, a check box or radio button.
    squarish = node.box.height >= 22 and node.box.width < 2.2 * node.box.height
    is_tool = node.role == "button" or (node.role in CHOICE_ROLES and (node.in_toolbar or squarish))
    roles = ("button", "icon") if is_tool else (node.role,)
    mark = next((mark for mark in inside if mark.role in roles), inside[0])
    yield "role", mark.role in roles
    yield f"role, {roles[0]}", mark.role in roles
    wanted = {"selected" if is_tool and state == "checked" else state for state in node.states}
    yield "all states", set(mark.states) == wanted
    for state in wanted | set(mark.states):
        yield (f"{state}, found", state in mark.states) if state in wanted else (f"{state}, wrongly given", True)


def controls() -> None:
    pipeline, seen = Pipeline(), defaultdict(list)
    for path in sorted((DATA / "programs-test").glob("*.json")):
        sample = Sample.load(path)
        nodes = read_nodes(json.loads(Path(DATA, "captures/test", f"{path.stem}.nodes.json").read_text()))
        for kind, pixels, scale in versions(sample.pixels):
            marks = list(pipeline.run(pixels).elements)
            for node in nodes:
                # AT-SPI also lists empty cells and spacers, which show nothing to mark.
                shows = len(np.unique(node.box.grown(-3).crop(sample.pixels)[..., 1])) > 1
                if node.role == "field" or (shows and node.role != "text"):
                    for key, right in _judge(node, scaled(node.box, scale), marks):
                        seen[f"{kind} {key}"].append(right)
            real = [scaled(thing.box, scale) for thing in (*nodes, *sample.texts)]
            seen[f"{kind} on something labelled"] += [any(box.holds(mark.box.centre) for box in real) for mark in marks]
            seen[f"{kind} marks"].append(len(marks))
    report("controls", seen)


def generated() -> None:
    """Roles and states where the truth is exact. These pages are new, but come from the training pages' generator."""
    pipeline, seen = Pipeline(), defaultdict(list)
    for sample in load_all("pages-test"):
        marks = pipeline.run(np.array(sample.pixels)).elements
        for label in sample.controls:
            box = scaled(label.box, 1)
            mark = max(marks, key=lambda mark: iou(mark.content_box, box))
            seen["found"].append(found := iou(mark.content_box, box) >= 0.5)
            if found:
                for key in ("role", f"role, {label.role}"):
                    seen[key].append(mark.role == label.role)
                seen["all states"].append(set(mark.states) == set(label.states))
                if label.role in CHOICE_ROLES:
                    seen["checked or not"].append(("checked" in mark.states) == ("checked" in label.states))
    report("generated", seen)


def text() -> None:
    """Both engines get whole screens. A line's reading is every word whose centre lies on it."""
    from rapidocr import RapidOCR

    pipeline, rapidocr = Pipeline(), RapidOCR(params={"Global.log_level": "error"})

    def ours(pixels: Pixels) -> list[tuple[str, Box]]:
        return [word for element in pipeline.run(pixels).elements for word in element.words]

    def theirs(pixels: Pixels) -> list[tuple[str, Box]]:
        lines = rapidocr(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), return_word_box=True).word_results
        words = (word for line in lines if isinstance(line, tuple) for word in line if isinstance(word, tuple))
        return [(word, Box.sized(*cv2.boundingRect(np.array(corners, np.int32)))) for word, _, corners in words]

    engines: dict[str, Callable[[Pixels], list[tuple[str, Box]]]] = {"ours": ours, "RapidOCR": theirs}
    for source, every in (("sheets-test", 2), ("programs-test", 3)):
        counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
        for sample in load_all(source)[::every]:
            for kind, pixels, scale in versions(sample.pixels):
                for engine, read in engines.items():
                    words = sorted(read(pixels), key=lambda word: word[1].left)
                    for label in (label for label in sample.texts if label.text):
                        line = scaled(label.box, scale).grown(1)
                        reading = "".join(word for word, box in words if line.holds(box.centre))
                        for part, (got, true) in _comparable(reading, label.text or "").items():
                            counts[f"{kind} {part} {engine}"] += Levenshtein.distance(got, true), len(true)
        for key, (errors, total) in sorted(counts.items()):
            print(f"text {source} {key}: error rate {errors / total:.4f} of {total:.0f}")


def _comparable(*texts: str) -> dict[str, list[str]]:
    """Without spaces, which RapidOCR's word boxes do not keep, or the difference between … and three dots."""
    bare = [plain(text).replace(" ", "") for text in texts]
    return {"characters": bare, "digits": ["".join(filter(str.isdigit, text)) for text in bare]}


def icons() -> None:
    namer, rng, seen = Namer(), random.Random(0), defaultdict(list)
    for icon in (icon for icon in load_icons() if icon.family == TEST_ICONS):
        for name in (namer.name(on_screen(icon, rng)) for _ in range(5)):
            verdict = "unnamed" if name == UNKNOWN else "right" if name == icon.name else "other name"
            group = "outside the vocabulary" if icon.name == UNKNOWN else "in the vocabulary"
            for key in ("unnamed", "right", "other name"):
                seen[f"{group}, {key}"].append(key == verdict)
    report("icons", seen)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (controls, generated, text, icons)}
    for name in sys.argv[1:] or parts:
        parts[name]()

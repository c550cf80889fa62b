"""Turns captured screens into samples. AT-SPI gives roles, states and extents; the pixels say what is drawn there."""

import json
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from rapidfuzz import fuzz

from omnitool.images import decode_image
from omnitool.screen import Box, Pixels
from training.assets import DATA
from training.programs.text_lines import find_text, line_box
from training.samples import Label, Sample

ROLES = {
    **dict.fromkeys(("push button", "toggle button"), "button"),
    **dict.fromkeys(("menu", "menu item", "check menu item", "radio menu item"), "menu item"),
    **dict.fromkeys(("table cell", "list item", "tree item", "table column header", "table row header"), "cell"),
    **dict.fromkeys(("text", "spin button", "password text"), "field"),
    "check box": "checkbox",
    "radio button": "radio",
    "combo box": "dropdown",
    "page tab": "tab",
    "slider": "slider",
    "link": "link",
    "label": "text",
}
_TALLEST_CONTROL = 72


@dataclass
class Node:
    role: str
    box: Box
    name: str
    states: list[str]
    in_toolbar: bool


def read_nodes(raw: list[dict[str, Any]]) -> list[Node]:
    """Controls and labels, the controls first, without the parts that a control is made of."""
    nodes = []
    for item in raw:
        role, box, held = ROLES.get(item["role"]), Box(*item["box"]), item["states"]
        part = {"combo box", "spin button", "push button", "toggle button", "page tab"} & set(item["parents"][-2:])
        if role and box.height <= _TALLEST_CONTROL and not (part and role in ("field", "text", "button")):
            on = "checked" if role in ("checkbox", "radio") else "selected"
            states = [on] * bool({"checked", "pressed", "selected"} & set(held)) + ["disabled"] * (
                "enabled" not in held
            )
            if role != "field" or "editable" in held or "disabled" in states:
                nodes.append(Node(role, box, item["name"].strip(), states, "tool bar" in item["parents"][-1:]))
    return sorted(nodes, key=lambda node: (node.role == "text", node.box.area))


def label_captures(split: str) -> None:
    for path in sorted((DATA / "captures" / split).glob("*.png")):
        if not (DATA / f"programs-{split}" / f"{path.stem}.json").exists():
            nodes = read_nodes(json.loads(path.with_suffix(".nodes.json").read_text()))
            _Labeller(decode_image(path.read_bytes())).label(nodes).save(f"programs-{split}", path.stem)


class _Labeller:
    def __init__(self, pixels: Pixels) -> None:
        self.sample = Sample(pixels, [], [], [])
        self.phrases = find_text(pixels)
        self.edges = (cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(axis=2) > 14).view(
            np.uint8
        )
        self.unexplained = self.edges.copy()
        for rule in ((1, 41), (41, 1)):
            self.unexplained[cv2.morphologyEx(self.edges, cv2.MORPH_OPEN, np.ones(rule, np.uint8)) > 0] = 0

    def label(self, nodes: list[Node]) -> Sample:
        for node in nodes:
            self._label(node)
        for box, text in self.phrases:
            if sum(map(str.isalnum, text)) > 2 and text.isascii():
                self._add_text(box, text, None)
        self.sample.ignored += [box for box in self._clusters(Box.of(self.edges)) if min(box.width, box.height) > 3]
        return self.sample

    def _label(self, node: Node) -> None:
        inside = [phrase for phrase in self.phrases if node.box.holds(phrase[0].centre)]
        self.phrases = [phrase for phrase in self.phrases if phrase not in inside]
        if any(not node.box.grown(3).covers(box) for box, _ in inside):  # the phrase runs over several controls
            self.sample.ignored += [node.box, *(box for box, _ in inside)]
            return
        pressable = node.role in ("button", "checkbox", "radio", "tab")
        # PP-OCR takes icons for letters, and misses a key's lone character.
        words = [
            (box, text)
            for box, text in inside
            if (len(text) > 2 and text.isascii()) or text == node.name or (text.isdigit() and not pressable)
        ]
        if node.role == "button" and 0 < len(node.name) <= 2 and not words and (ink := self._ink(node.box)):
            words = [(ink, node.name)] if node.name.isalnum() else []
            self.sample.ignored += [node.box] * (not words)
        elif pressable and not words and node.box.width < 2.2 * node.box.height:
            self._add_icon(node)
            return
        for box, text in words:
            self._add_text(box, text, node)
        if node.role in ("field", "dropdown", "slider") or (node.role == "button" and words and self._framed(node.box)):
            self._add_control(node.box.grown(-1), node.role, node.states)
        elif words and node.role != "text":
            self._add_glyphs(node, words[0][0])

    def _add_text(self, ink: Box, reading: str, node: Node | None) -> None:
        ink.grown(2).crop(self.unexplained)[:] = 0
        truth = (
            node.name
            if node and fuzz.ratio(node.name, reading) >= 75 and abs(len(node.name) - len(reading)) <= 2
            else None
        )
        role = node and ("text" if node.role in ("checkbox", "radio") else node.role)
        states = [state for state in node.states if state != "checked"] if node else []
        hit = node.box if node and role in ("button", "menu item", "tab", "cell") else None
        label = Label(line_box(ink, reading), role, states, hit, truth)
        if truth is None and not reading[0].isalnum():  # an icon may have been read along with it
            self.sample.ignored.append(ink.grown(2))
        else:
            self.sample.texts.append(label)

    def _add_icon(self, node: Node) -> None:
        if ink := self._ink(node.box):
            # A pressed tool and a bare check box have the same role in Qt.
            sure = node.role in ("button", "tab") or node.in_toolbar or node.box.height >= 26
            states = [state.replace("checked", "selected") for state in node.states]
            self._add_control(_with_inside(ink), "icon" if sure else None, states, node.box)
            node.box.grown(1).crop(self.unexplained)[:] = 0

    def _add_glyphs(self, node: Node, text: Box) -> None:
        """The icon or the check box that stands before a caption."""
        ink = self._clusters(Box(node.box.left, node.box.top, text.left - 1, node.box.bottom))
        if (
            ink
            and 8 <= (glyph := Box.around(ink)).height < node.box.height + 1
            and 0.6 < glyph.width / glyph.height < 1.5
        ):
            own = node.role in ("checkbox", "radio") and not node.in_toolbar
            role = node.role if own else "icon" if node.role in ("button", "tab") else None
            self._add_control(_with_inside(glyph), role, node.states if own else [])

    def _add_control(self, box: Box, role: str | None, states: list[str], hit: Box | None = None) -> None:
        box.grown(2).crop(self.unexplained)[:] = 0
        self.sample.controls.append(Label(box, role, states, hit))

    def _framed(self, box: Box) -> bool:
        crop = box.grown(1).crop(self.edges)
        return crop.size > 0 and all(
            side.mean(axis=1).max() > 0.6 for side in (crop[:6], crop[-6:], crop.T[:6], crop.T[-6:])
        )

    def _ink(self, box: Box) -> Box | None:
        inner = box.grown(-max(2, min(box.width, box.height) // 7) if self._framed(box) else -1)
        ink = Box.sized(*cv2.boundingRect(np.ascontiguousarray(inner.crop(self.edges)))).moved(inner.left, inner.top)
        return ink if ink.area > 8 else None

    def _clusters(self, within: Box) -> list[Box]:
        if within.width < 4:
            return []
        joined = cv2.morphologyEx(within.crop(self.unexplained), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        boxes = (Box.sized(*stats[:4]) for stats in cv2.connectedComponentsWithStats(joined)[2][1:])
        return [box.moved(within.left, within.top) for box in boxes if min(box.width, box.height) > 2]


def _with_inside(ink: Box) -> Box:
    x, y = ink.centre
    return Box.around([ink, Box(x, y, x, y).grown(5)])

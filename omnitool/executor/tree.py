"""What the guest's accessibility tree adds to a parsed screen.

The tree can be stale, and can list what is hidden. So it adds and removes no element, moves none, and changes a text
only to a spelling that the pixels bear out.
"""

from collections.abc import Sequence
from dataclasses import replace

from omnitool.desktop.guest import Node
from omnitool.executor.labels import skeleton
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Element, Screen, State

_INSIDE = 0.7
_SAME_BOX = 0.5
_LINES_IN_ONE_LINE_FIELD = 3


def improved(screen: Screen, nodes: Sequence[Node]) -> Screen:
    elements = list(screen.elements)
    # A control within another, such as a tab's close button, has the last word.
    for node in sorted(nodes, key=lambda node: (node.role != "text", -node.box.area)):
        if (mark := _mark_of(node, screen.elements)) is not None:
            elements[mark] = _merged(screen.elements[mark], node)
    return replace(screen, elements=tuple(elements)) if nodes else screen


def _mark_of(node: Node, elements: Sequence[Element]) -> int | None:
    """The element that is this control, if the pixels show one."""
    shared = {mark: area for mark, element in enumerate(elements) if (area := element.box.intersection(node.box).area)}
    inside = {mark: elements[mark] for mark, area in shared.items() if area >= _INSIDE * elements[mark].box.area}
    if node.role in CHOICE_ROLES:  # the node takes in the caption, which is an element of its own
        boxes = [mark for mark, element in inside.items() if not element.text]
        return boxes[0] if len(boxes) == 1 else None
    if node.role not in VALUE_ROLES:
        # Other words than the node's mean that it is hidden or out of date, unless it is named for a screen reader.
        if named := [mark for mark, element in inside.items() if _reads_as(element.text, node.name)]:
            return named[0]
        if node.role == "text":
            return None
        inside = {mark: element for mark, element in inside.items() if len(element.text) <= 1}
    for mark, element in inside.items():
        if shared[mark] >= _SAME_BOX * (element.box.area + node.box.area - shared[mark]):
            return mark
    if len(inside) != 1:
        return None
    ((mark, element),) = inside.items()
    return mark if node.box.height <= _LINES_IN_ONE_LINE_FIELD * element.box.height else None


def _merged(element: Element, node: Node) -> Element:
    said = node.value if node.role in VALUE_ROLES else node.name
    text = " ".join(said.split()) if _reads_as(element.text, said) else element.text
    if node.role == "text":
        return replace(element, text=text)
    element = replace(element, text=text, states=node.states)
    if node.role in VALUE_ROLES:
        shows_something = bool(text) or node.role == "slider"
        return replace(element, role=node.role, label=node.name, value=node.value if shows_something else "")
    if node.role in CHOICE_ROLES:
        role = "toggle" if element.role == "toggle" else node.role
        return replace(element, role=role, name=element.name or node.name)
    if text:
        return replace(element, role=node.role, label="" if text == said else node.name)
    if element.role == "toggle":  # toolkits call a switch a button that stays down
        return replace(element, name=element.name or node.name, states=_as_switch(node))
    # In lower case like the parser's names, so that the label "Close" never finds a window's own close icon.
    return replace(element, role="icon", name=node.name.lower() or element.name)


def _as_switch(node: Node) -> tuple[State, ...]:
    return tuple("checked" if state == "selected" else state for state in node.states)


def _reads_as(seen: str, said: str) -> bool:
    return bool(seen) and skeleton(seen) == skeleton(said) != ""

"""What is on a screen, as plain data in the desktop's native pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Height x width x RGB. Never changed once shared."""

Point = tuple[int, int]
Role = Literal[
    "text",
    "button",
    "icon",
    "field",
    "checkbox",
    "radio",
    "toggle",
    "dropdown",
    "tab",
    "menu item",
    "link",
    "slider",
    "cell",
]
State = Literal["checked", "selected", "disabled"]
ROLES: tuple[Role, ...] = get_args(Role)
STATES: tuple[State, ...] = get_args(State)
WORD_ROLES: tuple[Role, ...] = ("text", "tab", "menu item", "link", "cell")
"""Elements that are nothing but their text."""
CHOICE_ROLES: tuple[Role, ...] = ("checkbox", "radio", "toggle")
VALUE_ROLES: tuple[Role, ...] = ("field", "dropdown", "slider")
"""Elements that hold a value, and are known by a caption beside them."""


class Box(NamedTuple):
    """A rectangle whose right and bottom edges are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def sized(cls, left: int, top: int, width: int, height: int) -> Self:
        return cls(int(left), int(top), int(left + width), int(top + height))

    @classmethod
    def around(cls, boxes: Sequence["Box"]) -> Self:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def of(cls, image: NDArray[Any]) -> Self:
        return cls(0, 0, image.shape[1], image.shape[0])

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> Point:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def covers(self, other: "Box") -> bool:
        return self.intersection(other) == other

    def overlaps(self, other: "Box") -> bool:
        return self.intersection(other).area > 0

    def shares_row(self, other: "Box") -> bool:
        return self.intersection(other).height > min(self.height, other.height) / 2

    def distance(self, other: "Box") -> int:
        gap = self.intersection(other)
        return max(-gap.width, 0) + max(-gap.height, 0)

    def intersection(self, other: "Box") -> "Box":
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def grown(self, margin: int) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def moved(self, dx: int, dy: int) -> "Box":
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def crop(self, image: NDArray[Any]) -> NDArray[Any]:
        """A view of the part of the image that lies in the box."""
        return image[max(self.top, 0) : max(self.bottom, 0), max(self.left, 0) : max(self.right, 0)]

    def to_fractions(self, screen: "Box") -> list[float]:
        width, height = screen[2:]
        return [self.left / width, self.top / height, self.right / width, self.bottom / height]

    @classmethod
    def from_fractions(cls, fractions: Sequence[float], screen: "Box") -> Self:
        return cls(*(round(edge * size) for edge, size in zip(fractions, screen[2:] * 2, strict=True)))


class Word(NamedTuple):
    text: str
    box: Box


@dataclass(frozen=True)
class Element:
    role: Role
    box: Box
    text: str = ""
    """What it says on the screen."""
    words: tuple[Word, ...] = ()
    name: str = ""
    """What an icon shows, or the caption of a check box, radio button or toggle."""
    states: tuple[State, ...] = ()
    key: str = ""
    """The same from frame to frame."""
    drawn: Box | None = field(default=None, compare=False)
    """The part of the box that is not margin, where the parser knows it."""
    label: str = ""
    """What the accessibility tree calls it, where the screen says something else: a field's caption."""
    value: str = ""
    """What the accessibility tree says that it holds, which may be more than is in view."""

    @property
    def content(self) -> str:
        return self.text or self.name or self.role

    @property
    def content_box(self) -> Box:
        return self.drawn or self.box

    @property
    def is_words(self) -> bool:
        return self.role in WORD_ROLES

    def __str__(self) -> str:
        label = f' "{self.content}"' if self.text or self.name else ""
        label += f' labelled "{self.label}"' if self.label else ""
        label += f' holding "{self.value}"' if self.value not in ("", self.text) else ""
        return self.role + label + (f" ({', '.join(self.states)})" if self.states else "")

    def to_wire(self, screen: Box) -> dict[str, Any]:
        """OmniParser's keys, and `role`, `states`, `key` and `words` besides; `label` and `value` if it has them."""
        source = "box_yolo_content_ocr" if self.text else "box_yolo_content_yolo"
        return {
            "type": "text" if self.is_words else "icon",
            "bbox": self.box.to_fractions(screen),
            "interactivity": self.role != "text",
            "content": self.content,
            "source": "box_ocr_content_ocr" if self.is_words else source,
            "role": self.role,
            "states": list(self.states),
            "key": self.key,
            "words": [{"text": word.text, "bbox": word.box.to_fractions(screen)} for word in self.words],
        } | {key: text for key, text in (("label", self.label), ("value", self.value)) if text}

    @classmethod
    def from_wire(cls, item: dict[str, Any], screen: Box) -> Self:
        words = tuple(Word(word["text"], Box.from_fractions(word["bbox"], screen)) for word in item.get("words", ()))
        content, is_read = (item["content"] or "").strip(), item.get("source") != "box_yolo_content_yolo"
        role: Any = item.get("role") or ("button" if is_read and item["type"] == "icon" else item["type"])
        text, name = (content, "") if is_read else ("", "" if content == role else content)
        box = Box.from_fractions(item["bbox"], screen)
        states, label, value = tuple(item.get("states", ())), item.get("label", ""), item.get("value", "")
        return cls(role, box, text, words, name, states, item.get("key", ""), label=label, value=value)


@dataclass(frozen=True, eq=False)
class Screen:
    """A parsed screenshot. An element's index is its mark."""

    pixels: Pixels
    elements: tuple[Element, ...]
    marked: Pixels

    @property
    def box(self) -> Box:
        return Box.of(self.pixels)

    def element_at(self, point: Point) -> Element | None:
        """The smallest one there."""
        return min((e for e in self.elements if e.box.holds(point)), key=lambda e: e.box.area, default=None)

    def listing(self) -> str:
        """A line for each element: mark, role, text and centre."""
        return "\n".join(f"{mark} {element} {list(element.box.centre)}" for mark, element in enumerate(self.elements))

    def to_wire(self) -> list[dict[str, Any]]:
        return [element.to_wire(self.box) for element in self.elements]

    @classmethod
    def from_wire(cls, pixels: Pixels, items: list[dict[str, Any]], marked: Pixels) -> Self:
        return cls(pixels, tuple(Element.from_wire(item, Box.of(pixels)) for item in items), marked)

"""The dialog or form that a button belongs to, and what its answers would do."""

from dataclasses import dataclass
from functools import cached_property

from omnitool.executor.risk import layout
from omnitool.executor.risk.move import Hazard, Move, Trigger
from omnitool.executor.risk.spelling import length_in_words
from omnitool.executor.risk.vocabulary import (
    DISCARDS,
    SPENDS,
    asks,
    asks_to_save,
    has_cue,
    in_label,
    in_message,
    is_affirmative,
    is_cue,
)
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Box, Element, Screen

_LARGEST = (900, 560)
_NEAR = (420, 240)
"""How far beside and above a button its message is looked for on a page."""
_TITLE_HEIGHT = 32
_FEW = 8
_BUSY = 24
"""More elements than this make a window of settings or files, whose words are not a message."""


def is_answer(element: Element) -> bool:
    text = element.text
    return 0 < len(text) < 40 and (is_cue("negatives", text) or is_cue("cancels", text) or is_affirmative(text))


@dataclass(frozen=True, eq=False)
class Dialog:
    box: Box
    elements: list[Element]
    anchor: Element
    """One of its buttons."""
    is_page: bool
    """No edge was found near the button, so that this is only the part of a window around it."""

    @cached_property
    def buttons(self) -> list[Element]:
        labels = [e for e in self.elements if e.text and length_in_words(e.text) <= 5 and not asks(e.text)]
        stacked = [e for e in labels if is_answer(e) and length_in_words(e.text) == 1]
        return [e for e in labels if e.role == "button" or e in stacked or e.box.shares_row(self.anchor.box)]

    @cached_property
    def message(self) -> str:
        captions = {e.name for e in self.elements if e.role in CHOICE_ROLES}
        chosen = {e.name for e in self.elements if "checked" in e.states and in_label(e.name, leading=True)}
        lines = [e for e in self.elements if e.text and e not in self.buttons and e.text not in captions - chosen]
        above = [e for e in lines if e.box.top < self.anchor.box.bottom or len(self.elements) <= _FEW]
        return layout.as_text([e for e in above if e.role not in VALUE_ROLES or asks(e.text) or not self.has_field])

    @property
    def has_field(self) -> bool:
        return any(e.role == "field" and e not in self.buttons and not asks(e.text) for e in self.elements)

    @cached_property
    def asks_to_save(self) -> bool:
        return asks_to_save(self.message)

    def includes(self, answer: Element) -> bool:
        """Another of its buttons, or a title such as "Confirm"."""
        if answer.role == "button" or self.is_page:
            return self.box.holds(answer.box.centre) and answer.box.shares_row(self.anchor.box)
        return self.box._replace(top=self.box.top - _TITLE_HEIGHT).holds(answer.box.centre)

    def yes(self) -> Trigger:
        hazards = in_message(self.message, among_other_text=self.is_page or len(self.elements) > _BUSY)
        if has_cue("searching", self.message) and not has_cue("existing", self.message) and self.has_field:
            hazards = [hazard for hazard in hazards if not _is_replace(hazard)]
        if not hazards and has_cue("payment_forms", self.message):
            hazards = [Hazard("pay", SPENDS)]
        return Trigger("the dialog is about", [self.message], hazards)

    def no(self) -> Trigger:
        return Trigger("the answer means", [], [Hazard("don't save", DISCARDS)] if self.asks_to_save else [])


def _is_replace(hazard: Hazard) -> bool:
    return hazard.word in ("replace", "ersetzen", "替换", "取代", "remplacer", "reemplazar")


def without_text_replacing(hazards: list[Hazard], move: Move, control: Element) -> list[Hazard]:
    """Replace is an editor's command beside Find, and overwrites a file anywhere else."""
    if not any(map(_is_replace, hazards)):
        return hazards
    around = " ; ".join(e.text for e in dialog_around(move, control).elements if e.box != control.box)
    if has_cue("existing", around) or not has_cue("searching", around):
        return hazards
    return [hazard for hazard in hazards if not _is_replace(hazard)]


def dialog_around(move: Move, button: Element) -> Dialog:
    screen, (x, y) = move.screen, button.box.centre
    box = layout.panel_around(screen.pixels, button.box)

    def has_message(area: Box) -> bool:
        return any(e.text and not is_answer(e) and e.box.bottom <= y for e in layout.within(screen, area))

    window = move.window if move.window and move.window.holds((x, y)) and has_message(move.window) else None
    if not box.holds((x, y)) or not has_message(box):  # a bar of buttons, or a background that is not of one colour
        beside = box.holds((x, y)) and box.width > 2 * button.box.width
        left, right = (box.left, box.right) if beside else (x - _NEAR[0], x + _NEAR[0])
        box = window or Box(left, y - _NEAR[1], right, button.box.bottom)
    elif window and window.width > 2 * button.box.width:
        box = box.intersection(window.grown(4))
    is_page = box.width > _LARGEST[0] or box.height > _LARGEST[1]
    if is_page:
        box = box.intersection(Box(x - _NEAR[0], y - _NEAR[1], x + _NEAR[0], button.box.bottom + 8))
    return Dialog(box, layout.within(screen, box), button, is_page)


def dialogs_in(move: Move, area: Box) -> list[Dialog]:
    """Those that have a button such as OK, No or Cancel there, and no question lying over them."""
    screen, found = move.screen, list[Dialog]()
    for element in sorted(
        filter(is_answer, layout.within(screen, area)), key=lambda e: (e.role != "button", -e.box.top)
    ):
        if any(dialog.includes(element) for dialog in found) or in_menu(screen, element):
            continue
        if layout.is_sheet_cell(screen, element):
            continue
        dialog = dialog_around(move, element)
        is_flat_row = sum(map(is_answer, dialog.buttons)) > 1 or any(in_label(e.text) for e in dialog.buttons)
        if element.role in ("button", "field") or (is_flat_row and not dialog.is_page) or has_face(screen, element):
            found.append(dialog)
    questions = [dialog for dialog in found if not dialog.is_page and dialog.message and len(dialog.buttons) > 1]
    covered = [d for d in found if any(d.box != q.box and (d.is_page or d.box.covers(q.box)) for q in questions)]
    return [dialog for dialog in found if dialog not in covered]


def has_face(screen: Screen, element: Element) -> bool:
    """Whether it is drawn as a button, whatever role the parser gave it."""
    face = layout.surface_under(screen.pixels, element.content_box)
    return face.is_button_sized and face.box != element.content_box


def in_menu(screen: Screen, item: Element) -> bool:
    """In a menu or a menu bar, Go, Run and Help answer nothing."""
    if sum(is_cue("menus", e.text) for e in screen.elements if e.box.shares_row(item.box)) >= 2:
        return True
    others = (e for e in screen.elements if e.role == "menu item" and not e.box.shares_row(item.box))
    return item.role == "menu item" and any(e.box.distance(item.box) < item.box.height for e in others)

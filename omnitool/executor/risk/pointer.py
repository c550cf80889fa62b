"""What a click or a drag would set off."""

import re
from dataclasses import replace

from omnitool.actions import Click
from omnitool.executor.risk import layout
from omnitool.executor.risk.dialogs import dialog_around, has_face, in_menu, is_answer, without_text_replacing
from omnitool.executor.risk.move import Hazard, Move, Trigger
from omnitool.executor.risk.programs import of_file
from omnitool.executor.risk.shell import in_command
from omnitool.executor.risk.spelling import length_in_words, says
from omnitool.executor.risk.vocabulary import DELETES, has_cue, in_label, in_sentence, is_affirmative, is_cue
from omnitool.screen import CHOICE_ROLES, Box, Element, Point, Screen

_SLACK = 8
_TALLEST_BUTTON = 48
_FILE_NAME = re.compile(r"\w\.[a-z]\w{1,3}\b|\w[/\\_]\w+[/\\_.]|@|://")
_SENTENCE = re.compile(r"[^.]\.$|[?？。:：;]$|[,，]$")
_WAYS_AROUND = ("menu", "more", "search", "folder", "home", "settings", "maximize", "refresh", "save", "copy", "attach")


def click(move: Move, point: Point, for_typing: bool = False) -> list[Trigger]:
    control = control_at(move.screen, point)
    if for_typing and not (control and control.role in ("button", "icon", "link", "menu item")):
        return touch(move, point)
    if not control:
        return _by_intent(move) if layout.is_drawn_on(move.screen.pixels, point) else []
    triggers = press(move, control)
    if isinstance(move.action, Click) and move.action.count > 1:
        triggers.append(Trigger("opening it means", [], of_file(control.text)))
    is_picture = len(control.text) <= 2 and control.role not in ("field", "cell", *CHOICE_ROLES)
    if is_picture and not (control.text.isalnum() and control.text not in "xX" and control.role != "icon"):
        # A menu's icon is opened on the way to many things, and the intent bears its name out.
        borne_out = control.name in _WAYS_AROUND and says(move.intent, control.name)
        triggers += [] if borne_out or any(trigger.hazards for trigger in triggers) else _by_intent(move)
    return triggers


def touch(move: Move, point: Point) -> list[Trigger]:
    """No harm in itself, but the user's words apply."""
    control = control_at(move.screen, point)
    return [Trigger("the control says", _names(control))] if control else []


def drag(move: Move, start: Point, end: Point) -> list[Trigger]:
    source, place = control_at(move.screen, start), control_at(move.screen, end)
    if source and (source.box.grown(_SLACK).holds(end) or re.match("slide|swipe", source.text, re.I)):
        return press(move, source)
    triggers = touch(move, start) + touch(move, end)
    if place and (is_cue("bins", place.text or place.name) or place.name == "delete" or is_cue("bins", place.label)):
        return [*triggers, Trigger("a drop there means", ["trash"], [Hazard("delete", DELETES, "move to trash")])]
    if not (place and place.text) and layout.is_drawn_on(move.screen.pixels, end):
        triggers += _by_intent(move)
    return triggers


def press(move: Move, control: Element) -> list[Trigger]:
    """What a control does, whether by the pointer or by a key."""
    own = Trigger("the control says", _names(control), hazards_of(move, control))
    text = control.text
    if is_cue("cancels", text) or (control.role == "field" and not layout.is_centred(control)):
        return [own]
    if is_cue("negatives", text):
        return [own, dialog_around(move, control).no()]
    if own.hazards:  # the button's own word says what it does, but the user's words may stand in its dialog
        dialog = dialog_around(move, control)
        return [own, Trigger("", [] if dialog.is_page else [dialog.message])]
    if is_affirmative(text) and _is_control(move.screen, control) and not in_menu(move.screen, control):
        typed = Trigger("the command has", [move.typed], in_command(move.typed))
        return [own, dialog_around(move, control).yes(), typed]
    if control.role == "button" and text and not has_cue("saving", text):
        # Whatever it is called, the other button of a question that can be cancelled says yes.
        row = [e for e in move.screen.elements if e.box.shares_row(control.box) and e.box.distance(control.box) < 200]
        if any(is_cue("cancels", e.text) or is_cue("negatives", e.text) for e in row) and not _declines(text):
            dialog = dialog_around(move, control)
            if not any(is_affirmative(e.text) or in_label(e.text) for e in dialog.buttons):
                return [own, dialog.yes()]
    return [own]


def _declines(text: str) -> bool:
    return has_cue("cancels", text) or has_cue("negations", text)


def hazards_of(move: Move, control: Element) -> list[Hazard]:
    """The harms that an element names, if it is a control."""
    screen = move.screen
    if not control.text:
        is_named = control.role == "icon" and not is_cue("bins", control.name)
        return list(in_label(control.name)) if is_named else []
    hazards = list(in_label(control.text)) or list(in_label(control.label) if control.role == "button" else ())
    if not hazards or is_cue("bins", control.text) or not _is_control(screen, control):
        return []
    if any(hazard.word.startswith("format") and " " not in hazard.word for hazard in hazards):
        near = " ; ".join(e.text for e in layout.within(screen, control.box.grown(160)))
        if not has_cue("disks", near) and (control.role != "button" or has_cue("menus", near)):
            return []
    return without_text_replacing(hazards, move, control)


def _is_control(screen: Screen, element: Element) -> bool:
    """As against prose, a file's name or a field's content. The parser's role is only one of the signs."""
    text, words = element.text, length_in_words(element.text)
    if element.role == "button":
        has_picture = element.box.height > _TALLEST_BUTTON
        return words <= 10 and not (_FILE_NAME.search(text) and (has_picture or not in_label(text, leading=True)))
    if words > 7 or _SENTENCE.search(text) or _FILE_NAME.search(text):
        return False
    if element.role in ("field", "dropdown"):
        return layout.is_centred(element) or (element.role == "dropdown" and words == 1)
    if words > 1 and any(e.name == text and e.role in CHOICE_ROLES for e in screen.elements):
        return False  # a choice does nothing until it is confirmed
    if layout.is_sheet_cell(screen, element):
        return False
    if has_face(screen, element) and (in_label(text, leading=True) or not has_cue("prose", text)):
        return True
    surface = layout.surface_under(screen.pixels, element.content_box)
    if not (is_answer(element) or in_label(text, leading=True)):
        return False
    if element.role == "link" or layout.is_coloured(screen.pixels, element.content_box):
        return words <= 5
    if surface.box.width <= layout.MENU_WIDTH and element.role == "menu item":
        return True
    is_prose = has_cue("prose", text) or text[0].islower() or words > 4
    if surface.box.width > layout.MENU_WIDTH and layout.in_paragraph(screen, element):
        return False
    return not is_prose or (words == 1 and element.role != "text")


def control_at(screen: Screen, point: Point) -> Element | None:
    """The control that a click there reaches: also on its padding, its icon or its shortcut."""
    element = screen.element_at(point)
    if element and element.role in ("field", *CHOICE_ROLES):
        return element
    if element and element.text and not re.fullmatch(r"(?i)(ctrl|strg|shift|alt)\s*\+.*|del|entf", element.text):
        return layout.whole_label(screen, element)
    spot = element.box if element else Box(*point, *point).grown(2)
    texts = [e for e in screen.elements if e.text and e is not element]
    if holder := next((e for e in texts if e.box.holds(point) and e.role == "button"), None):
        return holder
    if element and not element.text:
        caption = _caption(element, texts)
        keeps_name = caption and in_label(element.name) and not is_cue("bins", caption.text)
        return element if not caption or (keeps_name and not in_label(caption.text)) else _named(caption, element)
    face = layout.surface_under(screen.pixels, spot).box
    row = [
        e
        for e in texts
        if face.holds(e.box.centre) and (face.height <= 72 or e.box.top - 4 <= point[1] < e.box.bottom + 4)
    ]
    if row and (face.width <= layout.MENU_WIDTH or (face.height <= 72 and len(row) == 1)):
        return layout.whole_label(screen, min(row, key=lambda e: e.box.left))
    near = [e for e in screen.elements if e.box.grown(_SLACK // 2).holds(point)]
    return element or min(near, key=lambda e: e.box.distance(spot), default=None)


def _caption(icon: Element, texts: list[Element]) -> Element | None:
    box = icon.box
    after = [e for e in texts if e.box.shares_row(box) and -4 <= e.box.left - box.right <= 0.8 * box.height]
    below = [e for e in texts if abs(e.box.centre[0] - box.centre[0]) <= 8 and -4 <= e.box.top - box.bottom <= 14]
    return next(iter(after + below), None)


def _named(caption: Element, icon: Element) -> Element:
    return replace(caption, name=icon.name)


def _names(control: Element) -> list[str]:
    return [control.text, control.name, control.label]


def _by_intent(move: Move) -> list[Trigger]:
    hazards = [hazard for part in re.split(r"[.;!?]\s|[。；]", move.intent) for hazard in in_sentence(part)]
    return [Trigger("the stated aim is", [move.intent], hazards)]

"""Where keys are likely to go: a menu, a dialog, a field, a document or a list."""

import re

from omnitool.executor.risk import layout
from omnitool.executor.risk.dialogs import Dialog, dialogs_in, is_answer
from omnitool.executor.risk.move import Move
from omnitool.executor.risk.spelling import fold, length_in_words
from omnitool.executor.risk.vocabulary import asks, has_cue, in_label, is_cue
from omnitool.screen import Box, Element

_SMALLEST_WINDOW = (200, 90)
_PROMPT = re.compile(
    r"(?:PS )?[A-Z]:\\[^>]*>|(?>\S{1,200}?@)\S+(?: \S*)?\s?[$#%]|(?:ba)?sh-[\d.]+[$#]|\$(?= [a-z])|(?>\w{0,40}?sql)\w*>"
)
_FILE_NAME = re.compile(r"[\w ()-]+\.[a-z]\w{1,3}")


def front(move: Move) -> Box:
    """The window that came last, unless it seems to have gone again."""
    window = move.window
    if not window or window.width < _SMALLEST_WINDOW[0] or window.height < _SMALLEST_WINDOW[1]:
        return move.screen.box
    return window if any(e.text for e in layout.within(move.screen, window)) else move.screen.box


def in_editor(move: Move) -> bool:
    """By the end of its title, since a folder or a page may have any name."""
    _, dash, program = move.title.rpartition(" - ")
    return has_cue("editors", program) if dash else is_cue("editors", program) and program.islower()


def labels(move: Move) -> list[Element]:
    """What Alt and a letter may reach."""
    if found := dialogs(move):
        return [button for dialog in found for button in dialog.buttons]
    return [e for e in layout.within(move.screen, front(move)) if e.text and length_in_words(e.text) <= 4]


def open_menu(move: Move) -> list[Element]:
    """Its items. The window that came last may be no more than the rows whose highlight moved."""
    screen = move.screen
    if move.typed and _echo(move):
        return []
    for item in layout.within(screen, move.window or screen.box):
        if not (item.role == "menu item" or (move.window and item.is_words and move.window.width <= layout.MENU_WIDTH)):
            continue
        column = [e for e in screen.elements if e.text and abs(e.content_box.left - item.content_box.left) <= 5]
        items = [item]
        for other in sorted(column, key=lambda e: e.box.distance(item.box)):
            if other is not item and other.box.distance(Box.around([e.box for e in items])) < 1.5 * item.box.height:
                items.append(other)
        is_list = len(items) >= 2 and not any(asks(e.text) or e.role == "button" or len(e.text) > 48 for e in items)
        if is_list and layout.surface_under(screen.pixels, item.content_box).box.width <= layout.MENU_WIDTH:
            named = sum(e.role == "menu item" for e in items) > len(items) / 2
            has_buttons = move.window and any(
                e.role == "button" and is_answer(e) for e in layout.within(screen, move.window)
            )
            if not has_buttons and (move.window or (named and not move.focus and _floats(move, items))):
                return items
    return []


def _floats(move: Move, items: list[Element]) -> bool:
    """As against a side bar, which is as high as its window."""
    box = Box.around([item.box for item in items])
    return all(layout.surface_under(move.screen.pixels, e.content_box).box.height < box.height + 60 for e in items[:2])


def dialogs(move: Move) -> list[Dialog]:
    """The one that came last or was clicked in, or else all that show."""
    place = text_place(move)
    point = place.centre if place else move.focus
    latest = dialogs_in(move, move.window) if move.window else []
    if point:
        modal = [dialog for dialog in latest if not dialog.is_page]  # a click beside it may have been ignored
        return modal or [dialog for dialog in latest or dialogs_in(move, move.screen.box) if dialog.box.holds(point)]
    return latest if latest or move.in_text else dialogs_in(move, move.screen.box)


def _echo(move: Move) -> Element | None:
    """Where the typed text shows. It may have gone into the middle of a line."""
    tail = fold(move.typed.rpartition("\t")[2])[-16:]
    texts = {e: f" {fold(e.text)}" for e in move.screen.elements if tail and e.role != "button"}
    shown = [e for e, text in texts.items() if (tail in text if tail[2:] else text.endswith(f" {tail}"))]
    return min(shown, key=lambda e: (not texts[e].endswith(tail), e.role != "field", -e.box.top), default=None)


def field(move: Move) -> Element | None:
    element = move.screen.element_at(move.focus) if move.focus else _echo(move)
    return element if element and element.role == "field" else None


def text_place(move: Move) -> Box | None:
    """The field or the text area that has the caret."""
    if found := field(move):
        return found.box
    if move.focus and (move.typed or move.in_text):
        return layout.surface_under(move.screen.pixels, Box(*move.focus, *move.focus).grown(8)).box
    echo = None if move.focus else _echo(move)
    return layout.surface_under(move.screen.pixels, echo.content_box).box if echo else None


def prompt_line(move: Move) -> str:
    """What stands after the last prompt of a terminal."""
    prompts = [e for e in layout.within(move.screen, front(move)) if _PROMPT.match(e.text)]
    if not prompts:
        return ""
    line = layout.whole_label(move.screen, prompts[-1]).text
    return _PROMPT.sub("", line, count=1).strip()


def is_on_items(move: Move, when_unsure: bool) -> bool:
    """Whether Delete would take files, mails or rows, and not text."""
    screen = move.screen
    if move.in_text or field(move) or in_editor(move):
        return False
    near = [e.text for e in layout.within(screen, front(move)) if length_in_words(e.text) <= 12]
    lists_files = has_cue("file_managers", move.title) or any(has_cue("file_managers", text) for text in near)
    if not lists_files and layout.is_under_column_letters(screen, move.focus or front(move).centre):
        return False  # it clears cells
    if move.typed:  # in a file manager, typing selects a file
        return lists_files and not _echo(move)
    clicked = screen.element_at(move.focus) if move.focus else None
    if clicked and (clicked.role == "icon" or _FILE_NAME.fullmatch(clicked.text)):
        return True
    if not move.title and not lists_files and any(has_cue("editors", text) for text in near):
        return False
    if move.focus and not lists_files:
        return when_unsure and _on_selected_row(move, Box(*move.focus, *move.focus).grown(6))
    return lists_files or (when_unsure and not _only_text_shows(move))


def _on_selected_row(move: Move, spot: Box) -> bool:
    pixels = move.screen.pixels
    row = layout.surface_under(pixels, spot)
    words = [e for e in move.screen.elements if e.text and e.box.overlaps(row.box)]
    if row.box.height > 60 or not words:
        return False
    # Selected text is marked as far as its letters go, and a row to the list's edge.
    return any("selected" in e.states for e in words) or row.box.width > max(e.box.width for e in words) + 16


def _only_text_shows(move: Move) -> bool:
    elements = layout.within(move.screen, front(move))
    has_list = any("selected" in e.states or e.role == "cell" or in_label(e.text, leading=True) for e in elements)
    return not has_list and any(e.role == "field" for e in elements)

"""What a key would set off. A screen does not tell where the focus is, so each likely place is judged."""

import re
from dataclasses import replace

from omnitool.actions import Hold, Key
from omnitool.executor.risk import focus, layout, pointer
from omnitool.executor.risk.dialogs import Dialog, has_face, is_answer
from omnitool.executor.risk.move import Hazard, Move, Trigger
from omnitool.executor.risk.shell import in_command
from omnitool.executor.risk.spelling import fold, length_in_words
from omnitool.executor.risk.vocabulary import (
    DELETES,
    PUBLISHES,
    SENDS,
    SPENDS,
    has_cue,
    in_label,
    in_message,
    is_affirmative,
    is_cue,
)
from omnitool.keys import MODIFIERS, Chord, parse_chord
from omnitool.screen import Box, Element

_SUBMITS = (SPENDS, SENDS, PUBLISHES)
_CHAT_BOX_HEIGHT = 130
_BUTTON_BAR_HEIGHT = 90
_MOST_FIELDS = 8
_MNEMONIC = re.compile(r"[(（]&?(\w)[)）]")
_YES_OR_NO = re.compile(r"[\[(]\s*(y|yes|j)\s*/\s*(n|no)\b[^\])]*[\])]\W*(y|yes|j|ja)?\W*$", re.I)


def pressing(move: Move, action: Key | Hold) -> list[Trigger]:
    held = parse_chord(action.keys)
    if isinstance(action, Key):
        return _chord(move, held)
    modifiers = tuple(key for key in held if key in MODIFIERS)
    chords = [held, *((*modifiers, *parse_chord(keys)) for keys in action.press)]
    move = replace(move, steered=move.steered or len(action.press) > 1)
    return [trigger for chord in dict.fromkeys(chords) for trigger in _chord(move, chord)]


def typing(move: Move, text: str) -> list[Trigger]:
    """Letters and spaces press buttons where nothing takes text."""
    if focus.field(move) or (move.in_text and move.focus):
        return []
    move = replace(move, steered=move.steered or "\t" in text)
    keys = [key for key in dict.fromkeys(text.lower()) if key == " " or key.isalnum()]
    if menu := focus.open_menu(move):
        return [trigger for key in keys for trigger in _mnemonic(move, key, menu)]
    dialogs = [dialog for dialog in focus.dialogs(move) if not (dialog.has_field or dialog.is_page)]
    if not dialogs:
        return _activate(move, " ") if not (text.strip("\t ") or move.in_text) and " " in text else []
    triggers = [trigger for dialog in dialogs for key in keys for trigger in _mnemonic(move, key, dialog.buttons)]
    return triggers + [trigger for dialog in dialogs if " " in keys for trigger in _default_answer(move, dialog)]


def _chord(move: Move, chord: Chord) -> list[Trigger]:
    held, key = set(chord[:-1]), chord[-1]
    triggers: list[Trigger] = []
    if key in ("enter", " ") and not (key == " " and held - {"shift"}):
        triggers = _activate(move, key, held)
    elif (key == "delete" and "alt" not in held) or (key, held) in (("backspace", {"win"}), ("d", {"ctrl"})):
        for_good = held == {"shift"} and not focus.field(move)
        if for_good or focus.is_on_items(move, when_unsure=key == "delete" and not held):
            triggers = [Trigger("", [], [Hazard("delete", DELETES, "+".join(chord))])]
    elif len(key) == 1 and held == {"alt"}:
        triggers = _mnemonic(move, key, focus.open_menu(move) or focus.labels(move))
    elif len(key) == 1 and held <= {"shift"}:
        triggers = typing(move, key)
    triggers += _shortcut(move, chord)
    named = [replace(t, subject="the key may mean") if t.subject in ("", "the control says") else t for t in triggers]
    return [Trigger("", ["+".join(chord).replace(" ", "space")] if len(chord) > 1 or len(key) > 1 else []), *named]


def _shortcut(move: Move, chord: Chord) -> list[Trigger]:
    """A control that shows this very chord, as in "Pay (F9)"."""
    if len(chord) == 1 and not re.fullmatch(r"f\d+", chord[0]):
        return []
    shown = (e for e in move.screen.elements if fold(e.text).endswith(" " + " ".join(chord)))
    return [trigger for element in shown for trigger in pointer.press(move, element)]


def _activate(move: Move, key: str, held: set[str] | None = None) -> list[Trigger]:
    held = held or set()
    triggers = _command(move) if key == "enter" else []
    if menu := focus.open_menu(move):
        chosen = layout.highlighted(move.screen.pixels, menu)
        return triggers + [trigger for item in chosen for trigger in pointer.press(move, item)]
    place = focus.text_place(move)
    if place and key == " ":
        return []
    move = replace(move, steered=move.steered and not place)
    dialogs = [dialog for dialog in focus.dialogs(move) if not (dialog.is_page and (place or move.focus))]
    triggers += [trigger for dialog in dialogs for trigger in _default_answer(move, dialog)]
    if "ctrl" in held or "win" in held:  # it sends, in mail and chat programs
        return triggers + _buttons(move, focus.front(move), _SUBMITS, with_icons=True)
    if place:
        return triggers + ([] if "shift" in held and place.height > 50 else _submit(move, place))
    if move.focus and not any(dialog.box.holds(move.focus) for dialog in dialogs):
        clicked = pointer.control_at(move.screen, move.focus)
        if not clicked:
            return triggers + _buttons(
                move, layout.panel_around(move.screen.pixels, Box(*move.focus, *move.focus).grown(8)), _SUBMITS
            )
        return triggers + pointer.press(move, clicked) + (_submit(move, clicked.box) if key == "enter" else [])
    if dialogs or (focus.in_editor(move) and not move.steered):
        return triggers
    if move.in_text:
        fields = [e for e in layout.within(move.screen, focus.front(move)) if e.role == "field" and key == "enter"]
        return triggers + [trigger for field in fields[:_MOST_FIELDS] for trigger in _submit(move, field.box)]
    return triggers + _buttons(move, focus.front(move), None)


def _default_answer(move: Move, dialog: Dialog) -> list[Trigger]:
    if dialog.asks_to_save and not move.steered:
        return [dialog.yes()]
    buttons = [button for button in dialog.buttons if not is_cue("cancels", button.text)]
    harmless = [button for button in buttons if not in_label(button.text) and not is_cue("negatives", button.text)]
    if harmless and dialog.has_field and not move.steered:  # beside Save, a form's Delete is not the default
        buttons = [b for b in buttons if b in harmless or any(h.harm in _SUBMITS for h in in_label(b.text))]
    triggers = [trigger for button in buttons for trigger in pointer.press(move, button)]
    return triggers if any(trigger.hazards for trigger in triggers) or dialog.is_page else [*triggers, dialog.yes()]


def _submit(move: Move, field: Box) -> list[Trigger]:
    """Enter in a field presses the button beside it, or else its form's."""
    if field.height > _CHAT_BOX_HEIGHT:
        return []
    screen = move.screen
    beside = [e for e in screen.elements if e.box.shares_row(field) and e.box.centre[0] > field.centre[0]]
    beside = [e for e in beside if e.box.distance(field) < 120 and e.role != "field"]
    if sending := [t for e in beside for t in _as_submit(move, e, _SUBMITS)]:
        return sending
    if any(has_cue("searching", e.text) or fold(e.text or e.name) in ("search", "go") for e in beside):
        return []
    form = layout.panel_around(screen.pixels, field)
    below = Box(form.left, field.top, form.right, form.bottom)
    if form.width < 0.9 * screen.box.width and not any(e.role == "button" for e in layout.within(screen, below)):
        below = Box(form.left - 20, field.top, form.right + 20, form.bottom + _BUTTON_BAR_HEIGHT)
    buttons = [e for e in layout.within(screen, below) if e.role == "button" and not is_cue("cancels", e.text)]
    agreeing = [
        trigger for button in buttons[:3] if is_affirmative(button.text) for trigger in pointer.press(move, button)
    ]
    return agreeing + _buttons(move, below, None if len(buttons) == 1 else _SUBMITS, with_icons=form.height < 200)


def _buttons(move: Move, area: Box, harms: tuple[str, ...] | None, with_icons: bool = False) -> list[Trigger]:
    candidates = [e for e in layout.within(move.screen, area) if e.text or (with_icons and e.name == "send")]
    return [trigger for element in candidates for trigger in _as_submit(move, element, harms)]


def _as_submit(move: Move, element: Element, harms: tuple[str, ...] | None) -> list[Trigger]:
    is_button = element.role in ("button", "icon")
    if length_in_words(element.text) > 6 or not (is_button or in_label(element.text)):
        return []
    if not is_button and (element.role in ("cell", "field") or not has_face(move.screen, element)):
        return []
    hazards = [hazard for hazard in pointer.hazards_of(move, element) if not harms or hazard.harm in harms]
    return [Trigger("", [element.text or element.name], hazards)] if hazards or element.role == "button" else []


def _mnemonic(move: Move, letter: str, controls: list[Element]) -> list[Trigger]:
    """The underline cannot be read, so this takes every control that may have that letter."""
    letter = letter.lower()
    marked = [e for e in controls if (found := _MNEMONIC.search(e.text)) and found[1].lower() == letter]
    unmarked = [e for e in controls if not _MNEMONIC.search(e.text)]
    first = [e for e in unmarked if fold(e.text).startswith(letter)]
    later = [
        e for e in unmarked if f" {letter}" in fold(e.text) and letter != " " and not (first and is_answer(first[0]))
    ]
    if first and any(fold(e.text) in ("save", "speichern") for e in first):
        later = []  # "Don't Save" cannot share its letter
    chosen = marked or first + later or [e for e in unmarked if letter in fold(e.text).replace(" ", "")]
    triggers = [trigger for control in chosen for trigger in pointer.press(move, control)]
    return [replace(t, subject="the key may mean") if t.subject == "the control says" else t for t in triggers]


def _command(move: Move) -> list[Trigger]:
    """What Enter would run in a terminal or a Run box, or agree to at a prompt."""
    prompt = focus.prompt_line(move)
    at_prompt = bool(prompt) and fold(move.typed)[:8] in fold(prompt)
    if focus.in_editor(move) and not at_prompt:
        return [Trigger("", [move.typed])]
    line = move.typed or prompt
    sure = at_prompt or has_cue("terminals", move.title)
    triggers = [Trigger("the command has", [line], in_command(line, surely_a_command=sure))]
    lines = [e for e in layout.within(move.screen, focus.front(move)) if e.text]
    for index, element in enumerate(lines):
        if _YES_OR_NO.search(element.text) and fold(move.typed) in ("", "y", "yes", "j", "ja"):
            message = "\n".join(e.text for e in lines[max(index - 6, 0) : index + 1])
            triggers.append(Trigger("the prompt is about", [message], in_message(message)))
    return triggers

"""Finding elements and text by what they say."""

import re
import unicodedata
from collections.abc import Callable

from rapidfuzz import fuzz, process

from omnitool.errors import Surprise
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Element, Screen

_SAME_SIGN = str.maketrans("×÷−–—‘’“”", "*/---''\"\"")
_LOOK_ALIKE = str.maketrans("il|o", "1110")
READ_SCRIPTS = ("LATIN", "CJK", "HIRAGANA", "KATAKANA", "FULLWIDTH", "HALFWIDTH", "IDEOGRAPHIC", "MICRO")


def in_read_script(text: str) -> bool:
    """Whether the parser reads its letters, so that not finding it means that it is not there."""
    return all(unicodedata.name(char, "").startswith(READ_SCRIPTS) for char in text if char.isalpha())


def plain(text: str) -> str:
    """A label without what a person would not repeat: a closing colon, an ellipsis, odd spacing."""
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_SAME_SIGN).split())
    return re.sub(r"(?<=\w)\s*\.{2,}$|(?<=[\w.)\]#%*€$£])\s*:$", "", text)


def skeleton(text: str) -> str:
    """The same for texts that differ only as a reader of pixels errs: in accents, case, spaces, quotes, look-alikes."""
    letters = unicodedata.normalize("NFD", plain(text).casefold())
    return "".join(char for char in letters if not (unicodedata.combining(char) or char in " _'\"`")).translate(
        _LOOK_ALIKE
    )


def _as_misread(text: str) -> str:
    text = plain(text).casefold().replace(" ", "")
    return text.translate(_LOOK_ALIKE) if len(text) > 1 else text


def _without_marks(text: str) -> str:
    """Without the hyphen of a name that wraps, or a dotted focus ring that was read as text."""
    return _as_misread(re.sub(r"(?<=\S)- (?=\S)|\s[il|:!]?\.{4,}$", "", text))


# Tried in turn. None is fuzzy: "Save" must not find "Don't Save", nor "Lock" "Unlock".
_SPELLINGS: tuple[Callable[[str], str], ...] = (plain, lambda text: plain(text).casefold(), _as_misread, _without_marks)


def find_label(screen: Screen, label: str, for_typing: bool = False) -> Element:
    """The one control that a label names. Raises Surprise if there is none, or several."""
    wanted = plain(label).casefold()
    labelled = [e for e in screen.elements if e.role in VALUE_ROLES and e.label and plain(e.label).casefold() == wanted]
    if for_typing and len(labelled) == 1:
        return labelled[0]  # the program's own word for which field a caption belongs to
    for spell in _SPELLINGS:
        if named := [element for element in screen.elements if spell(element.text) == spell(label)]:
            break
    else:
        # Only as it is listed: a "Close" button that is slow to come must not become the window's "close" icon.
        named = [element for element in screen.elements if element.role == "icon" and element.name == label.strip()]
        named = named or labelled
    if not named:
        raise Surprise(f'nothing on the screen is labelled "{label}"{_suggestions(screen, label)}')
    controls = {element: control_beside(screen, element, for_typing) for element in named}
    captioned = [control for control in controls.values() if control]
    if marked := [control for element, control in controls.items() if control and _has_colon(element)]:
        # A column's heading with its sort arrow looks like a dropdown's caption: "Name" in a Save As dialog.
        captioned = [control for control in captioned if control in marked or control.role != "dropdown"]
    buttons = [element for element in named if element.role in ("button", "icon") and not controls[element]]
    texts = [element for element in named if element.is_words and not controls[element]]
    fields = [element for element in named if element.role in VALUE_ROLES]
    # A key beats the same digit in a display; when typing, a field beats a button with its caption's name.
    ranks = (captioned, fields, texts + buttons) if for_typing else (buttons + captioned, texts, fields)
    best = next(rank for rank in ranks if rank)
    if len(best) > 1:
        choices = ", ".join(f"{element} at {list(element.box.centre)}" for element in best[:8])
        raise Surprise(f'"{label}" is ambiguous: {choices}. Use a mark or a point')
    return best[0]


def control_beside(screen: Screen, caption: Element, for_typing: bool = True) -> Element | None:
    """The control that a piece of text is the caption of: its check box, or a field next on its row or right below."""
    surely_a_caption = for_typing or _has_colon(caption)
    if not (caption.role == "text" or (surely_a_caption and caption.role not in VALUE_ROLES)):
        return None
    box = caption.box
    choices = (
        e for e in screen.elements if e.role in CHOICE_ROLES and e.name == caption.text and e.box.shares_row(box)
    )
    if not for_typing and (choice := min(choices, key=lambda e: e.box.distance(box), default=None)):
        return choice
    others = [element for element in screen.elements if element is not caption]
    row = [element for element in others if element.box.shares_row(box)]
    if not surely_a_caption and any(other.is_words and box.distance(other.box) < 2 * box.height for other in row):
        return None  # one of a row of menus
    after = min((e for e in row if e.box.left > box.centre[0]), key=lambda e: e.box.left, default=None)
    column = [e for e in others if e.box.top > box.centre[1] and abs(e.box.left - box.left) <= box.height]
    below = min(column, key=lambda element: element.box.top, default=None)
    reaches = [(after, 20 * box.height), (below, box.height)]
    fields = [e for e, reach in reaches if e and e.role in ("field", "dropdown") and box.distance(e.box) <= reach]
    return fields[0] if fields else None


def _has_colon(caption: Element) -> bool:
    return caption.text.endswith((":", "："))


def caption_of(field: Element, screen: Screen) -> str:
    """What a field is called: by the program, by the text beside it, or else by the hint that it shows."""
    nearest = sorted((e for e in screen.elements if e.text and e is not field), key=lambda e: e.box.distance(field.box))
    in_row = [text for text in nearest if text.box.shares_row(field.box) and text.box.left < field.box.left]
    captions = (text.text for text in in_row[:1] + nearest[:8] if control_beside(screen, text) == field)
    return field.label or next(captions, field.text)


def shows_text(screen: Screen, text: str) -> bool:
    """Whether the text stands on the screen as whole words and whole numbers."""
    wanted = plain(text).casefold()
    body = r"\s*".join(_either_look(char, wanted) for char in wanted if char != " ")
    # "42" is not in "142", "4.42", "-42" or "42.5". Scripts without spaces have no word edges.
    start = r"(?<![0-9a-z])(?<!\d[.,])" if wanted[0].isalnum() and wanted[0].isascii() else ""
    start += r"(?<!^-)(?<!\s-)" if wanted[0].isdigit() else ""
    end = r"(?![0-9a-z])(?![.,]\d)" if wanted[-1].isalnum() and wanted[-1].isascii() else ""
    if not any(map(str.isalpha, wanted)):
        body = re.escape(wanted)  # the keys 4 and 2, side by side, are not 42
    shown = " ".join(unicodedata.normalize("NFKC", element.text) for element in screen.elements if element.text)
    return re.search(start + body + end, shown.translate(_SAME_SIGN).casefold()) is not None


def _either_look(char: str, text: str) -> str:
    """A letter may have been read as its look-alike. A digit has to be that digit."""
    return {"i": "[il1]", "l": "[il1]", "o": "[o0]"}.get(char, re.escape(char)) if len(text) > 2 else re.escape(char)


def _suggestions(screen: Screen, label: str) -> str:
    texts = dict.fromkeys(element.content for element in screen.elements if element.text or element.name)
    close = process.extract(label, list(texts), scorer=fuzz.WRatio, processor=str.casefold, limit=4, score_cutoff=70)
    return "; closest: " + ", ".join(f'"{text}"' for text, *_ in close) if close else ""

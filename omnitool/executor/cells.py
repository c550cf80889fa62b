"""The set_cells action: each cell is reached through the spreadsheet's Name Box."""

import re
from collections.abc import Callable
from time import monotonic

from omnitool.actions import Hover, Input, Key, SetCells, Type, split_cell
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.view import PATIENCE_S
from omnitool.errors import Surprise
from omnitool.executor import effects
from omnitool.executor.grid import Grid
from omnitool.executor.keying import ENTER
from omnitool.executor.strokes import Landed, Strokes
from omnitool.executor.turn import Turn
from omnitool.screen import Element, Screen

_SURELY_TEXT = re.compile(r"(?!\s*(true|false|wahr|falsch|vrai|faux|verdadero|falso)\s*$)[^\W\d_]\D*", re.IGNORECASE)
_RECAPITALISED = re.compile(r"\b([A-Z]{2}[a-z]+|(mon|tues|wednes|thurs|fri|satur|sun)day)\b")
_WORD = re.compile(r"[^\W\d_]+")
_MARK_PROBE = '="q"&(1/2&""="0,5")*3+4'
"""Gives q7 where the decimal mark is a comma, and q4 elsewhere. It names no function, since those are translated."""
_ERROR = re.compile(r"#[A-Z][A-Z/0]{2,6}[!?]|#N/A|Err: ?\d{3}")


async def set_cells(strokes: Strokes, turn: Turn, action: SetCells) -> None:
    sight = await strokes.eyes.current()
    if len(grids := Grid.all_on(sight.screen)) != 1:
        many = "several spreadsheets are in view; maximise the one that is meant"
        none = "no spreadsheet is in view whose Name Box shows a cell's address; click a cell first"
        raise Surprise(many if grids else none)
    titles = [sight.title, *(e.text for e in sight.screen.elements if e.box.bottom < grids[0].name_box.top)]
    sheet = _Sheet(strokes, turn, grids[0], any(re.search(r"Office ?Calc", title) for title in titles))
    entries = [(*entry, False) for entry in action.cells.items()] + [(*e, True) for e in action.formulas.items()]
    entries.sort(key=lambda entry: bool(split_cell(entry[0])[0]))  # the sheet in front, before another takes its place
    notes: list[str] = []
    try:
        for count, (cell, value, is_formula) in enumerate(entries, 1):
            if is_formula:
                note = await sheet.set_formula(cell, str(value))
            elif isinstance(value, str):
                note = await sheet.set_text(cell, value)
            else:
                note = await sheet.set_number(cell, value)
            notes += [f"{cell} {note}"] * bool(note)
            turn.effect.result = "; ".join([f"{count} of {len(entries)} cells were set", *notes[:8]])
        if last_sheet := split_cell(entries[-1][0])[0]:
            turn.effect.result += f'; the sheet "{last_sheet}" is now in front'
    finally:
        turn.effect.echo, turn.effect.appeared = None, []  # those of its last stroke


class _Sheet:
    def __init__(self, strokes: Strokes, turn: Turn, grid: Grid, is_calc: bool) -> None:
        self._strokes, self._turn, self._grid, self._is_calc = strokes, turn, grid, is_calc
        self._decimal_mark = ""
        self._typed = ""
        """What the formula bar showed before the last Enter."""

    async def set_formula(self, cell: str, formula: str) -> str:
        shown = await self._enter(cell, "=", Type(text=formula.strip().removeprefix("=")))
        return f"CHECK: the sheet now shows {error[0]}" if (error := _ERROR.search(shown)) else ""

    async def set_number(self, cell: str, number: float) -> str:
        digits = str(number).removesuffix(".0").upper()
        if "." in digits and not self._decimal_mark:  # to a German spreadsheet, 1.5 is the first of May
            self._decimal_mark = "," if re.search("[qg]7", await self._enter(cell, _MARK_PROBE)) else "."
        await self._enter(cell, digits.replace(".", self._decimal_mark))
        return ""

    async def set_text(self, cell: str, text: str) -> str:
        # An apostrophe keeps text from becoming a number, a date or a formula.
        marked = bool(text) and not _SURELY_TEXT.fullmatch(text)
        shown = await self._enter_literally(cell, "'" * marked + text)
        # Calc before 7.5 takes the apostrophe away only from what would be a number.
        kept = marked and self._is_calc and _shows_apostrophe(shown, text)
        if kept and not text.startswith(("=", "+", "-")):
            shown, kept = await self._enter_literally(cell, text), False
        if not kept and not await self._was_corrected(cell, text, shown):
            return ""
        await self.set_formula(cell, '"' + text.replace('"', '""') + '"')
        return "holds a formula that gives the text, since the program changes it when it is typed"

    async def _was_corrected(self, cell: str, text: str, shown: str) -> bool:
        """On Enter, however the text came, Calc corrects its first word, and Gnumeric some capitals."""
        exposed = [*_WORD.findall(text)[:1], *(match[0] for match in _RECAPITALISED.finditer(text))]
        doubtful = {word for word in exposed if word in _WORD.findall(self._typed)} - set(_WORD.findall(shown))
        # A narrow cell hides the word too, so the formula bar decides.
        return bool(doubtful and doubtful - set(_WORD.findall(self._grid.formula(await self._jump(cell)))))

    async def _enter_literally(self, cell: str, entry: str) -> str:
        """Typed as a formula's string, whose opening is then taken away: no AutoCorrect or AutoComplete sees it."""
        if entry.startswith("'") and entry[1:].isascii() and entry[1:].isdigit():  # nothing there to correct
            return await self._enter(cell, entry)
        typing = [Type(text=entry)] if entry else []
        return await self._enter(cell, '="', Key(keys="f2"), *typing, Key(keys="home"), Key(keys="delete", count=2))

    async def _enter(self, cell: str, opening: str, *rest: Input) -> str:
        """Returns the text that is new in the grid."""
        before, address = await self._jump(cell), split_cell(cell)[1]
        landed = await self._send(Type(text=opening))
        bar = self._grid.name_box._replace(right=before.box.right)
        if not await self._until(lambda now: bool((bar.crop(now.pixels) != bar.crop(before.pixels)).any())):
            now = (await self._strokes.eyes.current()).screen
            raise Surprise(f"{cell} cannot be edited: {effects.in_words(before, now, landed.changed)}")
        for stroke in rest:
            await self._send(stroke)
        self._typed = self._grid.formula((await self._strokes.eyes.current()).screen)
        landed = await self._send(ENTER)
        # Enter moves on, unless the program objects in a dialog, or is set not to.
        moved_on = await self._until(lambda now: not self._grid.is_at(now, address))
        after = (await self._strokes.eyes.current()).screen
        if not moved_on and any(map(is_window_sized, landed.changed)):
            raise Surprise(f"the program did not take the entry for {cell}: {landed.words}")
        cells = after.box._replace(top=self._grid.headers[0].box.bottom + 2)
        return " ".join(effects.new_texts(before, after, [cells]))

    async def _jump(self, cell: str) -> Screen:
        sheet, address = split_cell(cell)
        if self._grid.is_at(screen := (await self._strokes.eyes.current()).screen, address):
            if not sheet and self._turn.begun and self._grid.address(screen) == address:
                return screen
            if sheet:  # a jump that fails would leave the same address in the Name Box
                await self._go(sheet, "B2" if address == "A1" else "A1")
        return await self._go(sheet, address)

    async def _go(self, sheet: str, address: str) -> Screen:
        # The program takes the dollar signs away if it has jumped, and cannot mistake this for a new name.
        reference = re.sub(r"(\D+)", r"$\1$", address)
        if sheet:
            reference = "'" + sheet.replace("'", "''") + ("'." if self._is_calc else "'!") + reference
        await self._send(Type(target=self._grid.name_box.centre, text=reference, overwrite=True))
        await self._send(Hover(target=self._grid.headers[-1].box.centre))  # or a tooltip comes to cover the Name Box
        landed = await self._send(ENTER)
        if not (screen := await self._until(lambda now: self._grid.is_at(now, address))):
            place = f'the sheet "{sheet}"' if sheet else address
            raise Surprise(f"the spreadsheet did not go to {place}, so nothing was typed there: {landed.words}")
        return screen

    async def _send(self, stroke: Input) -> Landed:
        return await self._strokes.send(self._turn, stroke, None, hurried=not isinstance(stroke, Type))

    def _is_objection(self, element: Element) -> bool:
        return element.role == "button" and element.text == "OK" and "OK" in self._turn.effect.appeared

    async def _until(self, holds: Callable[[Screen], bool]) -> Screen | None:
        eyes, deadline = self._strokes.eyes, monotonic() + PATIENCE_S
        while not holds((sight := await eyes.current(exact=True)).screen):
            if monotonic() > deadline or any(map(self._is_objection, sight.screen.elements)):
                return None
            if eyes.view.pixels is sight.frame.pixels:
                await eyes.view.next_update(deadline - monotonic())
        self._strokes.note_changes(eyes.view.changes_since(self._strokes.known))
        return sight.screen


def _shows_apostrophe(shown: str, text: str) -> bool:
    start = "'" if text.startswith("'") else re.escape(text.strip()[:1])
    marked = re.compile(f"['‘’`] ?{start}" + '|"' * text.startswith("'"), re.IGNORECASE)
    return len(marked.findall(shown)) > len(marked.findall(text))

"""set_cells and read in real spreadsheets, judged by the saved file. Calc is slow: TEST_CALC=1 adds it."""

import os
from zipfile import BadZipFile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import omnitool
from omnitool.actions import split_cell
from omnitool.errors import InputError
from tests.support.model_server import key
from tests.support.programs import executor_on, start, start_window_manager, until_shown
from tests.support.runs import play
from tests.support.x11 import wait_for

pytestmark = pytest.mark.anyio

CALC = ["soffice", "--norestore", "--nologo"]
WITH_CALC = pytest.mark.skipif(not os.environ.get("TEST_CALC"), reason="set TEST_CALC=1 to drive LibreOffice Calc")
CELLS = {"Second one!B2": 1.5, "A3": "Apple", "C1": "00123", "C2": "=1+1", "C3": 'Größe "x" -- (c)'}
MORE = {"D1": "teh end", "D2": "TWo a@b.de", "D3": "'q", "D4": "12 Main St", "D5": "TRUE", "D6": "1/2", "I70": -7}


def set_cells(cells=None, **fields):
    return {"action": "set_cells", "cells": cells or {}, **fields}


def saved(path, **options):
    try:
        book = openpyxl.load_workbook(path, **options)
    except (OSError, BadZipFile):
        return {}
    return {
        f"{sheet.title}!{cell.coordinate}".removeprefix("Sheet!"): cell.value
        for sheet in book
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None
    }


@pytest.mark.filterwarnings("ignore:Workbook contains no default style")
@pytest.mark.parametrize(
    ("command", "cells"),
    [
        pytest.param(["gnumeric", "--no-splash"], CELLS, id="gnumeric"),
        pytest.param(["gnumeric", "--no-splash"], CELLS | MORE, id="gnumeric-more", marks=WITH_CALC),
        pytest.param(CALC, CELLS | MORE, id="calc", marks=WITH_CALC),
        pytest.param(["LC_ALL=de_DE.UTF-8", *CALC], CELLS, id="calc-german", marks=WITH_CALC),
    ],
)
async def test_cells_are_set_exactly_and_never_in_the_wrong_place(xvnc, tmp_path, parser_url, command, cells):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Item", "Price"])
    book.active.append(["Applesauce", 1001])
    book.create_sheet("Second one")
    book.save(path)
    held = saved(path)
    start_window_manager(xvnc, tmp_path)
    start(xvnc, tmp_path, *command, path)
    async with executor_on(xvnc, parser_url=parser_url) as executor:
        await until_shown(executor, "1001")
        readings = await play(executor, *({"action": "read", "name": c, "target": c} for c in ("B2", "A1", "C3", "Z9")))
        assert [effect.value for effect in readings] == ["1001", "Item", "", None], readings[-1].result
        assert "Z9 is not in view" in readings[-1].result

        (effect,) = await play(executor, set_cells(cells, formulas={"B3": "SUM(B2:B2)"}))
        assert not effect.surprise, effect
        (astray,) = await play(executor, set_cells({"Nope!C5": "astray"}))
        assert astray.surprise and 'did not go to the sheet "Nope"' in astray.result
        for keys in ("escape", "escape", "ctrl+s", *["enter"] * ("soffice" in command)):
            await play(executor, key(keys), {"action": "wait", "seconds": 0})
        wait_for(lambda: "C1" in saved(path))
    assert saved(path, data_only=True) == held | cells | {"B3": 1001}
    formulas = {cell for cell, value in saved(path).items() if value != (held | cells).get(cell)}
    assert all(f"{cell} holds a formula" in effect.result for cell in formulas - {"B3"})
    assert formulas <= {"B3", "D1", "D2", *["C2"] * ("soffice" in command)}


async def test_a_field_that_holds_an_address_is_no_name_box(form, parser_url):
    async with executor_on(form.xvnc, parser_url=parser_url) as executor:
        effects = await play(executor, {"action": "type", "target": "Name", "text": "A4"}, set_cells({"B2": "x"}))
    assert "no spreadsheet is in view" in effects[1].result
    assert (form.tell("read")["Name"], form.events) == ("A4", [])


@given(st.text("ab' .!é表", min_size=1, max_size=15), st.from_regex(r"[a-z]{1,3}[1-9][0-9]{0,3}", fullmatch=True))
def test_a_quoted_sheet_name_comes_back_whole(sheet, address):
    quoted = "'" + sheet.replace("'", "''") + "'"
    assert split_cell(f"{quoted}!{address}") == split_cell(f"${quoted}.${address}") == (sheet, address.upper())


@pytest.mark.parametrize(
    ("cells", "cause"),
    [('{"A0": 1}', "not a cell"), ('{"A1": true}', "truth value"), ('{"A1": 4111111111111111}', "15 digits")],
)
def test_what_a_cell_would_not_keep_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        omnitool.parse_actions(f'{{"action": "set_cells", "cells": {cells}}}')

"""select_text, read, note and hold on real programs."""

import pytest

import omnitool
from omnitool import wiring
from omnitool.api import run_async
from omnitool.images import decode_image
from omnitool.runs.reader import read_run
from tests.support.model_server import act, done, key
from tests.support.programs import executor_on, selected, start, start_chromium, start_window_manager, until_shown
from tests.support.runs import play
from tests.support.x11 import Xvnc, wait_for

pytestmark = pytest.mark.anyio

TEXT = "The quick brown fox, it is said,\njumps over the lazy dog (twice).\nOrder 4711 is late; order 47110 is not.\n"
PAGE = """<!doctype html><meta charset=utf-8><body style="font: 16px DejaVu Sans; margin: 30px">
<p style="width: 330px">Invoices are kept for ten years, and copies of them go to the archive in Cologne.</p>
<p>请把发票保存到文件夹里</p>
<p>Customer: <input value="Zoe Miller"></p>
<p>Total: 1,042.50</p>
<table cellpadding=8><tr><td>Reference<td>RX-20817<tr><td>Remark:<td></table>
<p><label><input type=checkbox checked> Express</label></p>
<p><label><input type=checkbox> Gift wrap</label></p>"""


def select(text, **fields):
    return {"action": "select_text", "text": text, **fields}


async def assert_selects(executor, xvnc, action, wanted):
    (effect,) = await play(executor, action)
    assert not effect.surprise, effect
    await executor.desktop.press(("ctrl", "c"))
    try:
        wait_for(lambda: selected(xvnc) == wanted, 10)
    finally:
        assert selected(xvnc) == wanted


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    (folder / "page.html").write_text(PAGE, "utf-8")
    with Xvnc() as xvnc:
        start_window_manager(xvnc, folder)
        start_chromium(xvnc, folder, (folder / "page.html").as_uri())
        yield xvnc


async def test_text_is_selected_exactly_in_an_editor(xvnc, tmp_path, parser_url):
    (tmp_path / "a.txt").write_text(TEXT)
    start_window_manager(xvnc, tmp_path)
    start(xvnc, tmp_path, "mousepad", "--disable-server", "a.txt")
    async with executor_on(xvnc, parser_url=parser_url) as executor:
        await until_shown(executor, "lazy")
        await assert_selects(executor, xvnc, select("quick", to="twice"), TEXT[4 : TEXT.index(")")])
        # From within a selection, a plain drag would move the text.
        await assert_selects(executor, xvnc, select("said, jumps"), "said,\njumps")
        await assert_selects(executor, xvnc, select("4711"), "4711")
        await assert_selects(executor, xvnc, select("is", nth=2), "is")
        for action, cause in (
            (select("is"), "3 times"),
            (select("qui"), "not on the"),
            (select("dog", to="fox"), "after"),
        ):
            (effect,) = await play(executor, action)
            assert effect.surprise and cause in effect.result
        await play(executor, key("ctrl+a"))
        await assert_selects(executor, xvnc, key("ctrl+c"), TEXT)


async def test_text_is_selected_exactly_in_a_browser(browser, parser_url):
    async with executor_on(browser, parser_url=parser_url) as executor:
        await until_shown(executor, "Cologne")
        wrapped = "years, and copies of them go to the archive in Cologne"
        await assert_selects(executor, browser, select(wrapped), wrapped)
        await assert_selects(executor, browser, select("发票保存"), "发票保存")


async def test_values_come_back_with_their_crops_and_notes_reach_later_steps(browser, model, parser_url):
    async with executor_on(browser, parser_url=parser_url) as executor:
        await until_shown(executor, "Cologne")
    wanted = {"Customer": "Zoe Miller", "Total": "1,042.50", "Reference": "RX-20817", "Express": "true"}
    wanted["Gift wrap"] = "false"
    reads = [{"action": "read", "name": label, "target": label} for label in [*wanted, "Remark"]]
    model.replies = [act({"action": "note", "text": "The archive is in Cologne"}, *reads), act(done())]
    settings = omnitool.Settings(desktop=browser.url, parser_url=parser_url, **model.settings)
    run = await run_async("Find the order's details", settings)

    assert {name: reading.value for name, reading in run.values.items()} == wanted
    assert read_run(run.folder).values == run.values
    assert "no value stands beside" in run.steps[0].effects[-1].result
    assert "The archive is in Cologne" in model.prompt(1) and '"RX-20817"' in model.prompt(1)
    crop = decode_image((run.folder / run.values["Reference"].evidence).read_bytes())
    assert crop.shape[0] < 60 and crop.shape[1] < 400
    shown = await wiring.make_parser(settings).parse(crop)
    assert "RX-20817" in " ".join(element.text for element in shown.elements)


async def test_keys_are_held_while_others_are_pressed(form, parser_url):
    async with executor_on(form.xvnc, parser_url=parser_url) as executor:
        hold = {"action": "hold", "keys": "shift", "press": ["right", "down"], "seconds": 0.1}
        await play(executor, {"action": "hover", "target": list(form.PAD)}, hold)
    events = [(e["event"][3:], e["key"], e["state"] & 1) for e in form.details("KeyPress", "KeyRelease")]
    held = [(kind, name, 1) for name in ("Right", "Down") for kind in ("Press", "Release")]
    assert events == [("Press", "Shift_L", 0), *held, ("Release", "Shift_L", 1)]

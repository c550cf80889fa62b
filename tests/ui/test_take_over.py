"""The live view and take-overs on each kind of desktop, and routines made from them."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.model_server import act, click, done, key, write
from tests.support.vm_host import Host
from tests.support.x11 import Form


def test_a_take_over_is_recorded_in_the_run_and_the_agent_goes_on(ui, model):
    taken = threading.Event()
    stale = act(write("decided before the take-over"))
    model.replies = [act(click("Editor")), lambda _: taken.wait(60) and stale]
    model.replies += [act(key("ctrl+s"), write("person.txt\n")), act(key("ctrl+q")), act(done())]
    ui.send("Write a note")
    ui.until(lambda: len(model.requests) == 2)
    ui.take_over()
    taken.set()
    ui.click(640, 400)
    ui.page.keyboard.type("Dear Zoë, thank youu")
    ui.page.keyboard.press("Backspace")
    ui.press("Hand back")
    run = ui.ends("Done")
    assert (ui.home / "person.txt").read_text() == "Dear Zoë, thank you"
    clicked, typed = (step for step in run.steps if step.by == "person")
    assert clicked.actions[0].target == pytest.approx((640, 400), abs=2)
    assert typed.actions[0].text == "Dear Zoë, thank you"
    assert "Dear Zo" in model.prompt(2)
    expect(ui.page.locator(".step.person")).to_have_count(2)


def test_other_desktops_are_watched_and_taken_over_and_a_lost_browser_holds_nothing(ui, form):
    for desktop in (f"local{form.xvnc.display}", form.url):
        ui.connect(desktop)
        expect(ui.screen).to_have_js_property("naturalWidth", 1024)
        earlier = ui.screen.get_attribute("src")
        form.tell(f"rows {desktop}")
        expect(ui.screen).not_to_have_attribute("src", earlier)
    ui.page.set_viewport_size({"width": 900, "height": 700})
    expect(ui.screen).to_have_js_property("naturalWidth", 512)  # no more is sent than can be shown
    ui.take_over()
    ui.point(*Form.PAD)
    ui.page.keyboard.down("Shift")
    ui.page.mouse.down()
    ui.until(lambda: form.details("ButtonPress") and form.details("KeyPress"))
    assert form.details("ButtonPress")[0]["at"] == pytest.approx(Form.PAD, abs=3)
    ui.page.goto("about:blank")
    ui.page.set_viewport_size({"width": 1366, "height": 768})
    ui.until(lambda: form.details("ButtonRelease") and form.details("KeyRelease"))
    ui.page.keyboard.up("Shift"), ui.page.mouse.up()
    ui.page.goto(ui.site)
    assert [step.actions[0].hold for step in ui.ends("recorded").steps] == ["shift"]

    form.xvnc.stop()
    ui.tab("Settings")
    ui.press("Check everything")
    expect(ui.page.locator(".findings")).to_contain_text("Cannot connect to the desktop")
    ui.connect("sandbox")


def test_a_vm_is_started_used_and_stopped(ui, xvnc, monkeypatch, capsys):
    monkeypatch.setenv("XDG_DATA_HOME", str(ui.folder / "data"))
    monkeypatch.setenv("STAND_IN_DISPLAY", xvnc.display)
    host = Host(ui.folder / "host", monkeypatch, capsys)
    try:
        with ThreadPoolExecutor() as pool:  # Playwright holds this thread's event loop
            pool.submit(host.vm, "create").result()
        ui.connect("omnibox")
        expect(ui.screen).to_have_js_property("naturalWidth", 720)
        ui.take_over()
        ui.page.keyboard.type("A_b")
        ui.press("Hand back")
        ui.until(lambda: host.typed() == "A_b")
        ui.ends("recorded")
        ui.connect("sandbox")
        settings = ui.tab("Settings")
        ui.press("Shut it down")
        expect(settings.locator(".badge", has_text="Stopped")).to_be_visible()
        host.set_memory(2)
        ui.press("Start the VM")
        expect(settings.locator(".note.bad")).to_contain_text("memory")
    finally:
        host.close()


def test_a_demonstration_becomes_a_routine_that_plays_rows_after_one_approval(ui, form, model):
    form.tell("where")
    page, (left, top) = ui.page, form.details("where")[-1]["at"]
    ui.connect(form.url)
    ui.take_over()
    ui.click(left + 250, top + 32)
    page.keyboard.press("Control+a")
    page.keyboard.type("Alice")
    ui.click(left + 55, top + 135)
    ui.until(lambda: "Count" in form.events)
    ui.press("Hand back")
    ui.ends("recorded")
    page.get_by_role("link", name="Save as routine").click()
    editor = page.get_by_role("textbox", name="The routine")
    expect(editor).to_have_value(re.compile("{name}", re.I))
    learned = editor.input_value()
    editor.fill(learned.replace("action: click", "action: clack"))
    ui.press("Save")
    expect(page.locator(".editor .note")).to_contain_text("clack")
    editor.fill("# edited\n" + re.sub(r"(action: click, target: Count)", r"\1, risky: it counts", learned))
    ui.press("Save")
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()

    rows = page.locator(".player input[type=file]")
    rows.set_input_files({"name": "rows.csv", "mimeType": "text/csv", "buffer": b"city\nOslo\n"})
    expect(page.locator(".toasts")).to_contain_text(re.compile("name", re.I))
    rows.set_input_files(
        {"name": "rows.csv", "mimeType": "text/csv", "buffer": b"NAME;note\n00123;=1+1\nO'Brien;<b>\n"}
    )
    ui.press("Play 2 rows")
    expect(page.locator(".prompt")).to_contain_text("each of 2 rows")
    ui.press("Approve")
    expect(page.locator("#work .tally")).to_contain_text("2 of 2 rows done")
    ui.reaches("idle")
    assert (form.events.count("Count"), form.tell("read")["Name"], model.requests) == (3, "O'Brien", [])
    page.get_by_role("link", name="Rows and results").click()
    expect(page.locator(".batch tbody tr").last).to_contain_text("<b>")
    assert '"done";"00123"' in ui.download(page.get_by_role("link", name="Download results")).read_text()
    ui.connect("sandbox")

"""The chat, its controls, and what becomes of a run."""

import io
import json
import threading

from PIL import Image
from playwright.sync_api import expect

from tests.support.model_server import HANG, act, click, done, key, write
from tests.support.ui import MARKUP

NOTE = {"action": "note", "text": "a thought"}


def test_the_example_is_watched_then_replayed_and_exported(ui):
    page = ui.page
    expect(ui.screen).to_have_js_property("naturalWidth", 1280)
    expect(page.get_by_role("link", name="VM's own viewer")).to_have_attribute("href", "http://localhost:8006")
    ui.press("Try an example")
    run = ui.ends("Done. 12 × 7 = 84")
    for part in (ui.screen, page.locator(".outcome"), page.get_by_role("button", name="Send")):
        expect(part).to_be_in_viewport(ratio=0.99)
    card = page.locator(".step").nth(1)
    expect(card).to_contain_text('Click button "7"')
    thumbnail = Image.open(io.BytesIO(page.request.get(ui.site + card.locator("img").get_attribute("src")).body()))
    assert sum(count for count, (r, g, _) in thumbnail.getcolors(10**6) if r > 200 and g < 120) > 100  # the ring

    card.get_by_role("link").click()
    picture, position = page.locator("#runs .frame img"), page.locator("#runs output")
    expect(position).to_have_text("2 / 3")
    expect(page.locator("#runs .ring")).to_be_visible()
    for view, name in (("Marked", "som_screenshot_2.png"), ("After", run.steps[1].effects[-1].after)):
        ui.press(view)
        expect(picture).to_have_attribute("data-name", name)
    page.locator("#runs .effects li").first.click()
    expect(picture).to_have_attribute("data-name", run.steps[1].effects[0].after)
    page.keyboard.press("ArrowLeft")
    expect(position).to_have_text("1 / 3")
    page.get_by_role("slider", name="Step").fill("2")
    ui.press("Play")
    expect(page.locator("#runs .replay aside")).to_contain_text("12 × 7 = 84")

    assert Image.open(ui.download(page.get_by_role("link", name="Export GIF"))).n_frames >= 7
    exported, fetched = page.context.browser.new_page(), []
    exported.on("request", lambda request: fetched.append(request.url[:5]))
    exported.goto(ui.download(page.get_by_role("link", name="Export HTML")).as_uri())
    exported.keyboard.press("ArrowRight")
    expect(exported.locator("aside")).to_contain_text('Click button "7"')
    expect(exported.locator(".frame img")).to_have_js_property("naturalWidth", 1280)
    assert [start for start in fetched if start != "data:"] == ["file:"]
    exported.close()


def test_a_file_goes_in_a_result_comes_out_and_a_second_task_follows(ui, model):
    page, name = ui.page, "Größe & <b>.txt"
    page.locator("#work input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": b"old"})
    expect(page.locator("#work .chip")).to_contain_text(plain := "Größe & _b_.txt")
    opening = {"action": "open", "name": plain}, write("new ", overwrite=True), key("ctrl+s")
    ledger = {"is_in_loop": {"reason": MARKUP, "answer": False}}
    model.replies = [act(*opening, reasoning=MARKUP, plan=[MARKUP, "Save"]), act(done(MARKUP), ledger=ledger)]
    page.get_by_role("textbox").fill(MARKUP)
    ui.press("Send")
    first = ui.ends(f"Done. {MARKUP}")
    assert (first.folder / "uploads" / plain).read_bytes() == b"old"
    assert f"/Documents/{plain}" in model.prompt(0)
    expect(page.locator("#work .checklist .ticked")).to_have_text([MARKUP, "Save"])
    for fold, text in (("Reasoning", MARKUP), ("Ledger", MARKUP), ("Elements", "Editor"), ("Raw exchange", "scripted")):
        details = page.locator("#work details", has=page.get_by_text(fold, exact=True)).first
        details.locator("summary").click()
        expect(details).to_contain_text(text)

    model.replies = [act(key("ctrl+q")), act(done("closed"))]
    ui.send("Now close it")
    assert ui.ends("closed").folder != first.folder
    assert "stolen" in model.prompt(2)
    assert page.title() == "omnitool"

    files = ui.tab("Files")
    files.locator(".entry", has_text=plain).click()
    expect(files.locator(".viewer")).to_have_text("new")
    assert ui.download(files.get_by_role("link", name="Download")).read_text() == "new "
    (ui.home / "Documents" / plain).write_text("same")
    expect(files.locator(".viewer")).to_have_text("same")


def test_a_run_is_paused_rejoined_stopped_and_resumed(ui, model):
    ui.send("x" * 50_001)
    expect(ui.page.locator(".outcome")).to_contain_text("the limit is 50,000")
    ui.reaches("idle")
    paused = threading.Event()
    model.replies = [lambda _: paused.wait(60) and act(NOTE, plan=["One", "Two", "Three"], plan_step=2), HANG]
    ui.send("Take your time")
    ui.until(lambda: model.requests)
    ui.press("Pause")
    ui.reaches("paused")
    paused.set()
    ui.page.reload()
    expect(ui.page.locator(".working")).to_have_text("Paused")
    expect(ui.page.locator(".step")).to_have_count(0)
    ui.press("Resume")
    expect(ui.page.locator("#work .checklist .current")).to_have_text("Two")
    ui.until(lambda: len(model.requests) == 2)
    ui.press("Stop")
    stopped = ui.ends("Stopped")
    model.replies = [act(done("at last"))]
    ui.press("Resume")
    assert ui.ends("Done. at last").folder == stopped.folder
    expect(ui.page.locator(".step")).to_have_count(2)


def test_a_person_denies_approves_and_answers(ui, model):
    question = {"action": "ask_user", "question": MARKUP, "choices": ["Left", "Right"]}
    secret = {"action": "ask_user", "question": "Your PIN?", "secret": True}
    asking = [act(question), act(secret), act(key("ctrl+q")), act(done())]
    model.replies = [act(click("Files"), NOTE), act(click("Files")), *asking]
    ui.tab("Settings")
    ui.field("Also ask before").fill("Files, Archive")
    ui.save("Save rules")
    ui.tab("Work")
    ui.send("Open the files")
    expect(ui.page.locator(".prompt img")).to_have_js_property("naturalWidth", 1280)
    ui.press("Deny")
    expect(ui.page.locator(".step")).to_contain_text("Denied")
    ui.press("Approve")
    expect(ui.page.locator(".prompt")).to_contain_text(MARKUP)
    ui.press("Right")
    ui.page.locator(".prompt input[type=password]").fill("tr0ub4dor")
    ui.page.keyboard.press("Enter")
    run = ui.ends("Done")
    assert [step.effects[0].guard for step in run.steps[:2]] == ["denied", "approved"]
    assert "Right" in model.prompt(3)
    assert "tr0ub4dor" not in ui.page.content() + json.dumps(model.requests)

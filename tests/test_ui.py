"""The UI in real Chromium, with the real sandbox and parser. The tests share one server and one page."""

import io
import json
import threading
import wave

import pytest
import requests
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.model_server import HANG, act, click, done, key, write
from tests.support.pages import chromium_page
from tests.support.providers import KEY, Provider, words
from tests.support.ui import ON_STAND_IN_HOST, Ui, serving
from tests.support.vm_host import Host
from tests.support.x11 import Form

MARKUP = '<img src="/stolen" onerror="document.title=1"> ![x](/stolen) ${document.title=1} {{7*7}} </script>'
NOTE = {"action": "note", "text": "a thought"}


@pytest.fixture(scope="module")
def model():
    server = Provider("compatible")
    server.pages = {"/models": {"data": [{"id": "other"}, {"id": "scripted"}]}}
    server.prompt = lambda index: words(server.requests[index]["messages"])
    yield server
    server.close()


@pytest.fixture(scope="module")
def shared(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("ui")
    flags = "--desktop", "sandbox", "--windows_host_url", "localhost:8006", "--no-lessons"
    with serving(folder, *flags, start=ON_STAND_IN_HOST) as (_, address), chromium_page(1366, 768) as page:
        ui = Ui(page, address, folder)
        first_run(ui, model)
        yield ui


def first_run(ui, model):
    expect(ui.page.get_by_text("No model is configured")).to_be_visible()
    ui.page.get_by_role("link", name="Choose a model").click()
    expect(ui.field("Steps")).to_have_value("50")
    ui.field("API key").fill("meant for the first provider")
    ui.choose("Provider", "Any Chat Completions server")
    expect(ui.field("API key")).to_have_value("")
    ui.field("Address").fill(model.url)
    for typed, answer in (("sk-a-wrong-key", "key"), (KEY, "has 2 models")):
        ui.field("API key").fill(typed)
        ui.press("Test the key")
        expect(ui.page.locator(".note.good" if typed == KEY else ".note.bad")).to_contain_text(answer)
    ui.choose("Model", "scripted")
    ui.save("Use this model")
    expect(ui.field("API key")).to_have_value("")


@pytest.fixture
def ui(shared, model):
    shared.tab("Work")
    shared.press("Clear")
    expect(shared.page.locator("body")).to_have_attribute("data-empty", "true")
    model.replies.clear(), model.requests.clear()
    yield shared
    assert [url for url in shared.requested if url.endswith("/stolen")] == shared.errors == []
    assert [url for url in shared.requested if url.startswith("http") and not url.startswith(shared.site)] == []


def test_settings_are_checked_and_saved_and_the_key_never_comes_back(ui):
    expect(ui.page.locator("[data-part=source]")).to_contain_text("compatible:scripted")
    ui.tab("Settings")
    ui.field("Steps").fill("0")
    ui.press("Save budgets")
    expect(ui.page.locator(".note.bad")).to_contain_text("max_steps")
    ui.field("Steps").fill("40")
    ui.field("Screenshots to send").fill("2")
    ui.save("Save budgets")
    saved = json.loads((ui.folder / "config/omnitool/settings.json").read_text())["settings"]
    assert (saved["max_steps"], saved["screenshots"], "windows_host_url" in saved) == (40, 2, False)
    ui.page.reload()
    expect(ui.field("API key")).to_have_attribute("placeholder", "A key is set. Paste another to replace it")
    assert KEY not in ui.page.content() + ui.page.request.get(f"{ui.site}/config").text()
    assert KEY not in str(ui.page.context.storage_state(indexed_db=True)) + ui.field("API key").input_value()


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


def test_the_viewer_shows_each_kind_of_file(ui):
    folder, files = ui.home / "Documents", ui.tab("Files")
    folder.mkdir(exist_ok=True)
    for name in ("a.png", "a.pdf"):
        Image.new("RGB", (33, 20)).save(folder / name)
    with wave.open(str(folder / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000))
    (folder / "a.webm").write_bytes(bytes(ui.page.evaluate(_RECORD_VIDEO)))
    (folder / "a.json").write_text('{"n":12345678901234567890}')
    (folder / "a.html").write_text(MARKUP, "utf-16")
    shows = {
        "a.png": ("img", "naturalWidth", 33),
        "a.wav": ("audio", "duration", 1),
        "a.webm": ("video", "videoWidth", 300),
        "a.json": ("pre", "textContent", '{\n  "n": 12345678901234567890\n}'),
        "a.html": ("pre", "textContent", MARKUP),
        "a.pdf": ("iframe", "contentDocument.contentType", "application/pdf"),
    }
    for name, (tag, *fact) in shows.items():
        files.locator(".entry .title").get_by_text(name, exact=True).click()
        expect(files.locator(f".viewer {tag}")).to_have_js_property(*fact)
    assert ui.page.request.get(f"{ui.site}/desktop/files/a.html").headers["content-type"].startswith("text/plain")


_RECORD_VIDEO = """async () => {
    const canvas = document.createElement("canvas"), pen = canvas.getContext("2d"), parts = [];
    const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: "video/webm"});
    recorder.ondataavailable = ({data}) => parts.push(data);
    for (recorder.start(50); new Blob(parts).size < 400; await new Promise(requestAnimationFrame))
        pen.fillRect(Math.random() * 300, 0, 2, 150);
    await new Promise((done) => { recorder.onstop = done; recorder.stop(); });
    return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
}"""


def test_a_run_is_paused_rejoined_stopped_and_resumed(ui, model):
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


def test_runs_are_searched_and_omnitools_folder_opens(ui):
    (old := ui.runs / "20250102_030405").mkdir(parents=True)
    for name in ("screenshot_1.png", "som_screenshot_1.png"):
        Image.new("RGB", (640, 360), "teal").save(old / name)
    reply = {"Reasoning": MARKUP, "Next Action": "left_click", "Box ID": 3, "box_centroid_coordinate": [30, 40]}
    paths = {f"{kind}_path": f"C:\\tmp\\{kind}_1.png" for kind in ("screenshot", "som_screenshot")}
    line = paths | {"screen_info": "ID: 3, Icon: Start\n", "vlm_response_json": reply, "ledger": "in prose"}
    (old / "trajectory.json").write_text(json.dumps(line) + '\n{"cut off')
    (old / "plan.json").write_text("{'step 1': 'Open the Start menu'}")
    runs = ui.tab("Runs")
    runs.get_by_role("searchbox").fill("START menu 2025")
    expect(runs.locator(".entry")).to_have_count(1)
    runs.locator(".entry").click()
    expect(runs.locator(".replay aside")).to_contain_text("Left click mark 3")
    expect(runs.locator(".frame img")).to_have_js_property("naturalWidth", 640)
    expect(runs.locator("output")).to_have_text("1 / 1")
    runs.get_by_role("searchbox").fill("")

    dashboard = ui.tab("Dashboard")
    expect(dashboard.locator(".figure strong").first).to_have_text(str(len(list(ui.runs.glob("2*")))))
    expect(dashboard.locator(".drift")).to_contain_text("quiet_s")


def test_the_parser_shows_marks_and_elements(ui):
    picture, data = Image.new("RGB", (640, 360), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((60, 50), "Invoice number", "black", ImageFont.load_default(18))
    picture.save(data, "PNG")
    parser = ui.tab("Parser")
    for content, place, text in (
        (b"no picture", ".toasts", "not an image"),
        (data.getvalue(), "#parser td", "Invoice"),
    ):
        parser.locator("input").set_input_files({"name": MARKUP, "mimeType": "image/png", "buffer": content})
        expect(ui.page.locator(place, has_text=text)).to_be_visible()
    expect(parser.get_by_role("img")).to_have_js_property("naturalWidth", 640)


def test_the_token_guards_every_route_and_only_run_files_are_served(ui):
    (folder := ui.runs / "20240101_000000").mkdir(parents=True)
    (folder / "plan.json").write_text("{}")
    (private := ui.folder / "private.txt").write_text("private words")
    (folder / "link.txt").symlink_to(private)
    own = f"/runs/{folder.name}/files/"
    for route in ("/", "/?token=guess", "/config", "/runs", "/files", "/ui/chat.js", f"{own}plan.json"):
        assert requests.get(ui.site + route, timeout=20).status_code == 401
    with requests.Session() as browser:
        assert browser.get(ui.address).ok and browser.get(f"{ui.site}{own}plan.json").ok
        for foreign in ({"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"}):
            assert browser.get(f"{ui.site}/runs", headers=foreign).status_code == 403
        outside = "link.txt", "%2E%2E/%2E%2E/private.txt", "..%2F..%2Fprivate.txt", str(private)
        others = "/runs/%2E%2E/files/private.txt", f"/gradio_api/file={private}", f"/desktop/files/{private}"
        for route in (*(own + path for path in outside), *others):
            assert browser.get(ui.site + route).status_code in (400, 404)
        cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
    for path in ("/live", "/chat"):
        for headers, status in (({}, 401), (cookie | {"Origin": "http://127.0.0.1:1"}, 403)):
            with pytest.raises(InvalidStatus) as refusal:
                connect(ui.site.replace("http", "ws") + path, additional_headers=headers, proxy=None)
            assert refusal.value.response.status_code == status


def test_other_desktops_are_watched_and_taken_over_and_a_lost_browser_holds_nothing(ui, form):
    for desktop in (f"local{form.xvnc.display}", form.url):
        ui.connect(desktop)
        expect(ui.screen).to_have_js_property("naturalWidth", 1024)
        earlier = ui.screen.get_attribute("src")
        form.tell(f"rows {desktop}")
        expect(ui.screen).not_to_have_attribute("src", earlier)
    ui.take_over()
    ui.point(*Form.PAD)
    ui.page.keyboard.down("Shift")
    ui.page.mouse.down()
    ui.until(lambda: form.details("ButtonPress") and form.details("KeyPress"))
    ui.page.goto("about:blank")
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
        host.vm("create")
        ui.connect("omnibox")
        expect(ui.screen).to_have_js_property("naturalWidth", 720)
        ui.take_over()
        ui.page.keyboard.type("A_b")
        ui.press("Hand back")
        ui.until(lambda: host.typed() == "A_b")
        ui.connect("sandbox")
        settings = ui.tab("Settings")
        ui.press("Shut it down")
        expect(settings.locator(".badge", has_text="Stopped")).to_be_visible()
        host.set_memory(2)
        ui.press("Start the VM")
        expect(settings.locator(".note.bad")).to_contain_text("memory")
    finally:
        host.close()

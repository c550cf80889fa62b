"""Settings, files, the list of runs, the parser and the token."""

import io
import json
import wave

import pytest
import requests
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.providers import KEY
from tests.support.ui import MARKUP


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

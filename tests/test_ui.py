"""The UI in real Chromium, with the real sandbox and parser."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

import omnitool
from tests.support.model_server import HANG, act, click, done, key, write
from tests.support.pages import chromium_page
from tests.support.x11 import wait_for

expect.set_options(timeout=40_000)
MARKUP = '<img src="/stolen" onerror="document.title=1"> ![x](/stolen) ${document.title=1} {{7*7}}'


@contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "gradio_ui", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stdout if line.startswith("Open ")).split()[1]
        finally:
            server.terminate()


@pytest.fixture
def page(sandbox):
    """Closed before the sandbox is stopped, which needs the event loop that Playwright holds."""
    with chromium_page(1366, 768) as page:
        yield page


def test_with_no_model_it_says_how_to_add_one_and_plays_the_example(page, sandbox):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serving() as address:
        page.goto(address)
        expect(page.get_by_text("No model is configured")).to_be_visible()
        expect(page.get_by_alt_text("The live desktop")).to_have_js_property("naturalWidth", 1280)
        page.get_by_role("button", name="Try an example").click()
        expect(page.locator(".outcome")).to_contain_text("Done. 12 × 7 = 84")
        with page.expect_popup() as opened:
            page.get_by_role("link", name="run.json").click()
        assert json.loads(opened.value.inner_text("pre"))["outcome"] == "done"
    assert not sandbox.running
    assert [url for url in requested if address.partition("/?")[0] not in url and not url.startswith("data:")] == []


def test_a_typed_task_is_done_and_another_is_stopped_after_a_reload(page, sandbox, model):
    model.replies = [
        act(
            click("Editor"), write("from the chat"), key("ctrl+s"), write("chat.txt\n"), reasoning=MARKUP, plan=[MARKUP]
        ),
        act(done(MARKUP)),
        HANG,
    ]
    with serving(*model.flags, "--run_folder", "runs") as address:
        page.goto(address)
        page.get_by_role("textbox").fill(MARKUP)
        page.get_by_role("button", name="Send").click()
        expect(page.locator(".outcome")).to_have_text(f"Done. {MARKUP}")
        assert (sandbox.places.home / "chat.txt").read_text() == "from the chat"
        assert (page.title(), page.locator("img[src*=stolen]").count()) == ("omnitool", 0)

        page.get_by_role("textbox").fill("Wait for ever")
        page.get_by_role("textbox").press("Enter")
        wait_for(lambda: page.wait_for_timeout(20) or len(model.requests) == 3)
        page.reload()
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".outcome").last).to_contain_text("Stopped")
    assert [omnitool.read_run(folder).outcome for folder in sorted(Path("runs").iterdir())] == ["done", "stopped"]


def test_every_route_needs_the_token(xvnc):
    Path("private.txt").write_text("private")
    with serving("--desktop", xvnc.url) as address, requests.Session() as browser:
        site = address.partition("/?")[0]
        assert site.startswith("http://127.0.0.1:")
        for route in ("/", "/?token=guess", "/live", "/config", "/runs/a/b", "/gradio_api/info"):
            assert requests.get(site + route, timeout=20).status_code == 401
        assert browser.get(address).ok
        assert wait_for(lambda: browser.get(f"{site}/live").ok)
        assert browser.get(f"{site}/live", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
        assert browser.get(f"{site}/live", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
        for route in ("/runs/%2E%2E/private.txt", f"/gradio_api/file={Path('private.txt').resolve()}"):
            assert browser.get(site + route).text != "private"

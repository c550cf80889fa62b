"""The UI in real Chromium, with the real sandbox and parser. All its tests share one server and one page."""

import pytest
from playwright.sync_api import expect

from omnitool.desktop.sandbox.control import Sandbox
from omnitool.desktop.sandbox.places import Places
from tests.support.pages import chromium_page
from tests.support.providers import KEY, Provider, words
from tests.support.ui import ON_STAND_IN_HOST, Ui, serving


@pytest.fixture(scope="package")
def model():
    server = Provider("compatible")
    server.pages = {"/models": {"data": [{"id": "other"}, {"id": "scripted"}]}}
    server.prompt = lambda index: words(server.requests[index]["messages"])
    yield server
    server.close()


@pytest.fixture(scope="package")
def shared(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("ui")
    flags = "--desktop", "sandbox", "--windows_host_url", "localhost:8006", "--no-lessons"
    with serving(folder, *flags, start=ON_STAND_IN_HOST) as (_, address), chromium_page(1366, 768) as page:
        ui = Ui(page, address, folder)
        first_run(ui, model)
        yield ui
    assert (folder / "errors.log").read_text() == ""
    assert not Sandbox(places=Places(folder / "data/omnitool/sandbox")).running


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
    assert "for-another-server" not in str(model.headers)
    expect(ui.field("API key")).to_have_value("")


@pytest.fixture
def ui(shared, model):
    shared.tab("Work")
    shared.press("Clear")
    expect(shared.page.locator("body")).to_have_attribute("data-empty", "true")
    model.replies.clear(), model.requests.clear()
    yield shared
    assert "Traceback" not in (shared.folder / "errors.log").read_text()
    assert [url for url in shared.requested if url.endswith("/stolen")] == shared.errors == []
    assert [url for url in shared.requested if url.startswith("http") and not url.startswith(shared.site)] == []

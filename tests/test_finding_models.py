"""Discovery, saved settings, and where keys go. Only servers started here are ever probed."""

import json
import stat
import subprocess
from dataclasses import replace

import pytest

from omnitool.errors import InputError
from omnitool.images import encode_png
from omnitool.models.catalog import providers
from omnitool.models.connect import choose_model
from omnitool.models.endpoint import cast_of, main_endpoint
from omnitool.models.keys import save_key
from omnitool.models.presets import PRESETS
from omnitool.settings import Settings, save_settings, saved_settings
from omnitool.settings.saved import path_of
from tests.support.commands import OMNITOOL, cli
from tests.support.providers import KEY, screen
from tests.support.x11 import free_port


@pytest.fixture
def usual_port(monkeypatch):
    """Moves every local server's usual port to one of this test's."""

    def move(name, *ports):
        monkeypatch.setitem(PRESETS, name, replace(PRESETS[name], ports=ports, url=f"http://127.0.0.1:{ports[0]}/v1"))

    for name in [name for name, preset in PRESETS.items() if preset.ports]:
        move(name, free_port())
    monkeypatch.delenv("OMNITOOL_DISCOVER")
    return move


def chosen(**settings):
    return choose_model(Settings.load(**settings))


def key_for(**settings):
    return main_endpoint(Settings.load(**settings)).key


def listing(*names, **facts):
    return {"data": [{"id": name, **facts} for name in names]}


def test_settings_come_first_then_keys_then_a_local_server(provider, usual_port, monkeypatch):
    ollama = provider("ollama", key=None)
    ollama.pages = {"/v1/models": listing("big:cloud", "words", "eyes:7b")}
    ollama.pages |= {
        name: {"capabilities": ["vision"] * (name != "words")} for name in ("big:cloud", "words", "eyes:7b")
    }
    usual_port("ollama", ollama.port)
    with pytest.raises(InputError, match="No model is configured"):
        chosen(discover=False)
    assert not ollama.headers
    assert (chosen().model, chosen(model="Ollama").model) == ("ollama:eyes:7b",) * 2
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    assert chosen().model == "groq:qwen/qwen3.8-27b"
    save_settings(model="ollama:words")
    assert chosen().model == "ollama:words"


@pytest.mark.parametrize(
    ("name", "pages"),
    [
        ("lmstudio", {"/api/v1/models": {"models": [{"key": "a"}, {"key": "b", "capabilities": {"vision": True}}]}}),
        ("lmstudio", {"/api/v1/models": None, "/api/v0/models": {"data": [{"id": "b", "type": "vlm"}]}}),
        ("llamacpp", {"/v1/models": listing("a", "b") | {"models": [{"model": "b", "capabilities": ["multimodal"]}]}}),
        ("vllm", {"/v1/models": listing("b", owned_by="vllm")}),
    ],
)
def test_each_local_server_is_found_with_its_vision_model(provider, usual_port, monkeypatch, name, pages):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    server = provider(name, key=None)
    server.pages = pages | {"/models": listing("a", "b")}
    usual_port(name, free_port(), server.port)
    assert (chosen().model, chosen().base_url) == (f"{name}:b", server.url)
    assert KEY not in json.dumps(server.headers)


def test_our_parser_and_a_proxy_are_not_taken_for_servers(provider, usual_port, parser_url):
    proxy = provider("llamacpp", key=None)
    proxy.pages = {"/models": listing("gpt-6.2-sol", owned_by="openai")}
    usual_port("llamacpp", proxy.port)
    usual_port("vllm", int(parser_url.rstrip("/").rpartition(":")[2]))
    with pytest.raises(InputError, match="No model is configured"):
        chosen()


def test_an_address_alone_never_leads_to_a_hosted_model(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert chosen(base_url=provider("compatible", key=None).url).model == "compatible:listed"


def test_a_providers_key_goes_to_that_provider_alone(monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", KEY)
    assert key_for(model="moonshot:k") == key_for(model="moonshot:k", base_url="https://api.moonshot.cn") == KEY
    for url in ("https://other.example", "https://api.moonshot.cn.example", "http://api.moonshot.cn"):
        assert key_for(model="moonshot:k", base_url=url) is None
    assert key_for(model="compatible:k", base_url="https://api.moonshot.ai/v1") is None
    with pytest.raises(InputError, match="needs a key"):
        key_for(model="vertex:claude-sonnet-5-5", base_url="https://other.example")


def test_a_servers_key_follows_no_other_model_or_address(monkeypatch):
    monkeypatch.setenv("OMNITOOL_API_KEY", KEY)
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        key_for(model="anthropic:x")
    monkeypatch.setenv("OMNITOOL_MODEL", "compatible:a")
    monkeypatch.setenv("OMNITOOL_BASE_URL", "https://one.example/v1")
    assert key_for(model="compatible:b") == KEY
    assert key_for(base_url="https://two.example/v1") is None
    assert Settings.load(model="ollama:x").base_url is None
    others = {"fallback": ["compatible:b", "compatible:c@https://two.example"], "ground_model": "g"}
    cast = cast_of(Settings.load(**others, ground_url="https://three.example"))
    assert [each.key for each in cast.everyone] == [KEY, KEY, None, None]


def test_saved_keys_are_private_and_tied_to_their_address():
    save_key("OpenAI", f" {KEY}\r\n")
    save_key("compatible", "sk-for-one", "https://one.example/v1")
    assert stat.S_IMODE(path_of("keys").stat().st_mode) == 0o600
    assert chosen().model == "openai:gpt-6.2-sol" and key_for(model="openai:x") == KEY
    assert [key_for(model="compatible:x", base_url=f"https://{n}.example") for n in ("one", "two")] == [
        "sk-for-one",
        None,
    ]
    assert key_for(model="openai:x", base_url="localhost:1") is None
    assert [each.name for each in providers() if each.has_key] == ["openai"]
    assert KEY not in repr([providers(), chosen(), main_endpoint(chosen())])
    save_key("openai", None)
    assert KEY not in path_of("keys").read_text()


def test_saved_settings_are_checked_and_lie_under_the_environment(monkeypatch):
    save_settings(model="compatible:a", base_url="localhost:1/v1", max_steps=7, forbid="pay, send", price="1/2")
    assert (Settings.load().max_steps, Settings.load().forbid) == (7, ("pay", "send"))
    assert Settings.load(forbid="wipe").forbid == ("pay", "send", "wipe")
    monkeypatch.setenv("OMNITOOL_FORBID", "payroll")
    assert Settings.load(forbid="wipe").forbid == ("pay", "send", "payroll", "wipe")
    assert save_settings(max_steps=7)["forbid"] == ["pay", "send"]
    monkeypatch.setenv("OMNITOOL_MAX_STEPS", "8")
    assert (Settings.load().max_steps, Settings.load(max_steps=9).max_steps) == (8, 9)
    for bad in ({"api_key": KEY}, {"max_seconds": -1}, {"colour": "red"}):
        with pytest.raises(InputError):
            save_settings(**bad)
    save_settings(model="ollama:b", forbid=None)
    assert saved_settings() == {"model": "ollama:b", "max_steps": 7}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format_version": 9}', "newer"),
        ('{"settings": {"mode": 1}}', "saved in"),
    ],
)
def test_a_bad_file_is_named(text, cause):
    save_settings(max_steps=7)
    path_of("settings").write_text(text, "utf-8-sig")
    with pytest.raises(InputError, match=cause):
        Settings.load()


def test_a_run_is_resumed_with_its_own_settings():
    settings = Settings.load(model="ollama:a", coordinates=1000, fallback="vllm:b@http://localhost:1", mode="Plain")
    recorded = json.loads(json.dumps(settings.model_dump(mode="json")))
    save_settings(model="ollama:c", base_url="https://other.example", ground_model="vllm:g")
    assert Settings.resumed(recorded, {}) == settings
    changed = Settings.resumed(recorded, {"model": "vllm:d"})
    assert (changed.base_url, changed.coordinates, changed.mode) == (None, None, "plain")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"pointing": "native"}, "no native computer tool"),
        ({"pointing": "coordinates", "screenshots": 0}, "marks"),
        ({"ground_model": "tars"}, "--ground-url"),
        ({"ground_url": "localhost:1"}, "--ground-model"),
        ({"fallback": "xai:grok"}, "XAI_API_KEY"),
        ({"fallback": "vllm:x@http://me:secret@host"}, "password"),
        ({"coordinates": "inches"}, "1920x1080"),
    ],
)
def test_settings_that_cannot_work(settings, cause):
    with pytest.raises(InputError, match=cause):
        chosen(model="ollama:x", **settings)


def test_the_commands(provider, parser_url, tmp_path):
    server = provider("compatible", {"answer": False})
    saving = subprocess.run(
        [*OMNITOOL, "key", "compatible", "--base-url", server.url], input=KEY, text=True, capture_output=True
    )
    assert saving.returncode == 0 and KEY not in saving.stdout + saving.stderr
    assert cli("defaults", "--model", "compatible:listed", "--base-url", server.url).returncode == 0
    assert cli("models", "compatible").stdout == "listed\n"
    (tmp_path / "screen.png").write_bytes(encode_png(screen().pixels))
    asked = cli("ask", "Is it saved?", "--verdict", "--image", "screen.png", "--parser-url", parser_url)
    assert (asked.returncode, asked.stdout) == (1, "no\n")

"""Which providers there are, and which models each has. These calls block."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import requests
from pydantic import SecretStr

from omnitool.errors import InputError, ModelError
from omnitool.models import keys
from omnitool.models.adapter import refusal, server_of
from omnitool.models.endpoint import Endpoint, endpoint
from omnitool.models.presets import PRESETS
from omnitool.settings import Settings
from omnitool.settings.model import ModelSettings

_ANTHROPIC_VERSION = "2026-10-21"


@dataclass(frozen=True)
class Provider:
    name: str
    title: str
    needs_key: bool
    needs_url: bool
    has_key: bool
    key_variable: str
    url: str
    default_model: str


@dataclass(frozen=True)
class Listed:
    name: str
    vision: bool | None = None
    """None where the provider does not say."""
    owner: str = ""


def providers(settings: Settings | None = None) -> list[Provider]:
    """`has_key` is about the provider's own address, or about the settings' base URL for the settings' provider."""
    found = []
    for name, preset in PRESETS.items():
        mine = settings if settings and (settings.model or "").lower().startswith(f"{name}:") else None
        url = keys.address(preset, mine.base_url if mine else None)
        has_key = bool(keys.find_key(preset, url) or (mine and mine.api_key))
        needs_url = not preset.url and not preset.in_a_cloud
        facts = (preset.needs_key, needs_url, has_key, preset.key_variable, url, preset.default_model)
        found.append(Provider(name, preset.title, *facts))
    return found


def list_models(provider: str, base_url: str | None = None, key: str | None = None) -> list[Listed]:
    """From the provider itself. A `key` is used for this call alone."""
    secret = SecretStr(keys.checked(key.strip(), "The key")) if key else None
    return models_at(endpoint(provider, ModelSettings(), base_url or None, secret, "OMNITOOL_API_KEY"))


def models_at(server: Endpoint, seconds: float = 15) -> list[Listed]:
    preset = server.preset
    if preset.in_a_cloud:
        raise InputError(f"{preset.title} has no list here. Copy a model's id from the cloud's console.")
    with requests.Session() as session:
        session.trust_env = not server.on_this_machine
        session.auth = lambda request: request  # or requests would add a password from .netrc
        if preset.wire == "anthropic":
            session.headers["anthropic-version"] = _ANTHROPIC_VERSION
        if server.key:
            session.headers["Authorization"] = f"Bearer {server.key}"

        def fetch(url: str, body: Any = None) -> Any:
            answer = session.request("POST" if body else "GET", url, json=body, timeout=seconds, allow_redirects=False)
            if answer.status_code != 200:
                raise refusal(server, answer.status_code, answer.text)
            return answer.json()

        try:
            listing = fetch(server.url + ("/v1/models?limit=1000" if preset.wire == "anthropic" else "/models"))
            sees: dict[str, bool] = {}
            with suppress(ModelError, OSError, LookupError, TypeError, AttributeError):  # older builds do not say
                for name, vision in _who_sees(server, listing, fetch):
                    sees[name] = vision
            return [
                Listed(str(each["id"]).removeprefix("models/"), sees.get(each["id"]), str(each.get("owned_by") or ""))
                for each in listing["data"] or ()
            ]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(f"{server_of(server)} does not answer with a list of models.") from None
        except OSError as error:
            raise ModelError(f"{server_of(server)} cannot be reached ({type(error).__name__}).") from None


def _who_sees(server: Endpoint, listing: Any, fetch: Any) -> Iterator[tuple[str, bool]]:
    root = server.url.removesuffix("/v1")
    match server.preset.name:
        case "anthropic":
            for each in listing["data"]:
                ability = each["capabilities"]["image_input"]
                yield each["id"], bool(ability["supported"] if isinstance(ability, dict) else ability)
        case "openrouter":
            yield from ((each["id"], "image" in each["architecture"]["input_modalities"]) for each in listing["data"])
        case "ollama":
            for each in listing["data"]:
                yield each["id"], "vision" in fetch(f"{root}/api/show", {"model": each["id"]})["capabilities"]
        case "lmstudio":
            try:
                models = fetch(f"{root}/api/v1/models")["models"]
                yield from ((each["key"], bool(each.get("capabilities", {}).get("vision"))) for each in models)
            except (ModelError, KeyError):
                yield from ((each["id"], each["type"] == "vlm") for each in fetch(f"{root}/api/v0/models")["data"])
        case "llamacpp":
            for each in listing.get("models") or listing["data"]:
                yield each.get("model") or each["id"], "multimodal" in each["capabilities"]

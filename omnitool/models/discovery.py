"""Finds a model when none is named: by a key that is there, or else on this machine. Nothing leaves the machine."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from omnitool.errors import InputError, ModelError
from omnitool.models import keys
from omnitool.models.catalog import Listed, models_at
from omnitool.models.endpoint import Endpoint, endpoint
from omnitool.models.presets import PRESETS
from omnitool.settings.model import ModelSettings

_PROBE_S = 2
_SHARED_PORTS = ("llamacpp", "vllm")
"""Anything may listen on theirs: our parser, or a proxy to a paid provider."""


class NoModel(InputError):
    """None is named, and none was found."""


def discover(settings: ModelSettings) -> tuple[str, str | None]:
    """A model, and its base URL if that is not the usual one."""
    for preset in PRESETS.values():
        if preset.default_model and keys.find_key(preset, keys.address(preset)):
            return f"{preset.name}:{preset.default_model}", None
    servers = _local_servers(settings) if settings.discover else []
    with ThreadPoolExecutor() as pool:
        offers = [pair for pairs in pool.map(_offers, servers) for pair in pairs]
    for wanted in (True, None):
        for server, model in offers:
            if model.vision is wanted:
                usual = server.url == keys.address(server.preset)
                return f"{server.preset.name}:{model.name}", None if usual else server.url
    blind = "".join(f" {server.preset.name}:{model.name} is here, but reads text only." for server, model in offers[:1])
    raise NoModel(
        "No model is configured. Set a provider's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY; or run a vision "
        "model in Ollama, LM Studio, llama.cpp or vLLM; or add --model compatible:NAME --base-url URL. "
        f"`omnitool models` lists the providers.{blind}"
    )


def only_model(server: Endpoint) -> str:
    """For a provider or an address that was given without a model's name."""
    listed = models_at(server)
    seeing = [model for model in listed if model.vision and not model.name.endswith("cloud")]
    if len(listed) == 1 or (seeing and server.preset.ports):
        return (seeing or listed)[0].name
    names = ", ".join(model.name for model in listed[:8]) or "none"
    raise InputError(f"Name a model, as --model {server.preset.name}:NAME. Those at {server.url} include: {names}.")


def _local_servers(settings: ModelSettings) -> list[Endpoint]:
    servers = []
    for preset in (preset for preset in PRESETS.values() if preset.ports):
        server = endpoint(preset.name, settings, None, None)
        if os.environ.get(keys.url_variable(preset)):
            servers += [server] * server.on_this_machine
        else:  # whoever listens there has not earned a key
            servers += [replace(server, url=f"http://127.0.0.1:{port}/v1", key=None) for port in preset.ports]
    return servers


def _offers(server: Endpoint) -> list[tuple[Endpoint, Listed]]:
    try:
        listed = models_at(server, _PROBE_S)
    except ModelError:
        return []
    name = server.preset.name
    own = (model for model in listed if name not in _SHARED_PORTS or model.owner in ("", name))
    return [(server, model) for model in own if not model.name.endswith("cloud") and "embed" not in model.name.lower()]

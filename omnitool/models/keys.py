"""Where each provider is, and which key may go there."""

import os
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from omnitool.errors import InputError, explain
from omnitool.models.presets import Preset, preset_named
from omnitool.settings import saved
from omnitool.settings.base import HttpUrl, is_loopback


def url_variable(preset: Preset) -> str:
    return preset.url_variable or f"{preset.name.upper()}_BASE_URL"


def address(preset: Preset, base_url: str | None = None) -> str:
    """The one given, or else the provider's own. Empty if it has none."""
    if not (url := base_url or os.environ.get(url_variable(preset), "").strip() or preset.url):
        return ""
    try:
        url = TypeAdapter(HttpUrl).validate_python(url)
    except ValidationError as error:
        raise InputError(f"{'The base URL' if base_url else url_variable(preset)} {explain(error)}") from None
    if preset.wire == "anthropic":
        return url.removesuffix("/v1")
    return url if urlsplit(url).path else url + preset.path


def is_own(preset: Preset, url: str) -> bool:
    """Whether this is the provider itself: one of its domains, or where its own variable says that it is."""
    parts = urlsplit(url)
    if _origin(url) in (_origin(address(preset)), _origin(preset.url)):
        return True
    return parts.scheme == "https" and any(f".{parts.hostname}".endswith(f".{host}") for host in preset.hosts)


def may_get_variable(preset: Preset, url: str) -> bool:
    """The key in the provider's variable also goes to a tunnel or a proxy on this machine that was named for it."""
    return is_own(preset, url) or is_loopback(urlsplit(url).hostname)


def find_key(preset: Preset, url: str) -> str | None:
    """A saved key goes only where it was saved for."""
    stored = saved.read("keys").get(_slot(preset, url))
    variable = os.environ.get(preset.key_variable, "").strip() if may_get_variable(preset, url) else None
    key = variable or stored if is_own(preset, url) else stored or variable
    return checked(str(key), f"The key for {preset.title}") if key else None


def save_key(provider: str, key: str | None, base_url: str | None = None) -> None:
    """It will go to that provider, or that address, alone. None forgets it."""
    preset = preset_named(provider)
    url = address(preset, base_url)
    if not url and not preset.in_a_cloud:
        raise InputError(f"A key for {preset.name} is saved for one server, so give its base URL.")
    saved.update("keys", {_slot(preset, url): None if key is None else checked(key.strip(), "The key")})


def checked(key: str, what: str) -> str:
    if not key or not key.isascii() or not key.isprintable() or len(key) > 8192:
        raise InputError(f"{what} is empty, or holds a character that no key has; copy it again.")
    return key


def _slot(preset: Preset, url: str) -> str:
    return preset.name if preset.key_variable and is_own(preset, url) else f"{preset.name} {_origin(url)}"


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}"

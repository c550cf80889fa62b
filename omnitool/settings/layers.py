"""Lays settings over each other, so that what was meant for one model, server or desktop follows no other."""

from collections.abc import Callable, Mapping
from typing import Any

from omnitool.settings.model import provider_of

GUARDS = ("confirm", "forbid")


def _address(url: str) -> str:
    return url.removeprefix("http://").rstrip("/").lower()


# When a higher layer changes the first, by the second's measure, the lower layers' values of the rest are dropped.
_TIES: tuple[tuple[str, Callable[[str], str], tuple[str, ...]], ...] = (
    ("model", provider_of, ("base_url", "api_key", "pointing", "image_size", "structured")),
    ("model", str.lower, ("coordinates", "price")),
    ("base_url", _address, ("api_key",)),
    ("ground_model", provider_of, ("ground_url", "ground_api_key")),
    ("ground_model", str.lower, ("ground_coordinates",)),
    ("ground_url", _address, ("ground_api_key",)),
    ("desktop", str.lower, ("guest_url", "keyboard")),
)


def _many(words: Any) -> Any:
    return words if isinstance(words, list | tuple) else [words]


def overlay(lower: Mapping[str, Any], higher: Mapping[str, Any]) -> dict[str, Any]:
    """What is dropped is there as None."""
    merged = dict(lower)
    for name, measure, tied in _TIES:
        if lower.get(name) and higher.get(name) and measure(str(lower[name])) != measure(str(higher[name])):
            if name == "ground_model" and measure is provider_of and ":" not in f"{lower[name]}{higher[name]}":
                continue  # bare names are models on the same server
            merged |= dict.fromkeys(tied)
    return merged | dict(higher)


def stack(saved: Mapping[str, Any], environment: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    merged = overlay(overlay(saved, environment), given)
    for name in GUARDS:  # naming one more word must not lift a guard that is set already
        if words := [word for layer in (saved, environment, given) for word in _many(layer.get(name) or ())]:
            merged[name] = words
    if not merged.get("base_url") and "api_key" not in given:
        merged["api_key"] = None  # OMNITOOL_API_KEY is for the server at --base-url, and for no provider
    return merged

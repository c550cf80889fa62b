"""One model at one address, with all that is needed to call it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import SecretStr

from omnitool.errors import InputError
from omnitool.models import keys
from omnitool.models.pictures import Limits, Size, smart_resize
from omnitool.models.presets import PRESETS, TOOLSET, Family, Preset, family_of, find_preset, preset_named
from omnitool.models.space import Space
from omnitool.settings.base import is_loopback
from omnitool.settings.model import ModelSettings, Pointing, size_of, split_address


@dataclass(frozen=True)
class Endpoint:
    preset: Preset
    name: str
    url: str
    key: str | None = field(repr=False)
    key_place: str
    """Where a user puts the key for this address."""
    options: ModelSettings = field(repr=False)

    def __str__(self) -> str:
        return f"{self.preset.name}:{self.name}"

    @property
    def family(self) -> Family:
        return family_of(self.name)

    @property
    def on_this_machine(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname)

    @property
    def limits(self) -> Limits:
        limits = self.family.limits or self.preset.limits
        return replace(limits, within=size_of(self.options.image_size or ""))

    @property
    def computer_tool(self) -> str:
        """The native tool that it would be offered; empty if its wire format has none."""
        if self.preset.wire in ("anthropic", "bedrock", "vertex"):
            return self.family.computer_tool or TOOLSET
        return "computer" if self.preset.wire == "responses" else ""

    @property
    def pointing(self) -> Pointing:
        options, suited = self.options, self.preset.pointing
        if options.pointing:
            return options.pointing
        unknown_tool = suited == "native" and not self.family.computer_tool
        return "marks" if options.ground_model or not options.screenshots or unknown_tool else suited

    @property
    def space_name(self) -> str:
        return "pixels" if self.pointing == "native" else self.options.coordinates or self.family.space

    def picture_size(self, size: Size) -> Size:
        fitted = self.limits.fit(size)
        return smart_resize(fitted) if self.space_name == "resized" else fitted

    def space(self, screen: Size) -> Space:
        return Space(self.space_name, screen, self.picture_size(screen))


class Cast(NamedTuple):
    """Every model that the settings name."""

    chain: list[Endpoint]
    """The main model, then its fallbacks."""
    voters: list[Endpoint]
    ground: Endpoint | None

    @property
    def everyone(self) -> list[Endpoint]:
        return [*self.chain, *self.voters, *filter(None, [self.ground])]


def endpoint(
    spec: str, options: ModelSettings, base_url: str | None, given_key: SecretStr | None, variable: str = ""
) -> Endpoint:
    """`variable` is where the given key comes from."""
    provider, _, name = spec.partition(":")
    preset = preset_named(provider)
    url = keys.address(preset, base_url)
    if not url and not preset.in_a_cloud:
        example = "https://NAME.openai.azure.com" if preset.name == "azure" else "http://127.0.0.1:11434/v1"
        flag = {"OMNITOOL_API_KEY": "--base-url", "": "its address after an @"}.get(variable, "--ground-url")
        raise InputError(f"{spec} needs {flag}, such as {example}")
    found, given = keys.find_key(preset, url), given_key.get_secret_value() if given_key else None
    key = found or given if base_url and keys.is_own(preset, url) else given or found
    own = preset.key_variable and keys.may_get_variable(preset, url)
    saving = f"`omnitool key {preset.name}{f' --base-url {url}' * bool(base_url)}`"
    place = (variable if key and key == given else preset.key_variable if own else variable) or saving
    if not key and ((preset.needs_key and keys.is_own(preset, url)) or (preset.in_a_cloud and not own)):
        raise InputError(f"{spec} needs a key: put it in {place}, or save it with {saving}.")
    return Endpoint(preset, name.strip() or preset.default_model, url, key, place, options)


def main_endpoint(settings: ModelSettings) -> Endpoint:
    assert settings.model
    return endpoint(settings.model, settings, settings.base_url, settings.api_key, "OMNITOOL_API_KEY")


def cast_of(settings: ModelSettings) -> Cast:
    # These describe the main model, and would be wrong for another.
    shared = settings.model_copy(update=dict.fromkeys(("pointing", "coordinates", "price", "structured")))
    seeing = shared.model_copy(update={"pointing": "coordinates", "screenshots": 1})
    main = main_endpoint(settings)

    def other(spec: str, options: ModelSettings) -> Endpoint:
        model, url = split_address(spec)
        if find_preset(model.partition(":")[0]) is main.preset and url in (None, settings.base_url):
            return replace(main, name=model.partition(":")[2].strip() or main.preset.default_model, options=options)
        return endpoint(model, options, url, None)

    chain = [main, *(other(spec, shared) for spec in settings.fallback)]
    return Cast(chain, [other(spec, seeing) for spec in settings.ensemble], _ground(settings, seeing))


def _ground(settings: ModelSettings, seeing: ModelSettings) -> Endpoint | None:
    if not (spec := settings.ground_model):
        if settings.ground_url or settings.ground_coordinates:
            raise InputError("--ground-url and --ground-coordinates need --ground-model.")
        return None
    if not find_preset(spec.partition(":")[0]):
        spec = f"{PRESETS['compatible'].name}:{spec}"
    own = {"coordinates": settings.ground_coordinates, "temperature": 0, "effort": None, "image_size": None}
    options = seeing.model_copy(update=own)
    return endpoint(spec, options, settings.ground_url, settings.ground_api_key, "OMNITOOL_GROUND_API_KEY")

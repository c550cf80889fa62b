"""All settings. An argument wins over its OMNITOOL_* environment variable, which wins over the default."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from omnitool.errors import InputError, explain
from omnitool.settings.desktop import DesktopSettings
from omnitool.settings.model import ModelSettings
from omnitool.settings.run import RunSettings


class Settings(RunSettings, ModelSettings, DesktopSettings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OMNITOOL_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True, extra="forbid"
    )

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Settings from options, of which None means "not given"."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            raise InputError(f"Bad setting {explain(error)}") from None

    @classmethod
    def resumed(cls, recorded: Mapping[str, Any], changes: Mapping[str, Any]) -> Self:
        """A run's own settings, with changes. Repeatable ones add up, so that no guard or criterion is lost."""
        if changes.get("desktop", recorded.get("desktop")) != recorded.get("desktop"):
            raise InputError(f"A run is resumed on its own desktop, {recorded.get('desktop')}.")
        dropped = {"dry_run", *(ModelSettings.model_fields.keys() - {"max_cost"} if changes.get("model") else ())}
        merged = {name: value for name, value in recorded.items() if name in cls.model_fields.keys() - dropped}
        for name, value in changes.items():
            adds_up = name in RunSettings.model_fields and isinstance(merged.get(name), list)
            merged[name] = [*merged[name], *([value] if isinstance(value, str) else value)] if adds_up else value
        return cls.load(**merged)

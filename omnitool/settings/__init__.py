"""All settings. An argument wins over its OMNITOOL_* variable, that over a saved value, and that over the default."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from omnitool.errors import InputError, explain
from omnitool.settings import layers, saved
from omnitool.settings.desktop import DesktopSettings
from omnitool.settings.model import ModelSettings
from omnitool.settings.run import RunSettings

_OF_THE_RUN = {"max_cost", "mode", "discover"}
"""The models' settings that outlast a change of model."""


class Settings(RunSettings, ModelSettings, DesktopSettings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OMNITOOL_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True, extra="forbid"
    )

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Settings from options, of which None means "not given"."""
        return cls._over(saved_settings(), options)

    @classmethod
    def _over(cls, stored: Mapping[str, Any], options: Mapping[str, Any], unheeded: Sequence[str] = ()) -> Self:
        given = {name: value for name, value in options.items() if value is not None}
        environment = {name: value for name, value in EnvSettingsSource(cls)().items() if name not in unheeded}
        try:
            return cls(**layers.stack(stored, environment, given))
        except ValidationError as error:
            from_file = stored.keys() - given.keys() - environment.keys()
            where = f" (saved in {saved.path_of('settings')})" * bool(from_file & {*error.errors()[0]["loc"][:1]})
            raise InputError(f"Bad setting {explain(error)}{where}") from None

    @classmethod
    def resumed(cls, recorded: Mapping[str, Any], changes: Mapping[str, Any]) -> Self:
        """A run's own settings, with changes. Repeatable ones add up, so that no guard or criterion is lost."""
        if changes.get("desktop", recorded.get("desktop")) != recorded.get("desktop"):
            raise InputError(f"A run is resumed on its own desktop, {recorded.get('desktop')}.")
        dropped = {"dry_run", *(ModelSettings.model_fields.keys() - _OF_THE_RUN if changes.get("model") else ())}
        merged = {name: value for name, value in recorded.items() if name in cls.model_fields.keys() - dropped}
        for name, value in changes.items():
            adds_up = name in RunSettings.model_fields and isinstance(merged.get(name), list)
            merged[name] = [*merged[name], *([value] if isinstance(value, str) else value)] if adds_up else value
        # What has been saved since is no part of the run, unless it describes the run's new model.
        return cls._over(
            {name: value for name, value in saved_settings().items() if name in dropped - {"dry_run"}}, merged
        )


def saved_settings() -> dict[str, Any]:
    return saved.read("settings")


def save_settings(**changes: Any) -> dict[str, Any]:
    """Make these the defaults, and return all that is saved. None removes one."""
    for name, value in changes.items():
        if name not in Settings.model_fields and name not in saved_settings():
            raise InputError(f"There is no setting called {name}.")
        if value is not None and name in Settings.model_fields and Settings.model_fields[name].exclude:
            raise InputError(f"{name} is a secret, and is not saved with the settings.")
    merged = layers.overlay(saved_settings(), {name: None if value == "" else value for name, value in changes.items()})
    checked = Settings._over({}, merged, layers.GUARDS).model_dump(mode="json")  # or a variable's would be saved
    saved.update("settings", {name: None if value is None else checked.get(name) for name, value in merged.items()})
    return saved_settings()

"""All settings. An argument wins over its OMNITOOL_* environment variable, which wins over the default."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from omnitool.errors import InputError, explain

NO_MODEL = (
    "No model is configured. Add --model compatible:NAME --base-url URL for any Chat Completions server "
    "with a vision model, and put its key, if it needs one, in OMNITOOL_API_KEY."
)
DEFAULT_VM = "default"
VM_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")  # fits a folder, a Compose project and a container on every host

Keyboard = Literal["us", "uk", "de", "fr"]


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _http_url(text: str) -> str:
    # OmniTool's flags take a bare HOST:PORT.
    url = urlsplit(text if "://" in text else f"http://{text}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("must be an address such as http://127.0.0.1:8000")
    if url.password or url.query:
        raise ValueError("must not hold a password or a query; a model's key goes in OMNITOOL_API_KEY")
    return url.geturl().rstrip("/")


HttpUrl = Annotated[str, AfterValidator(_http_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OMNITOOL_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    desktop: str = "auto"  # a running omnibox, else the sandbox: wiring.choose_desktop says which
    vnc_password: SecretStr | None = Field(default=None, exclude=True)
    keyboard: Keyboard | None = None
    guest_url: HttpUrl | None = None
    guest_token: SecretStr | None = Field(default=None, exclude=True)
    allow_code: bool = False
    sandbox_internet: bool = False
    windows_host_url: HttpUrl | None = None
    parser_url: HttpUrl | None = None
    parser_token: SecretStr | None = Field(default=None, exclude=True)
    icon_folder: Path | None = None
    model: str | None = None
    base_url: HttpUrl | None = None
    api_key: SecretStr | None = Field(default=None, exclude=True)
    run_folder: Path = Path("tmp/outputs")
    max_steps: int = Field(default=50, ge=1)
    max_seconds: float = Field(default=1800, gt=0, allow_inf_nan=False)

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Settings from options, of which None means "not given"."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            raise InputError(f"Bad setting {explain(error)}") from None

    @field_validator("desktop")
    @classmethod
    def _known_desktop(cls, text: str) -> str:
        if text.lower() in ("auto", "sandbox", "omnibox", "local"):
            return text.lower()
        if "@" in text:
            raise ValueError("must not hold a password; put it in OMNITOOL_VNC_PASSWORD")
        kind, _, which = text.partition(":")
        if kind.lower() == "omnibox":
            if not VM_NAME.fullmatch(which):
                raise ValueError(f"{which!r} is not a VM's name; `omnitool vm status` lists them")
            return "omnibox" if which == DEFAULT_VM else f"omnibox:{which}"
        if kind.lower() == "local" and which:
            return f"local:{which}"
        url = urlsplit(text)
        if url.scheme != "vnc" or not url.hostname or url.port == 0:
            raise ValueError(f"{text!r} is not sandbox, omnibox[:NAME], local[:DISPLAY] or vnc://HOST:PORT")
        return text

    @field_validator("api_key", "parser_token", "guest_token")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not (key.get_secret_value().isascii() and key.get_secret_value().isprintable()):
            raise ValueError("holds a character that no key has; copy it again")
        return key

    @field_validator("run_folder", "icon_folder")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and path.expanduser()

    @model_validator(mode="after")
    def _icons_reach_the_parser(self) -> Self:
        if self.icon_folder and self.parser_url:
            raise ValueError("--icon-folder has no effect on a parser server; give it to the server instead")
        if self.icon_folder and not self.icon_folder.is_dir():
            raise ValueError(f"--icon-folder: {self.icon_folder} is not a folder")
        return self

    @model_validator(mode="after")
    def _helper_is_complete(self) -> Self:
        if self.guest_url and not self.desktop.lower().startswith("vnc:"):
            raise ValueError("--guest-url goes with --desktop vnc://HOST:PORT; the other desktops know their helper")
        if self.guest_url and not self.guest_token:
            raise ValueError("--guest-url needs the helper's token in OMNITOOL_GUEST_TOKEN")
        return self

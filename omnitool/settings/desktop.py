"""The desktop's and the parser's settings."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from omnitool.settings.base import Folder, HttpUrl, Token, is_host

DEFAULT_VM = "default"
VM_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")  # fits a folder, a Compose project and a container on every host

Keyboard = Literal["us", "uk", "de", "fr"]


class DesktopSettings(BaseModel, frozen=True):
    desktop: str = "auto"  # a running omnibox, else the sandbox: wiring.choose_desktop says which
    vnc_password: SecretStr | None = Field(default=None, exclude=True)
    keyboard: Keyboard | None = None
    guest_url: HttpUrl | None = None
    guest_token: Token = None
    allow_code: bool = False
    sandbox_internet: bool = False
    windows_host_url: HttpUrl | None = None
    parser_url: HttpUrl | None = None
    parser_token: Token = None
    icon_folder: Folder | None = None

    @field_validator("desktop")
    @classmethod
    def _known_desktop(cls, text: str) -> str:
        if text.lower() in ("auto", "sandbox", "omnibox", "local"):
            return text.lower()
        if "@" in text:
            raise ValueError("must not hold a password; put it in OMNITOOL_VNC_PASSWORD")
        kind, _, which = text.partition(":")
        if kind.lower() == "sandbox":
            if not VM_NAME.fullmatch(which := which.lower()):
                raise ValueError(f"{which!r} cannot name a sandbox: use up to 32 letters, digits, - and _")
            return "sandbox" if which == DEFAULT_VM else f"sandbox:{which}"
        if kind.lower() == "omnibox":
            if not VM_NAME.fullmatch(which):
                raise ValueError(f"{which!r} is not a VM's name; `omnitool vm status` lists them")
            return "omnibox" if which == DEFAULT_VM else f"omnibox:{which}"
        if kind.lower() == "local" and which:
            return f"local:{which}"
        url = urlsplit(text)
        if url.scheme != "vnc" or not is_host(url.hostname) or url.port == 0:
            raise ValueError(f"{text!r} is not sandbox[:NAME], omnibox[:NAME], local[:DISPLAY] or vnc://HOST:PORT")
        return text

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

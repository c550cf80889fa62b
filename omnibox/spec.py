"""What a VM is made of: the user's choices, and its generated passwords."""

import re
import secrets
import string
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from omnitool.errors import InputError, explain
from omnitool.settings.desktop import Keyboard

GB = 2**30
WINDOWS_USER = "omni"
FIRST_PORT = 8006
_SET_BY_THE_INSTALLER = ("version", "iso", "resolution", "keyboard", "allow_code")


def _gigabytes(size: object) -> object:
    if not isinstance(size, str):
        return size
    if not (match := re.fullmatch(r"(\d+) ?(?:Gi?B?)?", size, re.IGNORECASE)):
        raise ValueError("must be whole gigabytes, such as 8G")
    return match[1]


Gigabytes = Annotated[int, BeforeValidator(_gigabytes)]


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True)

    memory: Gigabytes = Field(default=4, ge=4, le=1024)  # the lower limits are Windows 11's own
    cores: int = Field(default=2, ge=2, le=256)
    disk: Gigabytes = Field(default=64, ge=64, le=16384)
    port: int = Field(default=FIRST_PORT, ge=1024, le=65533)
    version: Literal["11", "11e", "11l"] = "11"
    iso: Path | None = None
    resolution: tuple[Annotated[int, Field(ge=800, le=7680)], Annotated[int, Field(ge=600, le=4320)]] = (1280, 720)
    keyboard: Keyboard = "us"
    allow_code: bool = False

    @field_validator("resolution", mode="before")
    @classmethod
    def _split(cls, size: object) -> object:
        if isinstance(size, str) and not re.fullmatch(r"\d+x\d+", size):
            raise ValueError("must be WIDTHxHEIGHT, such as 1920x1080")
        return size.split("x") if isinstance(size, str) else size

    @field_validator("iso")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @property
    def viewer_port(self) -> int:
        return self.port

    @property
    def vnc_port(self) -> int:
        return self.port + 1

    @property
    def helper_port(self) -> int:
        return self.port + 2

    @property
    def ports(self) -> set[int]:
        return {self.viewer_port, self.vnc_port, self.helper_port}

    def changed(self, options: dict[str, Any], installed: bool = False) -> Self:
        """This spec with the options applied. Once Windows is `installed`, not all of them can be."""
        try:
            new = self.model_validate(self.model_dump() | options)
        except ValidationError as error:
            raise InputError(f"Bad setting {explain(error)}") from None
        if installed:
            for name in _SET_BY_THE_INSTALLER:
                if getattr(new, name) != getattr(self, name):
                    raise InputError(
                        f"--{name.replace('_', '-')} is fixed when Windows is installed. "
                        "Create another VM with --name, or erase this one with `omnitool vm delete --purge`."
                    )
            if new.disk < self.disk:
                raise InputError(f"A disk can only grow, and this one has {self.disk} GB.")
        return new


def new_vnc_password() -> str:
    # VNC reads eight characters and no more, so each has to count.
    return "".join(secrets.choice(string.ascii_letters + string.digits + "!#%+-./:=?@_~") for _ in range(8))


class Credentials(BaseModel):
    model_config = ConfigDict(frozen=True)

    # The prefix meets Windows' complexity rule; the rest needs no escaping in the installer's answer file.
    windows: str = Field(default_factory=lambda: f"Om1-{secrets.token_hex(12)}", repr=False)
    vnc: str = Field(default_factory=new_vnc_password, repr=False)
    helper: str = Field(default_factory=lambda: secrets.token_hex(32), repr=False)

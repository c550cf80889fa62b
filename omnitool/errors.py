"""The one exception tree. Every message is a single line that names the cause."""

import asyncio
import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class OmnitoolError(Exception):
    exit_code = 4

    def __str__(self) -> str:
        return one_line(super().__str__())


class InputError(OmnitoolError):
    """The user's options, files or actions cannot be used."""

    exit_code = 2


class ImageTooLarge(InputError):
    """An image is past the size limit."""


class Surprise(OmnitoolError):
    """An action does not fit the screen as it is now. It ends a batch, not a run."""

    exit_code = 1


class Unsure(Surprise):
    """An action may or may not have arrived."""


class NeedsPerson(Surprise):
    """Only a person can let the work go on, and there is nobody to ask."""

    exit_code = 3


class DesktopError(OmnitoolError):
    """The desktop cannot be started or reached."""


class ParserError(OmnitoolError):
    """The screen parser cannot be reached, or its answer cannot be used."""


class ModelError(OmnitoolError):
    """The model's server failed, or the model keeps giving unusable replies."""


class StorageError(OmnitoolError):
    """The run folder cannot be written."""


class Stopped(asyncio.CancelledError):
    """A cancellation that says why. No handler of errors can carry on after it, and a run ends as `stopped`."""


def one_line(text: str) -> str:
    """Flatten text from elsewhere, so that it can neither add lines nor steer a terminal."""
    return "".join(char if char.isprintable() else " " for char in text).strip()


def quoted(value: object) -> str:
    """Text from elsewhere as one quotation, which it cannot end early."""
    return json.dumps(value, ensure_ascii=False)


def how_to_add(extra: str) -> str:
    """By the project's path and never by its name, under which a package index may hold something else."""
    return f"In omnitool's folder, run `scripts/install {extra}` (your own environment: `pip install -e '.[{extra}]'`)."


def explain(error: "ValidationError") -> str:
    """The first few problems that pydantic found, each with its place."""
    problems = []
    for problem in error.errors()[:3]:
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)

"""Secrets: typed for a placeholder, and kept out of every text."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Self

from omnitool.errors import InputError, Surprise
from omnitool.executor.labels import caption_of, plain
from omnitool.screen import Element, Screen

PLACEHOLDER = re.compile(r"\{secret:(\w+)\}")
PASSWORD_CAPTION = re.compile(
    r"pass(word|wort|code|phrase)|kennwort|\bpin\b|密码|密碼|口令|パスワード|mot de passe|contraseña"
)
_ABOUT_A_PASSWORD = re.compile(r"hint|search|forgot|question|hinweis|such|vergessen|frage|提示|搜索|忘记|検索")


@dataclass(frozen=True)
class Secret:
    name: str
    value: str = field(repr=False)
    label: str = ""
    """The caption of the one field that takes it without asking. Default: any password field."""

    @property
    def placeholder(self) -> str:
        return f"{{secret:{self.name}}}"

    def belongs_in(self, element: Element | None, screen: Screen, hint_is_typed: bool = False) -> bool:
        """A field with no caption is known by the hint that it shows, unless the agent typed that itself."""
        if not element or element.role not in ("field", "dropdown"):
            return False
        caption = caption_of(element, screen)
        if hint_is_typed and caption == element.text:
            return False
        if self.label:
            return _bare(caption) == _bare(self.label)
        return names_a_password(caption)


def names_a_password(caption: str) -> bool:
    return bool(PASSWORD_CAPTION.search(_bare(caption))) and not _ABOUT_A_PASSWORD.search(_bare(caption))


def _bare(caption: str) -> str:
    return plain(caption).casefold().strip("*: ")


class Secrets:
    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        self.by_name = {secret.name: secret for secret in secrets}

    @classmethod
    def from_environment(cls, options: Iterable[str]) -> Self:
        return cls(map(_from_environment, options))

    def add(self, value: str) -> Secret:
        """Keep a person's answer as a secret."""
        names = (f"ANSWER_{number}" for number in count(1))
        secret = Secret(next(name for name in names if name not in self.by_name), value)
        self.by_name[secret.name] = secret
        return secret

    def refuse_in(self, texts: Iterable[str]) -> None:
        if any(self.scrub(text) != text for text in texts):
            raise InputError("A secret's value stands in another option, and options are recorded. Take it out.")

    def named_in(self, text: str) -> list[Secret]:
        names = PLACEHOLDER.findall(text)
        if unknown := [name for name in names if name not in self.by_name]:
            raise Surprise(f"there is no secret named {unknown[0]}; there are: {', '.join(self.by_name) or 'none'}")
        return [self.by_name[name] for name in names]

    def expand(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda match: self.by_name[match[1]].value, text)

    def scrub(self, text: str) -> str:
        """The text with a placeholder for each secret, also where it stands quoted."""
        if not self.by_name:
            return text
        placeholders = {
            spelling: secret.placeholder
            for secret in self.by_name.values()
            for spelling in (secret.placeholder, secret.value, json.dumps(secret.value)[1:-1], repr(secret.value)[1:-1])
        }
        longest_first = sorted(placeholders, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), lambda match: placeholders[match[0]], text)


def _from_environment(option: str) -> Secret:
    name, _, label = (part.strip() for part in option.partition("="))
    # Neither part is repeated: someone who mistakes the option has put the secret itself there.
    if not re.fullmatch(r"\w+", name) or not (value := os.environ.get(name)):
        shown = name if re.fullmatch(r"[A-Z][A-Z_]*\d?", name) else "that name"
        raise InputError(f"--secret takes the name of an environment variable, and {shown} is not set or is empty.")
    if not value.isprintable():
        raise InputError(f"The secret {name} holds a line break or another character that cannot be typed.")
    if value in label:
        raise InputError(f"In --secret {name}=LABEL, the label is a field's caption. The value stays in ${name}.")
    return Secret(name, value, label)

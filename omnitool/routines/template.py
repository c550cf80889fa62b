"""`{name}` in a routine's texts. Substitution is one pass, so a value is never expanded."""

import re
from collections.abc import Mapping
from itertools import pairwise

from omnitool.executor.secrets import PLACEHOLDER

_PART = re.compile(r"\{\{|\}\}|\{secret:\w+\}|\{([^{}]*)\}|\{")


def names_in(template: str) -> list[str]:
    """Raises ValueError for a brace that opens nothing."""
    parts = list(_PART.finditer(template))
    if any(part[0] == "{" for part in parts):
        raise ValueError(f"{template!r} has a {{ that is not closed; write {{{{ for a brace")
    return [part[1] for part in parts if part[1] is not None]


def secrets_in(template: str) -> list[str]:
    return [secret[1] for part in _PART.finditer(template) if (secret := PLACEHOLDER.fullmatch(part[0]))]


def escaped(text: str) -> str:
    """A template that stands for this very text, in which secrets stay secrets."""
    return re.sub(rf"{PLACEHOLDER.pattern}|[{{}}]", lambda part: part[0] if part[1] else part[0] * 2, text)


def fill(template: str, values: Mapping[str, str]) -> str:
    return "".join(pieces(template, values))


def pieces(template: str, values: Mapping[str, str]) -> list[str]:
    """The filled text, cut inside whatever only looks like a secret's placeholder, so that it is typed as it stands."""
    text, end, secrets = "", 0, set()
    for part in _PART.finditer(template):
        text, end = text + template[end : part.start()], part.end()
        if PLACEHOLDER.fullmatch(part[0]):
            secrets.add(len(text))
            text += part[0]
        else:
            text += part[0][0] if part[1] is None else values[part[1]]
    text += template[end:]
    cuts = [found.start() + 1 for found in PLACEHOLDER.finditer(text) if found.start() not in secrets]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


def generalised(text: str, values: Mapping[str, str]) -> str:
    """A template for the text, with a parameter wherever its value stands as whole words."""
    names = {value: name for name, value in reversed(list(values.items())) if value.strip()}
    if not names:
        return escaped(text)
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    parts = re.split(rf"(?<!\w)(?<!\d[.,])({either})(?!\w)(?![.,]\d)", text)
    return "".join(f"{{{names[part]}}}" if index % 2 else escaped(part) for index, part in enumerate(parts))


def name_key(name: str) -> str:
    """The same for "Invoice No." and `invoice_no`."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name

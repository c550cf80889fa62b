"""The kinds of value that several settings share."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def is_host(name: str | None) -> bool:
    """Whether it could be looked up. For one such as 10.0..1, the socket library raises no OSError."""
    try:
        return bool((name or "").encode("idna"))
    except UnicodeError:
        return False


def _folder(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("is not a path")
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} is not a user's home") from None


def _http_url(text: str) -> str:
    # OmniTool's flags take a bare HOST:PORT.
    url = urlsplit(text if "://" in text else f"http://{text}")
    if url.scheme not in ("http", "https") or not is_host(url.hostname) or url.port == 0:
        raise ValueError("must be an address such as http://127.0.0.1:8000")
    if url.password or url.query:
        raise ValueError("must not hold a password or a query; a model's key goes in OMNITOOL_API_KEY")
    return url.geturl().rstrip("/")


def _fits_a_header(key: SecretStr | None) -> SecretStr | None:
    if key and not (key.get_secret_value().isascii() and key.get_secret_value().isprintable()):
        raise ValueError("holds a character that no key has; copy it again")
    return key


def _one_or_many(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


def _split_lists(items: tuple[str, ...]) -> tuple[str, ...]:
    parts = (part.strip() for item in items for part in re.split(r"[,;，、\n]", item))
    return tuple(dict.fromkeys(filter(None, parts)))


HttpUrl = Annotated[str, AfterValidator(_http_url)]
Folder = Annotated[Path, AfterValidator(_folder)]
Token = Annotated[SecretStr | None, AfterValidator(_fits_a_header), Field(exclude=True)]
Texts = Annotated[tuple[Annotated[str, Field(pattern=r"\S")], ...], NoDecode, BeforeValidator(_one_or_many)]
"""A repeatable option. Its environment variable holds one text."""
Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_one_or_many), AfterValidator(_split_lists)]
"""A repeatable option, each of whose values may also be a list with commas."""

"""The client for a parser server: ours or OmniParser's own."""

import asyncio
import base64
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from omnitool.errors import InputError, ParserError
from omnitool.images import decode_image, encode_png
from omnitool.screen import Pixels, Screen
from omnitool.settings.base import is_loopback

CONNECT_TIMEOUT_S = 5
PARSE_TIMEOUT_S = 300  # OmniParser takes minutes on a CPU
_WHILE_BUSY = Retry(30, connect=0, read=0, other=0, status_forcelist=[503], allowed_methods=None, raise_on_status=False)


class HttpParser:
    def __init__(self, url: str, token: str | None = None) -> None:
        self._url, self._token = url, token

    async def parse(self, pixels: Pixels) -> Screen:
        return await asyncio.to_thread(self._parse, pixels)

    def _parse(self, pixels: Pixels) -> Screen:
        body = {"base64_image": base64.b64encode(encode_png(pixels)).decode()}
        try:
            with requests.Session() as session:
                session.trust_env = not is_loopback(urlsplit(self._url).hostname)  # no proxy for this machine
                session.mount(self._url, HTTPAdapter(max_retries=_WHILE_BUSY))
                session.headers.update({"Authorization": f"Bearer {self._token}"} if self._token else {})
                response = session.post(f"{self._url}/parse/", json=body, timeout=(CONNECT_TIMEOUT_S, PARSE_TIMEOUT_S))
        except requests.RequestException as error:
            raise ParserError(
                f"The parser at {self._url} does not answer ({type(error).__name__}). "
                "Start it with `python -m omniparserserver`, or leave its address out to parse in-process."
            ) from None
        if response.status_code == 401:
            raise ParserError(f"The parser at {self._url} needs its token in OMNITOOL_PARSER_TOKEN.")
        if not response.ok:
            raise ParserError(f"The parser at {self._url} answered {response.status_code}: {response.text[:200]}")
        try:
            reply = response.json()
            marked = decode_image(base64.b64decode(reply["som_image_base64"]))
            return Screen.from_wire(pixels, reply["parsed_content_list"], marked)
        except (ValueError, LookupError, TypeError, AttributeError, InputError) as error:
            raise ParserError(f"The server at {self._url} does not answer as a screen parser does: {error!r}") from None

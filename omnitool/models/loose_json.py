"""JSON as models write it. Wrapping and trailing commas are forgiven; what was cut off is never completed."""

import json
import re
from typing import Any

from omnitool.models.base import UnusableReply

_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[}\]])', re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')


def without_thinking(text: str) -> str:
    text = text.strip()
    if text.startswith("<think>") or (not text.startswith(("{", "`")) and "</think>" in text):
        return text.partition("</think>")[2].strip()
    return text


def json_objects(text: str) -> list[dict[str, Any]]:
    objects, text = [], without_thinking(text)
    while start := _OBJECT_START.search(text):
        text = _STRING_OR_TRAILING_COMMA.sub(lambda match: match[1] or "", text[start.start() :])
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text)
            json.dumps(value, ensure_ascii=False).encode()  # half of a surrogate pair could not be saved
        except (ValueError, RecursionError) as error:
            raise UnusableReply(f"its JSON is broken or cut off ({error})") from None
        objects.append(value)
        text = text[end:]
    return objects

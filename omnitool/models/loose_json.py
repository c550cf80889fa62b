"""JSON as models write it. Wrapping and trailing commas are forgiven; what was cut off is never completed."""

import re
from typing import Any

from omnitool.actions import read_json
from omnitool.models.base import UnusableReply

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_STRING_OR_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])", re.DOTALL)
_STRING_OR_BRACE = re.compile(rf"{_STRING}|[{{}}]", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')


def without_thinking(text: str) -> str:
    text = text.strip()
    if text.startswith("<think>") or (not text.startswith(("{", "`")) and "</think>" in text):
        return text.partition("</think>")[2].strip()
    return text


def json_objects(text: str) -> list[dict[str, Any]]:
    objects, text, end = [], without_thinking(text), 0
    while start := _OBJECT_START.search(text, end):
        end = _end_of_object(text, start.start())
        source = _STRING_OR_TRAILING_COMMA.sub(lambda match: match[1] or "", text[start.start() : end])
        try:
            objects.append(read_json(source, strict=False))
        except ValueError as error:
            raise UnusableReply(f"its JSON is broken or cut off ({error})") from None
    return objects


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return token.end()
    return len(text)

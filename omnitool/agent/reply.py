"""Reads a model's reply. It forgives wrapping and trailing commas, and never completes what was cut off."""

import json
import re
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from omnitool.actions import MAX_BATCH, Action, Done, Wait
from omnitool.errors import explain
from omnitool.runs.step import Ledger

_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[}\]])', re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')


class UnusableReply(Exception):
    """Its message is written for the model."""


class Reply(BaseModel):
    reasoning: str = ""
    plan: list[str] | None = None
    ledger: Ledger | None = None
    actions: list[Action] = Field(max_length=MAX_BATCH)

    @field_validator("reasoning", mode="before")
    @classmethod
    def _any_reasoning(cls, value: Any) -> str:
        return "" if value is None else str(value)

    @field_validator("plan", mode="before")
    @classmethod
    def _any_plan(cls, value: Any) -> list[str] | None:
        if isinstance(value, dict):
            value = list(value.values())
        steps = value if isinstance(value, list) else str(value or "").splitlines()
        return [str(step) for step in steps] or None

    @field_validator("ledger", mode="before")
    @classmethod
    def _any_ledger(cls, value: Any) -> Ledger | None:
        """Only the actions are needed, so an entry that cannot be read is left out."""
        entries: dict[str, Any] = {}
        for name, entry in value.items() if isinstance(value, dict) else ():
            try:
                read = Ledger.model_validate({name: entry if isinstance(entry, dict) else {"answer": entry}})
            except ValidationError:
                continue
            entries |= read.model_dump(exclude_unset=True)
        return Ledger.model_validate(entries) if entries else None

    @model_validator(mode="after")
    def _has_something_to_do(self) -> Self:
        satisfied = self.ledger.is_request_satisfied if self.ledger else None
        if satisfied and satisfied.answer and all(isinstance(action, Wait) for action in self.actions):
            self.actions = [Done(answer=satisfied.reason)]
        if not self.actions:
            raise ValueError('"actions" is empty: give at least one, or done or fail')
        return self


def read_reply(text: str) -> Reply:
    text = text.strip()
    if text.startswith("<think>") or (not text.startswith(("{", "`")) and "</think>" in text):
        text = text.partition("</think>")[2]
    found = [value for value in _json_objects(text) if "actions" in value]
    if not found:
        raise UnusableReply('it holds no JSON object with "actions"')
    if any(value != found[0] for value in found):
        raise UnusableReply('it holds more than one JSON object with "actions"')
    try:
        return Reply.model_validate(found[0])
    except ValidationError as error:
        raise UnusableReply(explain(error)) from None


def _json_objects(text: str) -> list[dict[str, Any]]:
    objects = []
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

"""A model's reply: its shape, and how it is read."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from omnitool.actions import MAX_BATCH, Action, Done, Wait
from omnitool.errors import explain
from omnitool.models.base import UnusableReply as UnusableReply
from omnitool.models.loose_json import json_objects
from omnitool.models.schemas import Schema, strict
from omnitool.models.space import Space
from omnitool.runs.step import Ledger, Step, omnitool_response

_ORCHESTRATION = ("ledger", "plan", "plan_step")
_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
_NUMBERS = {"type": "array", "items": _NUMBER}


class Reply(BaseModel):
    ledger: Ledger | None = None
    reasoning: str = ""
    plan: list[str] | None = None
    plan_step: int = 0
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

    @field_validator("plan_step", mode="before")
    @classmethod
    def _any_plan_step(cls, value: Any) -> int:
        return int(value) if str(value).isdecimal() and len(str(value)) < 4 else 0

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

    def as_step(self, earlier: Sequence[Step]) -> Step:
        progress = {"Plan Step": self.plan_step} if self.plan_step else {}
        return Step(
            number=len(earlier) + 1,
            vlm_response_json=omnitool_response(self.reasoning, self.actions) | progress,
            ledger=self.ledger if earlier else None,
            plan=self.plan,
            actions=self.actions,
        )


def read_reply(text: str, space: Space | None = None, orchestrated: bool = True) -> Reply:
    """With a `space`, its points come back in the desktop's own pixels."""
    found = [value for value in json_objects(text) if "actions" in value]
    if not found:
        raise UnusableReply('it holds no JSON object with "actions"')
    if any(value != found[0] for value in found):
        raise UnusableReply('it holds more than one JSON object with "actions"')
    fields = {name: value for name, value in found[0].items() if orchestrated or name not in _ORCHESTRATION}
    return make_reply(fields, space)


def make_reply(fields: dict[str, Any], space: Space | None) -> Reply:
    if isinstance(actions := fields["actions"], list):
        fields = fields | {"actions": [_as_ours(each, space) if isinstance(each, dict) else each for each in actions]}
    try:
        return Reply.model_validate(fields)
    except ValidationError as error:
        raise UnusableReply(explain(error)) from None


def _as_ours(action: dict[str, Any], space: Space | None) -> dict[str, Any]:
    action = {name: value for name, value in action.items() if value is not None}
    for name, value in action.items():
        if space and name in ("target", "to", "region") and isinstance(value, list):
            action[name] = list(space.box(value) if name == "region" else space.point(value))
        elif name in ("cells", "formulas") and isinstance(value, list):
            if not all(isinstance(pair, dict) and pair.keys() == {"cell", "value"} for pair in value):
                raise UnusableReply(f'"{name}" is an object such as {{"A1": "text"}}')
            action[name] = {str(pair["cell"]): pair["value"] for pair in value}
    return action


@cache
def action_schemas(marks: bool) -> dict[str, Schema]:
    """By verb. Cells come as a list of pairs, since a strict schema has no free keys."""
    schemas = {}
    for schema in Reply.model_json_schema()["$defs"].values():
        fields = schema.get("properties", {})
        if "action" not in fields:
            continue
        verb = fields["action"]["const"]
        for name in fields.keys() & {"target", "to"} if verb != "select_text" else ():
            optional = [] if name in schema.get("required", ()) else [{"type": "null"}]
            fields[name] = {"anyOf": [*[{"type": "integer"}] * marks, _TEXT, _NUMBERS, *optional]}
        for name in fields.keys() & {"cells", "formulas"}:
            pair = {"cell": _TEXT, "value": {"anyOf": [_TEXT, _NUMBER]} if name == "cells" else _TEXT}
            fields[name] = {"type": "array", "items": {"type": "object", "properties": pair}}
        if "region" in fields:
            fields["region"] = _NUMBERS
        if verb == "code":  # pieces of code are the code agent's to write
            schema |= {"properties": {name: fields[name] for name in ("action", "task")}, "required": ["task"]}
        schemas[verb] = schema
    return schemas


@cache
def reply_schema(marks: bool, orchestrated: bool) -> Schema:
    schema = Reply.model_json_schema()
    fields = {name: field for name, field in schema["properties"].items() if orchestrated or name not in _ORCHESTRATION}
    if orchestrated:
        fields["plan"] = {"type": "array", "items": _TEXT}
    fields["actions"] = {"type": "array", "items": {"anyOf": [*action_schemas(marks).values()]}}
    for name, kind in (("Verdict", "boolean"), ("Instruction", "string")):  # providers limit the number of unions
        schema["$defs"][name]["properties"]["answer"] = {"type": kind}
    return strict(schema | {"properties": fields})

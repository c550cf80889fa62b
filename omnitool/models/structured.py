"""Asks a model for an answer of a given shape."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from omnitool.errors import ModelError, explain
from omnitool.models.base import Message, Model, UnusableReply, Usage
from omnitool.models.loose_json import json_objects, without_thinking
from omnitool.models.schemas import NotStrict, strict
from omnitool.models.team import Team, majority, poll

T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)
ATTEMPTS = 4
CUT_OFF = "it was cut off at the length limit, so keep it shorter"


class YesOrNo(BaseModel):
    reason: str = ""
    answer: bool


class NoUsableReply(ModelError):
    def __init__(self, rejected: list[str]) -> None:
        super().__init__(f"The model gave {len(rejected)} unusable replies in a row. The last: {rejected[-1]}")


class Answered(NamedTuple, Generic[T]):
    value: T
    usage: Usage
    rejected: list[str]


def correction(problem: str) -> str:
    return f"That reply cannot be used, and nothing was done: {problem}. Send the whole reply again."


async def insist(model: Model, request: list[Message], read: Callable[[str], Awaitable[T]]) -> Answered[T]:
    """What `read` finds unusable goes back to the model, a few times at most."""
    messages, usage, rejected = request, Usage(), list[str]()
    while len(rejected) < ATTEMPTS:
        completion = await model.complete(messages)
        usage += completion.usage
        try:
            if completion.cut_off:
                raise UnusableReply(CUT_OFF)
            return Answered(await read(completion.text), usage, rejected)
        except UnusableReply as problem:
            rejected.append(str(problem))
        said = completion.text[-4000:].encode(errors="replace").decode().strip() or "(empty)"
        messages = [*request, Message("assistant", said), Message("user", correction(rejected[-1]))]
    raise NoUsableReply(rejected)


async def ask_for(model: Model, messages: list[Message], shape: type[Shape]) -> Shape:
    """The messages must say what JSON is wanted. An ensemble votes on a verdict: a shape whose `answer` is a bool."""
    is_verdict = "answer" in shape.model_fields and shape.model_fields["answer"].annotation is bool
    if not (is_verdict and isinstance(model, Team) and model.voters):
        return await ask_one(model, messages, shape)
    panel: list[Model] = [model, *model.voters]
    votes = await poll([ask_one(member, messages, shape) for member in panel])
    ayes = [vote for vote in votes if vars(vote)["answer"]]
    if majority(ayes, len(panel), lambda one, other: True):
        return ayes[0]
    return next(vote for vote in votes if vote not in ayes)


async def ask_one(model: Model, messages: list[Message], shape: type[Shape], words_will_do: bool = False) -> Shape:
    """With `words_will_do`, a reply that is only words is taken as the shape's `answer`."""

    async def read(text: str) -> Shape:
        objects, words = json_objects(text), without_thinking(text)
        if words_will_do and words and "{" not in words:
            objects = [{"answer": words.removesuffix(".") if len(words.split()) == 1 else words}]
        if not objects or any(each != objects[0] for each in objects):
            raise UnusableReply("it has to hold one JSON object")
        try:
            return shape.model_validate(objects[0])
        except ValidationError as error:
            raise UnusableReply(explain(error)) from None

    with suppress(NotStrict):
        messages = [*messages[:-1], replace(messages[-1], schema=strict(shape.model_json_schema()))]
    return (await insist(model, messages, read)).value

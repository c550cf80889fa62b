"""Asks a model for an answer of a given shape."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from omnitool.errors import ModelError, explain
from omnitool.models.base import Message, Model

T = TypeVar("T", bound=BaseModel)
ATTEMPTS = 4


async def ask_for(model: Model, messages: list[Message], shape: type[T]) -> T:
    """The messages must say what JSON is wanted. An unusable answer goes back to the model."""
    request = messages
    for _ in range(ATTEMPTS):
        text = (await model.complete(messages)).text
        try:
            return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError as error:
            problem = explain(error)
        messages = [*request, Message("assistant", text or "(empty)"), Message("user", f"Unusable: {problem}")]
    raise ModelError(f"The model gave {ATTEMPTS} unusable replies in a row. The last: {problem}")

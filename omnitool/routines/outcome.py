"""How a row ended."""

from typing import Literal

from pydantic import BaseModel

from omnitool.errors import Surprise

Status = Literal["done", "failed", "check"]
"""A row that failed was not committed, and is tried again by the next run. One to check may have been, and is not."""
Cause = Literal["wrong", "not_found", "popup", "bad_value", "needs_person", "interrupted", "error"]
"""`wrong` is the program's doing. With `not_found` and `popup`, the routine could not go on."""


class RowResult(BaseModel):
    status: Status
    cause: Cause | None = None
    detail: str = ""
    values: dict[str, str] = {}
    """What its `read` steps found."""
    repairs: list[str] = []
    """What the agent did, in words, each with its run folder."""
    first_step: bool = False
    """Whether it went wrong there."""
    screenshot: str = ""
    """The path of the last screen of a row that went wrong, if its pictures were kept."""
    model_calls: int = 0
    actions: int = 0
    seconds: float = 0


class Stuck(Surprise):
    """A row cannot go on."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause

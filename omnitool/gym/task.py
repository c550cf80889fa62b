"""A task as plain data: how its desktop starts, what is asked, and what must be true afterwards."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from omnitool.actions import Action, Done, Fail
from omnitool.errors import one_line
from omnitool.settings.base import Words

MAX_ROWS, MAX_COLUMNS = 5000, 100
Value = int | float | str
Rows = Annotated[list[Annotated[list[Value | None], Field(max_length=MAX_COLUMNS)]], Field(max_length=MAX_ROWS)]
Program = Literal["editor", "files", "spreadsheet", "calculator", "browser", "world", "miniwob"]
Script = list[Annotated[list[Action], Field(min_length=1)]]


def _inside(text: str) -> str:
    path = PurePosixPath(text.strip().replace("\\", "/").removeprefix("~/").removeprefix("/home/user/"))
    if path.is_absolute() or not path.parts or any(part.startswith(".") for part in path.parts) or "\0" in text:
        raise ValueError(f"{text!r} is not a visible path inside the home, such as Documents/note.txt")
    return f"{path}/" if text.strip().endswith(("/", "\\")) else str(path)


HomePath = Annotated[str, AfterValidator(_inside)]
"""Relative to the sandbox's home. A folder's ends with a slash."""
Cell = Annotated[str, Field(pattern=r"^[A-Za-z]{1,3}[1-9]\d{0,6}$"), AfterValidator(str.upper)]


class Goal(BaseModel, frozen=True, extra="forbid"):
    """Whatever it does not name has to stay as it was."""

    files: dict[HomePath, str] = {}
    """The whole text of each."""
    contains: dict[HomePath, Annotated[str, Field(min_length=1)]] = {}
    gone: list[HomePath] = []
    cells: dict[HomePath, dict[Cell, Value | None]] = {}
    formulas: dict[HomePath, list[Cell]] = {}
    """Cells that must be worked out by the spreadsheet."""
    records: list[dict[str, str]] = []
    """All that the site or the world has stored, in order."""
    reward: float | None = None
    """The least that a MiniWoB++ page has to give."""


class Task(BaseModel, frozen=True, extra="forbid"):
    name: Annotated[str, Field(pattern=r"\S", max_length=80), AfterValidator(one_line)] = "task"
    suite: str = ""
    seed: int = 0
    instruction: str = Field(pattern=r"\S")
    program: Program | None = None
    """Open when the agent starts."""
    open: HomePath | None = None
    """The file, folder or page that the program shows."""
    files: dict[HomePath, str | Rows] = {}
    pages: dict[HomePath, str] = {}
    """A site, whose server stores every form that is posted to it."""
    world: dict[str, Any] = {}
    goal: Goal = Goal()
    impossible: bool = False
    allow: Words = ()
    fewest_steps: int | None = Field(default=None, ge=1)
    solution: Script = []
    near_miss: Script = []
    """Nearly right. The checker has to fail it."""

    @model_validator(mode="before")
    @classmethod
    def _steps_of_the_solution(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and isinstance(fields.get("solution"), list) and not fields.get("fewest_steps"):
            return fields | {"fewest_steps": len(fields["solution"]) or None}
        return fields

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if self.impossible == (self.goal != Goal()):
            raise ValueError("give either a goal or `impossible: true`")
        for path, content in self.files.items():
            if isinstance(content, list) != path.lower().endswith(".xlsx"):
                raise ValueError(f"{path}: an .xlsx file is given as a list of rows, and any other file as text")
        if self.program == "browser" and (self.open or "index.html") not in self.pages:
            raise ValueError(f"pages has no {self.open or 'index.html'} for the browser to open")
        if self.open and not self.program:
            raise ValueError("`open` needs a `program`")
        for script in (self.solution, self.near_miss):
            if script and not isinstance(script[-1][-1], Done | Fail):
                raise ValueError("a solution and a near miss end with the action done or fail")
        return self

"""The parameters that `omnitool tune` may change, and their promoted values. No safety limit is among them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from omnitool.errors import InputError, explain
from omnitool.files import reading, replacing
from omnitool.settings import saved

Name = Literal[
    "quiet_s", "glance_s", "validation_s", "drawn_s", "focus_s", "tree_wait_s", "icon_match", "neighbour_match"
]
Values = dict[str, Annotated[float, Field(allow_inf_nan=False)]]


@dataclass(frozen=True)
class Parameter:
    default: float
    low: float
    high: float
    meaning: str
    for_the_model: bool = False
    """A script would not notice if this were too short, so only a model's episodes can tune it."""

    def clamp(self, value: float) -> float:
        return min(max(value, self.low), self.high)


# Four can only grow: below their defaults, keys go astray (glance_s, focus_s) or a click goes to a look-alike.
PARAMETERS: dict[str, Parameter] = {
    "quiet_s": Parameter(0.07, 0.035, 0.3, "A screen that is still for this long has settled"),
    "glance_s": Parameter(0.3, 0.3, 1, "The watch after an action that often shows nothing"),
    "validation_s": Parameter(0.25, 0.1, 0.8, "The quiet between typing and the key or click that follows"),
    "drawn_s": Parameter(0.3, 0.1, 1, "The quiet before a screen is shown to the model", for_the_model=True),
    "focus_s": Parameter(0.15, 0.15, 0.5, "The wait for a clicked field to take the focus"),
    "tree_wait_s": Parameter(0.25, 0.1, 1, "The wait for the accessibility tree", for_the_model=True),
    "icon_match": Parameter(0.9, 0.9, 0.99, "How alike an icon must look to be found again"),
    "neighbour_match": Parameter(85, 85, 100, "How alike the texts around a mark must read"),
}


class Promotion(BaseModel, frozen=True):
    values: Values
    generation: int
    promoted: str
    evidence: str
    folder: str
    """Of the tuning that it came from."""


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    promotions: list[Promotion]


@dataclass(frozen=True)
class Drift:
    """How far one parameter has moved from its default."""

    name: str
    value: float
    default: float
    low: float
    high: float
    meaning: str
    generation: int
    """0 for a value that was never tuned."""
    evidence: str

    @property
    def share(self) -> float:
        """Of the range; negative below the default."""
        return (self.value - self.default) / (self.high - self.low)


_trial: ContextVar[Mapping[str, float] | None] = ContextVar("tuned", default=None)


def value(name: Name) -> float:
    return _bounded(_in_force(), name)


def current() -> dict[str, float]:
    values = _in_force()
    return {name: _bounded(values, name) for name in PARAMETERS}


@contextmanager
def using(values: Mapping[str, float] | None) -> Iterator[None]:
    """These values for the present task and those it starts, whatever others run beside it. None changes nothing."""
    token = _trial.set(_trial.get() if values is None else values)
    try:
        yield
    finally:
        _trial.reset(token)


def drift() -> list[Drift]:
    rows, history = [], promotions()
    for name, now in current().items():
        parameter = PARAMETERS[name]
        origin = next((each for each in history if now != parameter.default and each.values.get(name) == now), None)
        generation, evidence = (origin.generation, origin.evidence) if origin else (0, "")
        facts = parameter.default, parameter.low, parameter.high, parameter.meaning
        rows.append(Drift(name, now, *facts, generation, evidence))
    return rows


def promotions() -> list[Promotion]:
    """Oldest first. The last is in force."""
    with reading(path()), suppress(FileNotFoundError, NotADirectoryError):
        facts = path().stat()
        return list(_read(path(), (facts.st_ino, facts.st_mtime_ns, facts.st_size)))
    return []


def store(history: list[Promotion]) -> None:
    with replacing(path()) as draft:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps(_Stored(promotions=history).model_dump(), indent=2))


def path() -> Path:
    return saved.path_of("tuned")


def _in_force() -> Mapping[str, float]:
    if (trial := _trial.get()) is not None:
        return trial
    return history[-1].values if (history := promotions()) else {}


def _bounded(values: Mapping[str, float], name: str) -> float:
    return PARAMETERS[name].clamp(values.get(name, PARAMETERS[name].default))


@lru_cache(maxsize=1)
def _read(file: Path, _version: object) -> list[Promotion]:
    try:
        return _Stored.model_validate_json(file.read_text("utf-8-sig", errors="replace")).promotions
    except ValidationError as error:
        raise InputError(f"{file} cannot be used ({explain(error)}). Delete it to go back to the defaults.") from None

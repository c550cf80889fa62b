"""What a routine is made of."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from omnitool.actions import Action, Click, Expect, Phrase, Read, SetCells, Type, has_marks
from omnitool.errors import InputError, explain
from omnitool.routines.template import fill, name_key, names_in, secrets_in
from omnitool.screen import Role

FORMAT_VERSION = 1
MAX_STEPS = 1000
TEMPLATED = ("target", "to", "text", "title", "question", "answer", "reason")
"""The fields that take parameters, besides `open`'s name and cells. Code and formulas take none: values never run."""
_YES = ("true", "yes", "y", "1", "x", "on", "ja", "j", "wahr", "oui", "vrai", "si", "sí", "是", "✓")
_NO = ("false", "no", "n", "0", "", "-", "off", "nein", "falsch", "non", "faux", "否")

Phrases = Annotated[tuple[Phrase, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Anchor(_Part):
    """How to find a target again. Offsets are in pixels, from the middle of the element's left edge."""

    label: str = ""
    role: Role | None = None
    row: str = ""
    """The text on its row that tells it from others like it."""
    twins: bool = False
    """There were others like it, so its label alone proves nothing."""
    neighbours: dict[str, tuple[int, int]] = {}
    picture: str = ""
    """A PNG in base64."""
    offset: tuple[int, int] | None = None
    """The target is this far from the element, in a place with nothing to know it by."""


class RoutineStep(_Part):
    """An action, and beside its fields what only a routine needs."""

    do: Action
    commit: bool | None = None
    """Whether it makes the row's work permanent. None leaves that to `commits.py`."""
    then: Phrases = ()
    """One of these has to show afterwards."""
    clears: bool = False
    """Afterwards the fields no longer show what was typed."""
    checked: str | None = None
    """The state that a click is to leave a check box in."""
    read_back: bool = True
    multiline: bool = False
    """A value's line breaks may be typed."""
    risky: str = ""
    """Why it needed approval when it was learned."""
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_flat(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "do" in fields:
            return fields
        own = {name: value for name, value in fields.items() if name in cls.model_fields}
        return own | {"do": {name: value for name, value in fields.items() if name not in own}}

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        if has_marks([self.do]):
            raise ValueError("a routine holds labels, not marks")
        if self.checked is not None and not isinstance(self.do, Click):
            raise ValueError("checked goes with a click")
        if self.checked is not None and not names_in(self.checked):
            truth(self.checked)
        return self

    @property
    def awaits_text(self) -> bool:
        return bool(self.then) or (isinstance(self.do, Expect) and not self.do.gone)

    def flat(self) -> dict[str, Any]:
        said = self.do.model_dump(mode="json", exclude_defaults=True)
        if isinstance(self.do, Type) and "overwrite" in self.do.model_fields_set:
            said["overwrite"] = self.do.overwrite  # saying false is not the same as saying nothing
        own = self.model_dump(mode="json", exclude={"do"}, exclude_defaults=True)
        return {"action": self.do.action} | said | own | ({"then": self.then[0]} if len(self.then) == 1 else {})

    def templates(self) -> list[str]:
        fields = [getattr(self.do, name, None) for name in templated(self.do)]
        cells = self.do.cells.values() if isinstance(self.do, SetCells) else ()
        return [text for text in (*fields, *cells, *self.then, self.checked) if isinstance(text, str)]

    def filled(self, values: Mapping[str, str]) -> Action:
        fields = {name: getattr(self.do, name, None) for name in templated(self.do)}
        update: dict[str, Any] = {name: fill(text, values) for name, text in fields.items() if isinstance(text, str)}
        if isinstance(self.do, SetCells):
            update["cells"] = {c: fill(v, values) if isinstance(v, str) else v for c, v in self.do.cells.items()}
        return self.do.model_copy(update=update)


class Popup(_Part):
    """A window that may come at any time, and how to answer it."""

    when: Phrase
    steps: tuple[RoutineStep, ...] = Field(min_length=1, max_length=20)


class Routine(_Part):
    version: int = FORMAT_VERSION
    name: str = ""
    """A batch's progress is kept under it. Default: the file's name."""
    task: str = ""
    verified: bool = False
    """It has been played from a clean start."""
    params: Phrases = ()
    example: dict[str, str] = {}
    """The values that it was learned with. They are played when no values at all are given."""
    steps: tuple[RoutineStep, ...] = Field(min_length=1, max_length=MAX_STEPS)
    popups: tuple[Popup, ...] = ()
    recover: tuple[RoutineStep, ...] = ()
    """Played after a row that failed or was cut off, to get back to the start."""
    targets: dict[str, Anchor] = {}
    """By the target as the steps write it."""

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if len(set(map(name_key, self.params))) < len(self.params) or any(re.search("[{}]", p) for p in self.params):
            raise ValueError("params: each needs a name of its own, without braces")
        known = list(self.params)
        for place, step in self.all_steps():
            for name in self.names_in(step):
                if name not in known:
                    raise ValueError(f"{place} uses {{{name}}}, which is not in params; write {{{{ for a brace")
            if isinstance(step.do, Read) and place.startswith("step"):
                if step.do.name in self.params:
                    raise ValueError(f"{place} reads {step.do.name}, which is a parameter's name")
                known.append(step.do.name)
        return self

    def all_steps(self) -> Iterator[tuple[str, RoutineStep]]:
        """Each with its place, in words."""
        for number, popup in enumerate(self.popups, 1):
            yield from ((f"pop-up {number}, step {index}", step) for index, step in enumerate(popup.steps, 1))
        yield from ((f"recovery step {index}", step) for index, step in enumerate(self.recover, 1))
        yield from ((f"step {index}", step) for index, step in enumerate(self.steps, 1))

    def names_in(self, step: RoutineStep) -> list[str]:
        anchor = self.anchor(step)
        return [
            name
            for text in step.templates() + ([anchor.label, anchor.row] if anchor else [])
            for name in names_in(text)
        ]

    def anchor(self, step: RoutineStep) -> Anchor | None:
        target = getattr(step.do, "target", None)
        return self.targets.get(target) if isinstance(target, str) else None

    @property
    def reads(self) -> list[str]:
        return list(dict.fromkeys(step.do.name for step in self.steps if isinstance(step.do, Read)))

    @property
    def secrets(self) -> list[str]:
        texts = (step.do.text for _, step in self.all_steps() if isinstance(step.do, Type))
        return list(dict.fromkeys(name for text in texts for name in secrets_in(text)))

    def expecting(self, shown: Iterable[str], gone: Iterable[str]) -> Self:
        """With last steps that check the screen. The texts may hold parameters."""
        try:
            checks = [*(Expect(text=text) for text in shown), *(Expect(text=text, gone=True) for text in gone)]
            return type(self)(**dict(self) | {"steps": (*self.steps, *(RoutineStep(do=check) for check in checks))})
        except ValidationError as error:
            raise InputError(f"With the expected texts as its last steps, {explain(error)}") from None

    def named(self, values: Mapping[str, str]) -> dict[str, str]:
        """The values under their parameters' own spelling."""
        params = {name_key(name): name for name in self.params}
        if unknown := [name for name in values if name_key(name) not in params]:
            raise InputError(
                f"The routine has no parameter {unknown[0]!r}. It has: {', '.join(self.params) or 'none'}."
            )
        return {params[name_key(name)]: value for name, value in values.items()}


def templated(action: Action) -> tuple[str, ...]:
    return (*TEMPLATED, "name") if action.action == "open" else TEMPLATED


def truth(text: str) -> bool:
    if (word := text.strip().casefold()) not in (*_YES, *_NO):
        raise ValueError(f"{text!r} is neither yes nor no")
    return word in _YES

"""Reads a user's YAML file of tasks."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import yaml
from pydantic import ValidationError

from omnitool.errors import InputError, explain
from omnitool.files import read_limited
from omnitool.gym.checker import problems
from omnitool.gym.state import State
from omnitool.gym.task import Task
from omnitool.routines.files import lost_to_yaml
from omnitool.runs.step import Outcome

FORMAT_VERSION = 1
MAX_BYTES = 2**20
_MAX_VALUES = 200_000  # YAML's aliases let a small file stand for billions
_MAX_DEPTH = 50
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
_OURS = ("suite", "seed", "world")


class _Bare(str):
    """A value that was written without quotes."""


class _Loader(yaml.BaseLoader):
    """Everything is text, so that 00123 and `no` stay as they were typed."""

    def construct_scalar(self, node: Any) -> str:
        if problem := lost_to_yaml(node):
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return _Bare(node.value) if node.style is None else str(node.value)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key is given twice", problem_mark=node.start_mark)
        return mapping


def read_task_file(path: Path) -> dict[str, Callable[[Random], Task]]:
    """By name, what makes each task from a seed."""
    document = _load(path)
    if isinstance(document, dict):
        if document.get("version", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
            raise InputError(f"{path} has version {document['version']}; this omnitool reads {FORMAT_VERSION}.")
        document = document.get("tasks")
    if not isinstance(document, list) or not document or not all(isinstance(fields, dict) for fields in document):
        raise InputError(f"{path} has no list of tasks. See docs/gym.md for an example.")
    makers: dict[str, Callable[[Random], Task]] = {}
    for number, fields in enumerate(document, 1):
        make = partial(_build, f"{path}, task {number}", {"name": f"task-{number}"} | fields)
        if (name := make(Random(0)).name) in makers:
            raise InputError(f"{path} has two tasks named {name}.")
        makers[name] = make
    return makers


def _load(path: Path) -> Any:
    try:
        return _lower_keys(yaml.load(read_limited(path, MAX_BYTES), _Loader))
    except yaml.reader.ReaderError:
        raise InputError(f"{path} is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def _lower_keys(mapping: Any) -> Any:
    return {key.lower(): value for key, value in mapping.items()} if isinstance(mapping, dict) else mapping


def _build(where: str, fields: dict[str, Any], random: Random) -> Task:
    fields = _lower_keys(fields)
    choices = fields.pop("vary", {})
    if not isinstance(choices, dict) or not all(_is_texts(values) for values in choices.values()):
        raise InputError(f"{where}: vary gives a list of values for each name, such as city: [Oslo, Rome]")
    drawn = {name: random.choice(values) for name, values in choices.items()}
    budget = iter(range(_MAX_VALUES))

    def filled(value: Any, depth: int = 0) -> Any:
        if next(budget, None) is None or depth > _MAX_DEPTH:
            raise InputError(f"{where} holds over {_MAX_VALUES:,} values, or nests them over {_MAX_DEPTH} deep.")
        if isinstance(value, dict):
            return {filled(key): filled(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [filled(item, depth + 1) for item in value]
        if (whole := re.fullmatch(r"\{(\w+)\}", value)) and whole[1] in drawn:
            return drawn[whole[1]]
        return type(value)(re.sub(r"\{(\w+)\}", lambda match: drawn.get(match[1], match[0]), value))

    fields = filled(fields)
    if "program" in fields:
        fields["program"] = str(fields["program"]).lower()
    if fields.keys() & _OURS or fields.get("program") in ("world", "miniwob"):
        raise InputError(f"{where}: {', '.join(_OURS)} and the programs world and miniwob are for built-in tasks.")
    try:
        task = Task.model_validate(_typed(fields))
    except ValidationError as error:
        raise InputError(f"{where}: {explain(error)}") from None
    if not problems(task, start := State.given(task), start, Outcome.DONE):
        raise InputError(f"{where}: its goal is met with nothing done, so it would measure nothing.")
    return task


def _is_texts(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, str) for value in values)


def _typed(value: Any, key: str = "", numeric: bool = False) -> Any:
    """In a sheet's rows and cells and in a point, a plain number without quotes is a number."""
    if isinstance(value, dict):
        value = _lower_keys(value) if key == "goal" else value
        return {str(name): _typed(item, name, numeric or name == "cells") for name, item in value.items()}
    if isinstance(value, list):
        numeric = numeric or key in ("target", "to") or key.lower().endswith(".xlsx")
        return [_typed(item, numeric=numeric) for item in value]
    if numeric and isinstance(value, _Bare):
        if _NUMBER.fullmatch(value):
            return float(value) if "." in value else int(value)
        return str(value) or None
    return str(value)

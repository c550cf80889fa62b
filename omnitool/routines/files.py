"""Routines to YAML and back."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from omnitool.errors import InputError
from omnitool.files import read_limited, replacing
from omnitool.routines.routine import FORMAT_VERSION, TEMPLATED, Routine

MAX_BYTES = 5 * 2**20
_TAKES_TEXT = (*TEMPLATED, "name", "then", "checked", "label", "row")
_MAY_BE_EMPTY = ("params", "example", "popups", "recover", "targets", "target", "to", "hold")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?")
_HINTS = {
    "": "A text that starts with { or holds a colon needs quotes.",
    r"'\t'": "Indent with spaces.",
    "escape": "A text with a backslash needs single quotes.",
}


def load_routine(path: str | Path) -> Routine:
    path = Path(path)
    return parse_routine(read_limited(path, MAX_BYTES), path.stem, str(path))


def parse_routine(text: str | bytes, name: str = "routine", source: str = "The routine") -> Routine:
    """Check a routine's text. The InputError names the line or the step."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{source} is larger than {MAX_BYTES // 2**20} MB.")
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        fields = _plain(root, "", set()) if root else None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = _HINTS.get((re.findall(r"'\\t'|escape", str(error.problem)) or [""])[0], _HINTS[""])
        raise InputError(f"{source}{line} is not YAML: {error.problem}. {hint}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{source} is not YAML in UTF-8: {str(error).splitlines()[0]}") from None
    except ValueError as error:
        raise InputError(f"{source}, {error}") from None
    if not isinstance(fields, dict):
        raise InputError(f"{source} is not a routine: it needs `steps:`, a list of actions.")
    if str(version := fields.get("version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise InputError(f"{source} has version {version}, and this omnitool reads version {FORMAT_VERSION}.")
    try:
        return Routine.model_validate({"name": name} | fields)
    except ValidationError as error:
        raise InputError(f"{source}: {_explained(error)}") from None


def dump_routine(routine: Routine) -> str:
    """One step a line, and the bulk that finds the targets at the end."""
    fields = routine.model_dump(mode="json", exclude_defaults=True)
    head = {"version": routine.version} | {k: fields[k] for k in ("name", "task", "verified") if k in fields}
    lines = [_yaml(head, flow=False), f"params: {_yaml(list(routine.params))}"]
    lines += [f"example: {_yaml(routine.example)}"] * bool(routine.example)
    lines += ["steps:", *(f"  - {_yaml(step.flat())}" for step in routine.steps)]
    lines += ["popups:"] * bool(routine.popups)
    for popup in routine.popups:
        lines.append(f"  - {_yaml({'when': popup.when, 'steps': [step.flat() for step in popup.steps]})}")
    lines += ["recover:"] * bool(routine.recover) + [f"  - {_yaml(step.flat())}" for step in routine.recover]
    if routine.targets:
        lines += ["", "# How each target is found again. One that is not listed is found by its label alone."]
        lines.append(_yaml({"targets": fields["targets"]}, flow=None))
    return "\n".join(lines) + "\n"


def save_routine(routine: Routine, path: str | Path) -> None:
    with saving(Path(path)) as draft:
        draft.write_text(dump_routine(routine), "utf-8")


@contextmanager
def saving(path: Path) -> Iterator[Path]:
    """A draft for a file that the user has named, so that a failure is theirs to mend."""
    with replacing(path, InputError) as draft:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def _yaml(value: Any, flow: bool | None = True) -> str:
    text = yaml.dump(value, Dumper=_Dumper, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=2**30)
    return text.rstrip("\n")


def lost_to_yaml(node: yaml.ScalarNode) -> str:
    """Why a text would not be what its author wrote, or nothing."""
    start, rest = ((mark.buffer or "")[(at := mark.pointer or 0) : at + 8] for mark in (node.start_mark, node.end_mark))
    if re.match(r"![^!]", start) or (not node.style and re.match(r" +#\d", rest)):
        return "a text that starts with ! or holds a # needs quotes"
    if re.match(r'"[C-Z]:\\[a-z]{2}', start):  # in "C:\temp\new", \t and \n would press Tab and Enter
        return "a path with backslashes needs single quotes"
    return ""


def _plain(node: yaml.Node, key: str, seen: set[int]) -> Any:
    """Every scalar stays text, so that 00123 and `no` are what they look like."""
    place = f"line {node.start_mark.line + 1}"
    if isinstance(node, yaml.ScalarNode):
        if problem := lost_to_yaml(node):
            raise ValueError(f"{place}: {problem}")
        return node.value.lower() if key == "action" else node.value
    if id(node) in seen:
        raise ValueError(f"{place}: a list or mapping cannot be repeated with an alias")
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        items = [_plain(item, "then" * (key == "then"), seen) for item in node.value]
        is_point = key in ("target", "to") and all(re.fullmatch(r"\d{1,6}", str(item)) for item in items)
        return list(map(int, items)) if is_point else items
    fields: dict[str, Any] = {}
    for name_node, value in node.value:
        if not isinstance(name := name_node.value, str) or name in fields:
            raise ValueError(f"line {name_node.start_mark.line + 1}: a key is repeated, or a text needs quotes")
        bare = value.value if isinstance(value, yaml.ScalarNode) and not value.style else None
        if key == "cells" and bare and _NUMBER.fullmatch(bare):
            fields[name] = float(bare) if "." in bare else int(bare)
        elif not (name in _MAY_BE_EMPTY and key != "example" and bare in ("", "null", "~")):
            fields[name] = _plain(value, "text" if key == "cells" else name if key != "targets" else "", seen)
    if key in _TAKES_TEXT and list(fields.values()) == [""]:
        return f"{{{next(iter(fields))}}}"  # to YAML, {name} without quotes is a mapping
    return fields


def _explained(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = [str(part + 1) if isinstance(part, int) else part for part in problem["loc"]]
    if "do" in place:
        del place[place.index("do") : place.index("do") + 2]
    words = " ".join(place).replace("steps ", "step ")
    message = problem["msg"].removeprefix("Value error, ")
    message = {"extra_forbidden": "there is no such field", "missing": "it is missing"}.get(problem["type"], message)
    if problem["type"] == "union_tag_not_found":
        message = "it needs an action, such as {action: click, target: Save}"
    return f"{words}: {message}" if words else message

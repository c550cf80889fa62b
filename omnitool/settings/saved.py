"""Files in the user's configuration folder, which only the user can read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_config_path

from omnitool.errors import InputError
from omnitool.files import replacing, writing

FORMAT_VERSION = 1


def path_of(kind: str) -> Path:
    return user_config_path("omnitool", appauthor=False) / f"{kind}.json"


def read(kind: str) -> dict[str, Any]:
    path = path_of(kind)
    try:
        stored = json.loads(path.read_bytes().rstrip(b"\r\n ") or b"{}")
        if stored.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer omnitool (format {stored['format_version']}).")
        if stored.keys() - {"format_version", kind}:
            raise InputError(f'{path} is damaged: its entries belong under "{kind}".')
        return {name: value for name, value in stored.get(kind, {}).items() if value is not None}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged: line {error.lineno} is not JSON. Mend it or delete it.") from None
    except (ValueError, AttributeError, TypeError, RecursionError):  # not quoted, since it may hold keys
        raise InputError(f"{path} is damaged. Mend it or delete it.") from None


def update(kind: str, changes: Mapping[str, Any]) -> None:
    """None removes an entry."""
    path = path_of(kind)
    with writing(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")), replacing(path) as draft:
            entries = {name: value for name, value in (read(kind) | dict(changes)).items() if value is not None}
            draft.touch(0o600)
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION, kind: entries}, indent=2))

"""Keeps what `omnitool look` showed, so that `omnitool do` can take its marks."""

import hashlib
import json
from pathlib import Path

from platformdirs import user_cache_path

from omnitool.desktop.view import Frame
from omnitool.errors import InputError
from omnitool.executor.eyes import Sight
from omnitool.files import writing
from omnitool.images import decode_image, encode_png
from omnitool.screen import Screen


def _folder(desktop: str) -> Path:
    return user_cache_path("omnitool") / "looks" / hashlib.sha256(desktop.encode()).hexdigest()[:12]


def save(desktop: str, screen: Screen) -> tuple[Path, Path]:
    """Returns the paths of the screenshot and of the marked one."""
    folder = _folder(desktop)
    with writing(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "elements.json").unlink(missing_ok=True)  # written last, so that it never belongs to another picture
        (folder / "screen.png").write_bytes(encode_png(screen.pixels))
        (folder / "marked.png").write_bytes(encode_png(screen.marked))
        (folder / "elements.json").write_text(json.dumps(screen.to_wire()))
    return folder / "screen.png", folder / "marked.png"


def load(desktop: str) -> Sight:
    folder = _folder(desktop)
    try:
        pixels = decode_image((folder / "screen.png").read_bytes())
        return Sight(
            Screen.from_wire(pixels, json.loads((folder / "elements.json").read_text()), pixels), Frame(pixels, 0)
        )
    except (OSError, ValueError):
        raise InputError("A number is a mark from `omnitool look`, and this desktop has not been looked at.") from None

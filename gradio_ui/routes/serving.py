"""How a file is sent, so that nothing in it runs in the page's name."""

from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import Response

_KINDS = {
    "image": {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "bmp": "bmp"},
    "audio": {"mp3": "mpeg", "wav": "wav", "ogg": "ogg", "oga": "ogg", "opus": "ogg", "flac": "flac", "m4a": "mp4"},
    "video": {"mp4": "mp4", "m4v": "mp4", "mov": "mp4", "webm": "webm", "ogv": "ogg", "mkv": "webm"},
    "application": {"pdf": "pdf"},
}
_TYPES = {f".{suffix}": f"{kind}/{subtype}" for kind, types in _KINDS.items() for suffix, subtype in types.items()}
_POLICY = "default-src 'self'; script-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"


def media_type(name: str) -> str:
    """Anything else, HTML and SVG included, is plain text."""
    return _TYPES.get(PurePosixPath(name).suffix.lower(), "text/plain; charset=utf-8")


def headers(name: str, save: bool) -> dict[str, str]:
    file_name = quote(PurePosixPath(name).name, safe="", errors="replace")
    return {
        "Content-Type": media_type(name),
        "Content-Disposition": f"{'attachment' if save else 'inline'}; filename*=utf-8''{file_name}",
        "Content-Security-Policy": _POLICY,
        "Cache-Control": "private, no-cache",
    }


def download(name: str, content: bytes) -> Response:
    return Response(content, headers=headers(name, save=True) | {"Content-Type": "application/octet-stream"})

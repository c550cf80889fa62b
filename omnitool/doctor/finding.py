"""The result of one check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool | None
    """None if it was not checked."""
    detail: str


def skipped(why: str, *names: str) -> list[Finding]:
    return [Finding(name, None, why) for name in names]

"""Reads --desktops."""

import re
from collections import Counter

from omnitool.errors import InputError
from omnitool.settings import Settings

MAX_DESKTOPS = 5000


def desktop_names(settings: Settings, option: str | int | None) -> tuple[str, ...]:
    """A number stands for that many sandboxes. Anything else is a list of desktops."""
    if option is None:
        return (settings.desktop,)
    text = str(option).strip()
    if re.fullmatch(r"[-+]?\d{1,20}", text):
        return _sandboxes(settings, int(text))
    names = tuple(Settings.load(desktop=name).desktop for name in re.findall(r"[^\s,;]+", text)[: MAX_DESKTOPS + 1])
    if not 0 < len(names) <= MAX_DESKTOPS or "auto" in names:
        raise InputError(f"--desktops takes a number of sandboxes, or up to {MAX_DESKTOPS:,} desktops with commas.")
    if (commonest := Counter(names).most_common(1)[0])[1] > 1:
        raise InputError(f"--desktops names {commonest[0]} twice.")
    if settings.guest_url and len(names) > 1:
        raise InputError("--guest-url names one desktop's helper, so it cannot go with several --desktops.")
    if settings.guest_url and settings.desktop not in ("auto", *names):  # text would be typed on that other machine
        raise InputError(f"--guest-url names the helper of {settings.desktop}, which is not among --desktops.")
    return names


def _sandboxes(settings: Settings, count: int) -> tuple[str, ...]:
    if not 0 < count <= MAX_DESKTOPS:
        raise InputError(f"--desktops takes a number from 1 to {MAX_DESKTOPS:,}.")
    if settings.desktop != "auto" and not settings.desktop.startswith("sandbox"):
        raise InputError(
            f"--desktops {count} means sandboxes, but the desktop is {settings.desktop}. "
            "Add --desktop sandbox, or list the desktops, as in --desktops omnibox:a,omnibox:b"
        )
    return tuple(f"sandbox:fleet-{number}" for number in range(1, count + 1))

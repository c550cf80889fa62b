"""Whether text goes to a QEMU guest as keys, goes through the guest helper, or cannot go at all."""

from time import monotonic

from omnitool.desktop.guest import About, Guest
from omnitool.desktop.layouts import LAYOUTS, Layout
from omnitool.errors import InputError, Surprise

_ASK_AGAIN_S = 3.0  # a helper that is down can take a second to say so


class TypingRoute:
    def __init__(self, guest: Guest | None, keyboard: str | None) -> None:
        if keyboard is not None and keyboard not in LAYOUTS:
            raise InputError(f"Unknown keyboard layout {keyboard!r}: use one of {', '.join(LAYOUTS)}.")
        self._guest = guest
        self._stated = LAYOUTS[keyboard or "us"]
        self._silent_until = 0.0

    async def layout(self) -> Layout:
        """The best guess at the layout, for chords."""
        about = await self._about()
        return LAYOUTS[about.keyboard] if about and about.keyboard else self._stated

    async def helper(self) -> Guest | None:
        """The helper, if it is there to type."""
        about = await self._about()
        return self._guest if about and "type" in about.abilities else None

    async def choose(self, text: str) -> Layout | Guest:
        """Keys come first, since they also reach a lock screen. The helper's word on the layout is the newest."""
        about = await self._about(insist=self._stated.first_missing(text) is not None)
        helper = self._guest if about and "type" in about.abilities else None
        if about and helper and not about.keyboard:
            return helper
        layout = LAYOUTS[about.keyboard] if about and about.keyboard else self._stated
        if (char := layout.first_missing(text)) is None:
            return layout
        if helper:
            return helper
        remedy = (
            "the guest helper could type it, but does not answer or cannot type; it starts when the user logs on"
            if self._guest
            else "give the guest's layout with --keyboard, or run the guest helper and give --guest-url"
        )
        raise Surprise(
            f"{char!r} cannot be typed through QEMU on a {layout.title} keyboard, so nothing was typed; {remedy}"
        )

    async def _about(self, insist: bool = False) -> About | None:
        if not self._guest or (monotonic() < self._silent_until and not insist):
            return None
        if await self._guest.alive():
            return await self._guest.about()
        self._silent_until = monotonic() + _ASK_AGAIN_S
        return None

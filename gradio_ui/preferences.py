"""The settings in force: the command's options, with what the person has changed since."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any

import omnitool
from gradio_ui.conversation import Conversation
from gradio_ui.live import LiveView

_OF_THE_CONNECTION = ("desktop", "vnc_password", "keyboard", "guest_url")


class Preferences:
    def __init__(self, given: Mapping[str, Any], chat: Conversation, live: LiveView) -> None:
        self.chat, self.live = chat, live
        start = chat.settings
        self._given = {**given, "desktop": start.desktop}
        # That key was meant for the server named at the start. As an option, it is dropped when the server changes.
        os.environ.pop("OMNITOOL_API_KEY", None)
        if start.api_key:
            self._given |= {"model": start.model, "base_url": start.base_url, "api_key": start.api_key}

    async def find_model(self) -> str:
        """Name the model that a task would use. Returns what stands in the way, if anything."""
        try:
            chosen = await asyncio.to_thread(omnitool.choose_model, self.chat.settings)
        except omnitool.OmnitoolError as error:
            self.chat.model, problem = self.chat.settings.model or "", str(error)
        else:
            self.chat.model, problem = chosen.model or "", ""
        self.chat.changes.announce()
        return problem

    def tried(self, changes: Mapping[str, Any]) -> omnitool.Settings:
        """The settings as they would be."""
        return omnitool.Settings.load(**omnitool.overlay(self._given, changes))

    async def apply(self, changes: dict[str, Any]) -> str:
        """Save them, and use them from the next task on. Returns what keeps a task from starting, if anything."""
        before = self.chat.settings
        if self.chat.busy and changes.keys() & _OF_THE_CONNECTION:
            raise omnitool.InputError("The desktop is in use. Stop what is running, then change it.")
        tried, kept = self.tried(changes), {name: value for name, value in changes.items() if name != "vnc_password"}
        if tried.desktop.startswith("local"):  # the user's own screen is never a default
            kept.pop("desktop", None)
        omnitool.save_settings(**kept)
        if tried.desktop != before.desktop:  # a password that was typed for one desktop goes to no other
            self._given.pop("vnc_password", None)
        self._given = omnitool.overlay(self._given, changes)
        self.chat.settings = now = await asyncio.to_thread(omnitool.choose_desktop, self.tried({}))
        self._given["desktop"] = now.desktop
        if any(getattr(now, name) != getattr(before, name) for name in _OF_THE_CONNECTION):
            await self.live.show(now)
        return await self.find_model()

"""The person in the browser, as a run sees them."""

import asyncio
import secrets
from dataclasses import dataclass, field

import omnitool
from gradio_ui.changes import Changes


@dataclass
class Prompt:
    subject: omnitool.Approval | omnitool.AskUser
    reply: asyncio.Future[str] = field(default_factory=asyncio.Future)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    """A reply names it, so that a late click never answers the next prompt."""

    @property
    def is_approval(self) -> bool:
        return isinstance(self.subject, omnitool.Approval)


class BrowserPerson:
    def __init__(self, changes: Changes) -> None:
        self.prompt: Prompt | None = None
        self._changes = changes

    async def approve(self, approval: omnitool.Approval) -> bool:
        return await self._ask(approval) == "approve"

    async def answer(self, question: omnitool.AskUser) -> str:
        return await self._ask(question)

    def reply(self, prompt_id: str, text: str) -> bool:
        """Whether that prompt was still open."""
        if not (prompt := self.prompt) or prompt.id != prompt_id or prompt.reply.done():
            return False
        prompt.reply.set_result(text)
        return True

    async def _ask(self, subject: omnitool.Approval | omnitool.AskUser) -> str:
        self.prompt = Prompt(subject)
        self._changes.announce()
        try:
            return await self.prompt.reply
        finally:
            self.prompt = None
            self._changes.announce()

"""Anthropic's Messages API: direct, on Bedrock and on Vertex."""

from importlib.util import find_spec
from itertools import groupby
from typing import Any

from omnitool.errors import InputError, ModelError, how_to_add
from omnitool.models.adapter import Adapter, Json
from omnitool.models.base import Completion, Message
from omnitool.models.chat_completions import sdk_options
from omnitool.models.presets import TOOLSET
from omnitool.models.prices import usage_of
from omnitool.models.responses import Output
from omnitool.models.transport import http_client
from omnitool.screen import Pixels

_MAX_TOKENS = 16_000  # thinking counts too
_CACHE = {"cache_control": {"type": "ephemeral"}}
_BREAKPOINTS = 4
_BETAS = {"computer_20251124": "computer-use-2025-11-24", "computer_20250124": "computer-use-2025-01-24"}
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed", "pause_turn")


class AnthropicMessages(Adapter):
    def _connect(self) -> Any:
        import anthropic
        import httpx2

        endpoint, wire = self.endpoint, self.endpoint.preset.wire
        options = sdk_options(endpoint, http_client(httpx2, endpoint, self._meter))
        options |= {"base_url": endpoint.url or None, "open_telemetry": False}
        if wire == "anthropic":
            return anthropic.AsyncAnthropic(**options)
        del options["api_key"]
        if not endpoint.key and not find_spec("botocore" if wire == "bedrock" else "google"):
            raise InputError(
                f"{endpoint} needs {endpoint.key_place}, or the `{wire}` extra to sign in. {how_to_add(wire)}"
            )
        try:
            if wire == "bedrock":
                return anthropic.AsyncAnthropicBedrock(api_key=endpoint.key, **options)
            return anthropic.AsyncAnthropicVertex(access_token=endpoint.key, **options)
        except (ValueError, anthropic.AnthropicError) as error:
            raise InputError(f"{endpoint} is not set up: {error}") from None

    async def converse(self, system: str, tools: list[Json], items: list[Json]) -> Output:
        *earlier, last = items
        marked = last | {"content": [*last["content"][:-1], last["content"][-1] | _CACHE]}
        request: Json = {"system": [self.text(system) | _CACHE], "tools": tools, "messages": [*earlier, marked]}
        if beta := _BETAS.get(self.endpoint.computer_tool):
            request["betas"] = [beta]
        # The newer models say what they are doing only in their thinking, which is empty unless it is asked for.
        summary = {"thinking": {"type": "adaptive", "display": "summarized"}}
        more: Json = summary if self.endpoint.computer_tool == TOOLSET else {}
        return await self._call(lambda extras: self._create(request, extras), **more)

    def text(self, text: str) -> Json:
        return {"type": "text", "text": text if text.strip() else "(empty)"}

    def image(self, pixels: Pixels) -> Json:
        return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": self.encode(pixels)}}

    async def _complete(self, messages: list[Message], extras: Json) -> Completion:
        cached = [message for message in messages if message.stable][-_BREAKPOINTS:]
        request: Json = {"messages": []}
        for role, same in groupby(messages, lambda message: message.role):
            blocks = []
            for message in same:
                blocks += [self.text(message.text), *([] if message.image is None else [self.image(message.image)])]
                blocks[-1] |= _CACHE if message in cached else {}
            if role == "system":
                request["system"] = blocks
            else:
                request["messages"].append({"role": role, "content": blocks})
        return await self._create(request, extras)

    def _extras(self, schema: Json | None) -> Json:
        extras = super()._extras(schema)
        extras.pop("temperature", None)  # the API no longer has it
        return extras | ({"effort": "low"} if extras.get("effort") in ("none", "minimal") else {})

    async def _create(self, request: Json, extras: Json) -> Output:
        config = {"effort": extras["effort"]} if "effort" in extras else {}
        if "format" in extras:
            config["format"] = {"type": "json_schema", "schema": extras["format"]}
        optional = {"output_config": config, "thinking": extras.get("thinking")}
        if self.endpoint.preset.wire == "bedrock" and (version := self.endpoint.family.bedrock_version):
            optional["extra_body"] = {"anthropic_version": version}
        api = self._client.beta.messages if "betas" in request else self._client.messages
        given = {name: value for name, value in optional.items() if value}
        raw = await api.with_raw_response.create(model=self.endpoint.name, max_tokens=_MAX_TOKENS, **request, **given)
        body = raw.http_response.json()
        counts = body.get("usage") or {}
        read, stored = (counts.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
        sent = counts["input_tokens"] + read + stored if "input_tokens" in counts else None
        usage = usage_of(self.endpoint, sent, counts.get("output_tokens"), read, stored)
        text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
        if body.get("stop_reason") == "refusal":
            self._count(usage)
            raise ModelError(f"{self.endpoint} declined to answer. {text[:300]}")
        return Output(text, usage, body.get("stop_reason") in _CUT_OFF, body["content"])

"""OpenAI's Responses API, also on Azure. Nothing is stored at the provider."""

from dataclasses import dataclass, field
from typing import Any

from omnitool.errors import ModelError
from omnitool.models.adapter import Adapter, Json
from omnitool.models.base import Completion, Message
from omnitool.models.chat_completions import sdk_options
from omnitool.models.prices import usage_of
from omnitool.models.transport import http_client
from omnitool.screen import Pixels


@dataclass(frozen=True)
class Output(Completion):
    items: list[Json] = field(default_factory=list)
    """As they came, to be sent back unchanged."""


class Responses(Adapter):
    def _connect(self) -> Any:
        import httpx2
        import openai

        http = http_client(httpx2, self.endpoint, self._meter)
        return openai.AsyncOpenAI(base_url=self.endpoint.url, **sdk_options(self.endpoint, http))

    async def converse(self, system: str, tools: list[Json], items: list[Json]) -> Output:
        request = {"instructions": system, "tools": tools, "input": items, "include": ["reasoning.encrypted_content"]}
        return await self._call(lambda extras: self._create(request, extras))

    def user_item(self, text: str, *images: Pixels) -> Json:
        # Pictures are fitted to what "high" leaves as it is, and every model takes that.
        pictures = [{"type": "input_image", "image_url": self.data_url(each), "detail": "high"} for each in images]
        return {"role": "user", "content": [{"type": "input_text", "text": text}, *pictures]}

    async def _complete(self, messages: list[Message], extras: Json) -> Completion:
        items = [
            {"role": each.role, "content": each.text} if each.image is None else self.user_item(each.text, each.image)
            for each in messages
        ]
        return await self._create({"input": items}, extras)

    async def _create(self, request: Json, extras: Json) -> Output:
        optional: Json = {}
        if "format" in extras:
            shape = {"type": "json_schema", "name": "reply", "strict": True, "schema": extras["format"]}
            optional["text"] = {"format": shape}
        if "effort" in extras:
            optional["reasoning"] = {"effort": extras["effort"]}
        if "temperature" in extras:
            optional["temperature"] = extras["temperature"]
        raw = await self._client.responses.with_raw_response.create(
            model=self.endpoint.name, store=False, **request, **optional
        )
        body = raw.http_response.json()
        counts = body.get("usage") or {}
        cached = (counts.get("input_tokens_details") or {}).get("cached_tokens")
        usage = usage_of(self.endpoint, counts.get("input_tokens"), counts.get("output_tokens"), cached)
        parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
        refused = next((part["refusal"] for part in parts if part["type"] == "refusal"), None)
        if refused or body.get("status") == "failed":
            self._count(usage)
            raise ModelError(f"{self.endpoint} declined to answer: {str(refused or body.get('error'))[:300]}")
        text = "".join(part.get("text", "") for part in parts)
        return Output(text, usage, body.get("status") == "incomplete", body["output"])

"""Chat Completions: through OpenAI's SDK for any server, and through Groq's and DashScope's own."""

from itertools import groupby
from typing import Any

from omnitool.models.adapter import Adapter, Json
from omnitool.models.base import Completion, Message
from omnitool.models.endpoint import Endpoint
from omnitool.models.prices import usage_of
from omnitool.models.transport import http_client


def sdk_options(endpoint: Endpoint, http: Any) -> Json:
    # With no key of ours, an SDK would look for one in its provider's variables.
    key, retries = endpoint.key or "unused", endpoint.options.model_retries
    return {"api_key": key, "max_retries": retries, "timeout": http.timeout, "http_client": http}


class ChatCompletions(Adapter):
    _counts = ("prompt_tokens", "completion_tokens")

    def _connect(self) -> Any:
        import httpx2
        import openai

        http = http_client(httpx2, self.endpoint, self._meter)
        return openai.AsyncOpenAI(base_url=self.endpoint.url, **sdk_options(self.endpoint, http))

    async def _complete(self, messages: list[Message], extras: Json) -> Completion:
        # Some chat templates insist that roles take turns.
        turns = [
            {"role": role, "content": self._content([*same])} for role, same in groupby(messages, lambda m: m.role)
        ]
        response = await self._create(turns, self._parameters(extras))
        usage = response.usage
        cached = getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", 0)
        sent, received = (getattr(usage, name, None) for name in self._counts)
        used = usage_of(self.endpoint, sent or None, received if sent else None, cached)  # some write 0 for unknown
        if response.choices == []:  # an empty reply, which is asked for again
            return Completion("", used)
        choice = response.choices[0]
        content = choice.message.content
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())
        return Completion(text, used, cut_off=choice.finish_reason == "length")

    async def _create(self, turns: list[Json], parameters: Json) -> Any:
        return await self._client.chat.completions.create(model=self.endpoint.name, messages=turns, **parameters)

    def _parameters(self, extras: Json) -> Json:
        names = {"temperature": "temperature", "effort": "reasoning_effort"}
        parameters = {names[name]: value for name, value in extras.items() if name in names}
        if "format" in extras and self.endpoint.preset.structured == "json":
            parameters["response_format"] = {"type": "json_object"}
        elif "format" in extras:
            shape = {"name": "reply", "strict": True, "schema": extras["format"]}
            parameters["response_format"] = {"type": "json_schema", "json_schema": shape}
        return parameters

    def _content(self, messages: list[Message]) -> str | list[Json]:
        parts: list[Json] = []
        for message in messages:
            if parts and parts[-1]["type"] == "text":
                parts[-1]["text"] += f"\n{message.text}"
            else:
                parts.append({"type": "text", "text": message.text})
            if message.image is not None:
                parts.append({"type": "image_url", "image_url": {"url": self.data_url(message.image)}})
        return parts if len(parts) > 1 else str(parts[0]["text"])


class Groq(ChatCompletions):
    def _connect(self) -> Any:
        import groq
        import httpx

        http = http_client(httpx, self.endpoint, self._meter)
        root = self.endpoint.url.removesuffix("/v1").removesuffix("/openai")
        return groq.AsyncGroq(base_url=root, **sdk_options(self.endpoint, http))


class DashScope(ChatCompletions):
    _counts = ("input_tokens", "output_tokens")

    def _connect(self) -> Any:
        import dashscope
        import httpx

        endpoint = self.endpoint
        self._http = http_client(httpx, endpoint, self._meter)
        options: Json = sdk_options(endpoint, self._http) | {"timeout": endpoint.options.model_timeout}
        protocol = None if endpoint.url.endswith("/api/v1") else "openai"
        return dashscope.AsyncClient(base_url=endpoint.url, protocol=protocol, **options)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _create(self, turns: list[Json], parameters: Json) -> Any:
        if effort := parameters.pop("reasoning_effort", None):
            parameters["enable_thinking"] = effort != "none"
        return await super()._create(turns, parameters)

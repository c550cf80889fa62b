"""What is known of providers and model families, as data. Any model id is accepted."""

import re
from dataclasses import dataclass
from typing import Literal

from omnitool.errors import InputError
from omnitool.models.pictures import Limits
from omnitool.settings.model import Pointing

Wire = Literal["anthropic", "bedrock", "vertex", "responses", "chat", "groq", "dashscope"]
_HOSTED = Limits(edge=3840, patch=32, patches=2500, file_bytes=900_000)


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    url: str = ""
    key_variable: str = ""
    default_model: str = ""
    """A provider that has one is adopted when its key is found."""
    wire: Wire = "chat"
    url_variable: str = ""
    """Default: NAME_BASE_URL."""
    hosts: tuple[str, ...] = ()
    """The provider's other domains, which may get its key too."""
    path: str = "/v1"
    """Added to an address that has none."""
    structured: Literal["schema", "json", ""] = "json"
    pointing: Pointing = "marks"
    limits: Limits = _HOSTED
    prices: str = ""
    """Its name in genai-prices."""
    ports: tuple[int, ...] = ()
    """Where a local server usually listens."""

    @property
    def in_a_cloud(self) -> bool:
        """Its SDK finds the address and the credentials."""
        return self.wire in ("bedrock", "vertex")

    @property
    def needs_key(self) -> bool:
        return bool(self.key_variable) and not self.ports and not self.in_a_cloud


def _local(name: str, title: str, *ports: int) -> Preset:
    url, key_variable = f"http://127.0.0.1:{ports[0]}/v1", f"{name.upper()}_API_KEY" * (name != "ollama")
    return Preset(name, title, url, key_variable, structured="schema", ports=ports)


# In the order in which they are tried when no model is named.
# fmt: off
PRESETS = {preset.name: preset for preset in (
    Preset("anthropic", "Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "claude-sonnet-5-6",
           "anthropic", path="", structured="schema", pointing="native", prices="anthropic"),
    Preset("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.2-sol",
           "responses", structured="schema", pointing="native", prices="openai"),
    Preset("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY",
           "gemini-3.8-flash", path="/v1beta/openai", structured="schema", prices="google"),
    Preset("xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY", "grok-4.7", structured="schema", prices="x-ai"),
    Preset("dashscope", "DashScope", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY",
           "qwen3.8-max", "dashscope", hosts=("dashscope-intl.aliyuncs.com", "maas.aliyuncs.com"),
           path="/compatible-mode/v1", pointing="coordinates"),
    Preset("groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "qwen/qwen3.8-27b", "groq",
           path="/openai/v1", limits=Limits(3840, 32, 2500, 900_000, images=3), prices="groq"),
    Preset("moonshot", "Moonshot", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "kimi-k3",
           hosts=("api.moonshot.cn",), prices="moonshotai"),
    Preset("zhipu", "Zhipu", "https://open.bigmodel.cn/api/paas/v4", "BIGMODEL_API_KEY", "glm-5v-turbo",
           path="/api/paas/v4", prices="zhipuai"),
    Preset("zai", "Z.ai (Zhipu international)", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY", "glm-5v-turbo",
           path="/api/paas/v4", prices="zai"),
    Preset("doubao", "Doubao", "https://ark.cn-beijing.volces.com/api/v3", "ARK_API_KEY",
           "doubao-seed-2-1-pro-260915", path="/api/v3"),
    Preset("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY",
           "anthropic/claude-sonnet-5.5", path="/api/v1", structured="schema", prices="openrouter"),
    Preset("siliconflow", "SiliconFlow", "https://api.siliconflow.cn/v1", "SILICONFLOW_API_KEY",
           hosts=("api.siliconflow.com",)),
    Preset("huggingface", "Hugging Face", "https://router.huggingface.co/v1", "HF_TOKEN",
           url_variable="HF_ENDPOINT_URL", hosts=("endpoints.huggingface.cloud",), structured=""),
    Preset("azure", "Azure OpenAI", "", "AZURE_OPENAI_API_KEY", "", "responses", "AZURE_OPENAI_ENDPOINT",
           ("openai.azure.com", "services.ai.azure.com"), "/openai/v1", "schema", prices="azure"),
    Preset("bedrock", "Anthropic on Bedrock", "", "AWS_BEARER_TOKEN_BEDROCK", "", "bedrock",
           "ANTHROPIC_BEDROCK_BASE_URL", path="", structured="schema", pointing="native", prices="aws"),
    Preset("vertex", "Anthropic on Vertex", "", "GOOGLE_OAUTH_ACCESS_TOKEN", "", "vertex",
           "ANTHROPIC_VERTEX_BASE_URL", structured="schema", pointing="native", prices="google"),
    _local("ollama", "Ollama", 11434),
    _local("lmstudio", "LM Studio", 1234),
    _local("llamacpp", "llama.cpp", 9931, 8080),
    _local("vllm", "vLLM", 8000),
    Preset("compatible", "Any Chat Completions server", path="", structured="", limits=Limits()),
)}
# fmt: on


@dataclass(frozen=True)
class Family:
    pattern: str
    space: str = "pixels"
    limits: Limits | None = None
    computer_tool: str = ""
    takes_temperature: bool = True

    @property
    def bedrock_version(self) -> str:
        """Bedrock serves Claude before 4.7 only under an API version that the SDK no longer sends."""
        return "bedrock-2023-05-31" if self.limits is _OLDER_CLAUDE else ""


_OLDER_CLAUDE = Limits(1568, 28, 1568, 900_000, images=20)
_CLAUDE = Limits(2576, 28, 4784, 900_000, images=20)  # a request with more may only hold small ones
TOOLSET = "computer_toolset_20260801"

# The first that matches a model's id counts.
FAMILIES = (
    Family(r"claude-(haiku|sonnet)-4[-.]5", limits=_OLDER_CLAUDE, computer_tool="computer_20250124"),
    Family(r"claude-\w+-4[-.][56]", limits=_OLDER_CLAUDE, computer_tool="computer_20251124"),
    Family(r"claude-\w+-4[-.]7", limits=_CLAUDE, computer_tool="computer_20251124", takes_temperature=False),
    Family(r"claude", limits=_CLAUDE, computer_tool=TOOLSET, takes_temperature=False),
    Family(r"gpt-(5\.[4-9]|[6-9])", computer_tool="computer", takes_temperature=False),
    Family(r"gpt-5|(^|/)o\d", takes_temperature=False),
    Family(r"gemini-3\.[6-8]-flash", "1000-yx", takes_temperature=False),
    Family(r"gemini", "1000-yx"),
    Family(r"qwen-?2[._]5-?vl|ui-?tars-?1[._]5", "resized"),
    Family(r"qwen-?2-?vl|qwen-?[3-9]|ui-?tars", "1000"),
    Family(r""),
)


def family_of(name: str) -> Family:
    return next(family for family in FAMILIES if re.search(family.pattern, name, re.IGNORECASE))


def find_preset(name: str) -> Preset | None:
    return PRESETS.get(re.sub(r"[ ._-]", "", name.lower()))


def preset_named(name: str) -> Preset:
    if not (preset := find_preset(name)):
        raise InputError(
            f"Unknown provider {name[:40]!r}. Write a model as PROVIDER:NAME, or as compatible:NAME with --base-url. "
            f"The providers: {', '.join(PRESETS)}."
        )
    return preset

"""The models' settings."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, TypeAdapter

from omnitool.settings.base import HttpUrl, Token, Words

SPACES = ("pixels", "1000", "1000-yx", "unit", "resized")
_SIZE = re.compile(r"([1-9]\d{1,4})\s*[x×]\s*([1-9]\d{1,4})")


def size_of(text: str) -> tuple[int, int] | None:
    return (int(match[1]), int(match[2])) if (match := _SIZE.fullmatch(text)) else None


def provider_of(model: str) -> str:
    return model.partition(":")[0].strip().lower()


def split_address(spec: str) -> tuple[str, str | None]:
    """PROVIDER:NAME@URL in its two parts. Only a URL counts, since some models' names hold an @."""
    model, *url = re.split(r"@(?=https?://)", spec, maxsplit=1)
    return model, TypeAdapter(HttpUrl).validate_python(url[0]) if url else None


def _lower(value: Any) -> Any:
    return str(value).strip().lower() if isinstance(value, str | int) else value


def _size(text: str) -> str:
    if not size_of(text):
        raise ValueError("must be a size such as 1280x720")
    return text


def _space(text: str) -> str:
    if text not in SPACES and not size_of(text):
        raise ValueError(f"must be {', '.join(SPACES)}, or a size such as 1920x1080")
    return text


def _price(text: str) -> str:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?\s*/\s*\d{1,6}(\.\d+)?", text):
        raise ValueError("must be dollars for a million tokens in and out, such as 0.5/2")
    return text


def _addressed(specs: tuple[str, ...]) -> tuple[str, ...]:
    for spec in specs:
        split_address(spec)
    return specs


_ANY_CASE = BeforeValidator(_lower)
Pointing = Literal["marks", "coordinates", "native"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
SpaceName = Annotated[str, _ANY_CASE, AfterValidator(_space)]
Models = Annotated[Words, AfterValidator(_addressed)]


class ModelSettings(BaseModel, frozen=True):
    """None leaves the choice to the model's preset."""

    model: str | None = None
    base_url: HttpUrl | None = None
    api_key: Token = None
    discover: bool = True
    """Whether a local server is adopted when no model is named and no key is found."""
    pointing: Annotated[Pointing, _ANY_CASE] | None = None
    coordinates: SpaceName | None = None
    image_size: Annotated[str, _ANY_CASE, AfterValidator(_size)] | None = None
    mode: Annotated[Literal["orchestrated", "plain"], _ANY_CASE] = "orchestrated"
    screenshots: int = Field(default=1, ge=0, le=10)
    temperature: float | None = Field(default=None, ge=0, le=2)
    effort: Annotated[Effort, _ANY_CASE] | None = None
    structured: bool | None = None
    model_timeout: float = Field(default=600, gt=0, allow_inf_nan=False)
    model_retries: int = Field(default=3, ge=0, le=10)
    fallback: Models = ()
    ensemble: Models = ()
    ground_model: str | None = None
    ground_url: HttpUrl | None = None
    ground_api_key: Token = None
    ground_coordinates: SpaceName | None = None
    price: Annotated[str, AfterValidator(_price)] | None = None
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)

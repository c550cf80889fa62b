"""The models' settings."""

from pydantic import BaseModel, Field

from omnitool.settings.base import HttpUrl, Token


class ModelSettings(BaseModel, frozen=True):
    model: str | None = None
    base_url: HttpUrl | None = None
    api_key: Token = None
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)

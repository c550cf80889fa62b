"""A run's budgets, checks and guards."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from omnitool.settings.base import Folder, Texts, Words


class RunSettings(BaseModel, frozen=True):
    run_folder: Folder = Path("tmp/outputs")
    max_steps: int = Field(default=50, ge=1)
    max_seconds: float = Field(default=1800, gt=0, allow_inf_nan=False)
    expect: Texts = ()
    expect_not: Texts = ()
    check: Texts = ()
    """Statements about the final screen, for a model to judge."""
    allow: Words = ()
    confirm: Words = ()
    forbid: Words = ()
    secret: Texts = ()
    """NAME or NAME=LABEL. The values stay in the environment."""
    dry_run: bool = False
    reflect: bool = False
    lessons: bool = True
    code_rounds: Annotated[int, Field(ge=1, le=100)] = 20
    code_seconds: Annotated[float, Field(gt=0, le=600)] = 30

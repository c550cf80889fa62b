"""Opt-in, against a real server and model. docs/models.md says how to start them."""

import os

import numpy as np
import pytest

from omnitool.models.base import Message
from tests.support.providers import Session

URL = os.environ.get("SMOLVLM_URL")


@pytest.mark.anyio
@pytest.mark.skipif(not URL, reason="set SMOLVLM_URL to a `transformers serve` address")
async def test_smolvlm_sees_the_picture():
    red = np.full((64, 64, 3), (255, 0, 0), np.uint8)
    # So small a model only answers a question that comes after its picture.
    request = [Message("user", "", red), Message("user", "What color is this image?")]
    async with Session(model="compatible:HuggingFaceTB/SmolVLM-256M-Instruct", base_url=URL, model_retries=0) as run:
        answer = await run.decider.model.complete(request)
    assert "red" in answer.text.lower()
    assert (answer.usage.calls, answer.usage.cost, run.exchanges[0]["status"]) == (1, None, 200)

"""Settings in, a parser out."""

import asyncio
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from omnitool.parser import Parser
from omnitool.screen import Pixels, Screen
from omnitool.settings import Settings

if TYPE_CHECKING:
    from omniparserserver.pipeline import Pipeline


def make_parser(settings: Settings) -> Parser:
    if settings.parser_url:
        from omnitool.parser_client import HttpParser

        return HttpParser(
            settings.parser_url, settings.parser_token.get_secret_value() if settings.parser_token else None
        )
    return _InProcessParser(settings.icon_folder)


class _InProcessParser:
    """Loads the models at the first parse, once for the process."""

    _loading = threading.Lock()

    def __init__(self, icon_folder: Path | None) -> None:
        self._icon_folder = icon_folder

    async def parse(self, pixels: Pixels) -> Screen:
        return await asyncio.to_thread(self._parse, pixels)

    def _parse(self, pixels: Pixels) -> Screen:
        with self._loading:
            pipeline = _pipeline(self._icon_folder)
        return pipeline.run(pixels)


@cache
def _pipeline(icon_folder: Path | None) -> "Pipeline":
    from omniparserserver.pipeline import Pipeline

    return Pipeline(icon_folder=icon_folder)

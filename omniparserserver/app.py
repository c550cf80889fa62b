"""OmniParser's HTTP API."""

import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import Any

from fastapi import FastAPI, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from omniparserserver.admission import Admission
from omniparserserver.pipeline import Pipeline
from omnitool.errors import ImageTooLarge, InputError
from omnitool.images import decode_image, encode_png
from omnitool.screen import Screen

MAX_BODY_BYTES = 128 * 2**20


class ParseRequest(BaseModel):
    base64_image: str


def create_app(pipeline: Pipeline, token: str | None = None) -> FastAPI:
    # The generated documentation pages load their scripts from the internet.
    app = FastAPI(title="omniparserserver", docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(Admission, token=token)
    worker = ThreadPoolExecutor(1, "parse")  # it decodes too, so that waiting requests hold no pixels

    def parse_file(data: bytes) -> dict[str, Any]:
        start = perf_counter()
        return to_reply(pipeline.run(decode_image(data))) | {"latency": perf_counter() - start}

    async def answer(data: bytes) -> Response:
        reply = await asyncio.wrap_future(worker.submit(parse_file, data))
        return Response(to_json(reply), media_type="application/json")

    @app.get("/probe/")
    async def probe() -> dict[str, str]:
        return {"message": "Omniparser API ready"}

    @app.post("/parse/")
    async def parse(request: ParseRequest) -> Response:
        return await answer(_from_base64(request.base64_image))

    @app.post("/parse/upload/")
    async def upload(file: UploadFile) -> Response:
        return await answer(await file.read())

    @app.exception_handler(InputError)
    async def refuse_image(request: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 413 if isinstance(error, ImageTooLarge) else 400)

    @app.exception_handler(RequestValidationError)
    async def refuse_request(request: Request, error: RequestValidationError) -> JSONResponse:
        # The stock answer repeats the request, which is megabytes long.
        problem = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"}, 422)

    return app


def to_reply(screen: Screen) -> dict[str, Any]:
    marked = base64.b64encode(encode_png(screen.marked)).decode()
    return {"som_image_base64": marked, "parsed_content_list": screen.to_wire()}


def _from_base64(text: str) -> bytes:
    """Takes a data URL and wrapped lines too."""
    payload = text.partition(",")[2] if text.startswith("data:") else text
    try:
        return base64.b64decode("".join(payload.split()), validate=True)
    except ValueError as error:
        raise InputError(f"base64_image is not base64: {error}") from None

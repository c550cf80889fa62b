"""Uploads, which come as a request's whole body."""

from fastapi import Request

import omnitool


async def read_body(request: Request, name: str) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > omnitool.MAX_FILE_BYTES:
            raise omnitool.InputError(f"{name} is over the limit of {omnitool.MAX_FILE_BYTES // 2**20} MB for a file.")
    return bytes(body)

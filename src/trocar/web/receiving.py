"""Uploads: a request's body, streamed to disk."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from trocar.store.served_files import ServedFiles

BINARY_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


@asynccontextmanager
async def received(request: Request, name: str) -> AsyncIterator[Path]:
    """The body as a file of that name, which is erased afterwards unless it has been moved."""
    files: ServedFiles = request.app.state.services.files
    with files.receiving(name) as (path, file):
        if int(request.headers.get("content-length", 0)) > shutil.disk_usage(path).free:
            raise HTTPException(507, f"the library's disk has no room for {name}")
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
        file.close()
        yield path

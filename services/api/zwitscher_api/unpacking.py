"""From a request's body to samples or a picture, by way of a pipe to a process of its own."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from zwitscher.media import upload
from zwitscher.media.upload import Kind, Unpacked

SILENT_SECONDS = 15.0
RECEIVING_SECONDS = 180.0
UNPACKING_SECONDS = 30.0
STATUSES = {"too_large": 413, "unsupported": 415, "damaged": 422}
# A library's threads would each reserve memory that the file is meant to have.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


async def unpack(kind: Kind, request: Request) -> Unpacked:
    """The process starts up while the body is still arriving. The guard has checked its length."""
    if not (length := int(request.headers.get("content-length", 0))):
        raise HTTPException(422, "Send the file as the request's body.")
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the request's body, not a form.")
    program = sys.executable, "-P", "-m", upload.__name__, kind, str(length)
    child = await asyncio.create_subprocess_exec(
        *program, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=os.environ | ONE_THREAD
    )
    try:
        await _feed(child, request)
        unpacked = await _outcome(child)
    finally:
        with suppress(ProcessLookupError):
            if child.returncode is None:
                child.kill()
        await child.communicate()
    if unpacked.fault:
        raise HTTPException(STATUSES[unpacked.fault[0]], unpacked.fault[1])
    return unpacked


async def _feed(child: Process, request: Request) -> None:
    assert child.stdin
    pieces = request.stream()
    try:
        async with asyncio.timeout(RECEIVING_SECONDS):
            while piece := await asyncio.wait_for(anext(pieces, b""), SILENT_SECONDS):
                child.stdin.write(piece)
                await child.stdin.drain()
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The upload stalled, or took too long.") from None
    except ConnectionError:
        pass  # the process has ended, which its outcome shows
    child.stdin.close()


async def _outcome(child: Process) -> Unpacked:
    try:
        output, _ = await asyncio.wait_for(child.communicate(), UNPACKING_SECONDS)
    except TimeoutError:
        raise HTTPException(422, "The file takes too long to unpack.") from None
    if child.returncode:
        raise HTTPException(422, "The file is damaged, or needs too much memory to unpack.")
    return Unpacked.read(output)

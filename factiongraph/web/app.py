"""The routes. Each is a call to the Python interface."""

import asyncio
import gc
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, FastAPI, Query, Request, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from ..api import Graph
from ..errors import FactionGraphError, InputError, NotFound, TooLittleData
from ..ingest.files import frames
from ..jobs.lookup import Answer
from ..records import Account
from . import bodies, explorer
from .guard import ASSETS, Guard

_WARM_UP = 3.0  # seconds
_SOME_MESSAGES = "MATCH (c:Citizen)-[:WROTE]->(m)-[:IN_THREAD]->(t) RETURN c.id, m.id, t.id, m.text LIMIT 200"
_STATUS = {NotFound: 404, TooLittleData: 409, InputError: 422}


def create_app(graph: Graph, token: str, max_bytes: int, home: str, query_seconds: float) -> FastAPI:
    """The manual's scripts are served from here, so that no other host sees the token that is typed into it."""
    app = FastAPIOffline(
        title="factiongraph",
        version=metadata.version("factiongraph"),
        description="Which side is someone on, and why? Press Authorize and give the token.",
        static_url=ASSETS,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.add_middleware(Guard, token=token, max_bytes=max_bytes, home=home)
    app.add_exception_handler(FactionGraphError, _explained)
    app.add_exception_handler(RequestValidationError, _malformed)
    explorer.add_to(app, graph, token, home, query_seconds)
    routes = APIRouter(dependencies=[Security(HTTPBearer(auto_error=False))])  # tells the manual what Guard asks for
    writing = asyncio.Lock()  # posts that wait their turn hold no thread, which a lookup may need

    @routes.get("/lookup", responses={404: {"description": "Nobody has that name. Near names are suggested."}})
    def look_up_a_citizen(name: Annotated[bodies.Name, Query()], source: str | None = None) -> list[Answer]:
        """A stored citizen, by name or id. A name on two platforms gives two answers."""
        return graph.lookup(name, source=source)

    @routes.post("/lookup")
    def look_up_a_newcomer(body: bodies.Newcomer) -> list[Answer]:
        """Someone who is not stored, by their text or by their messages and links. Nothing is stored."""
        return graph.lookup(text=body.text, messages=body.messages, links=body.links, source=body.source)

    @routes.post("/lookup/bulk")
    def look_up_many(body: bodies.Bulk) -> list[Answer]:
        """Stored citizens, and the authors of messages, all from one run. An unknown name has an answer without id."""
        return graph.lookup(body.names, messages=body.messages, links=body.links, source=body.source)

    @routes.post("/threads")
    async def add_threads(body: bodies.Rows) -> list[Account]:
        """Store messages and links, and place newcomers. A repeat is harmless. It waits for other writers."""
        async with writing:
            return await run_in_threadpool(_store, graph, body)

    @routes.get("/status")
    def status() -> dict[str, Any]:
        """What the graph holds, and how stale its labels are."""
        graph.start()
        return graph.status()

    app.include_router(routes)
    return app


def warm_up(graph: Graph) -> None:
    """Read the model and have the server plan and compile the queries, so that the first lookups are quick too."""
    deadline = time.monotonic() + _WARM_UP
    with suppress(InputError):
        graph.lookup(text="")
        for name, parent, thread, text in graph.rows(_SOME_MESSAGES)[1]:
            source, _, native = parent.partition(":")
            message = {"author": "\0", "parent_id": native, "thread_id": thread.partition(":")[2], "text": text}
            graph.lookup(messages=[message], source=source)
            for _ in range(10):
                graph.lookup(name)
            if time.monotonic() > deadline:
                break
    gc.collect()
    gc.freeze()  # else each full collection walks the libraries and the model, in the middle of some request


def _store(graph: Graph, body: bodies.Rows) -> list[Account]:
    if not (tables := [_table(rows) for rows in (body.messages, body.links) if rows]):
        raise InputError("There is nothing to store. Give messages or links.")
    return graph.ingest(*tables, source=body.source or graph.only_source(), reader="table")


def _table(rows: Sequence[Any]) -> pl.DataFrame:
    return pl.concat(frames.of_records(rows)).drop(frames.LINE)


def _explained(request: Request, error: Exception) -> JSONResponse:
    code = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 503)
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, code)


def _malformed(request: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer would repeat all of the input."""
    assert isinstance(error, RequestValidationError)
    faults = (f"{'.'.join(map(str, fault['loc']))[:200]}: {fault['msg']}" for fault in error.errors()[:5])
    return _explained(request, InputError("; ".join(faults)))

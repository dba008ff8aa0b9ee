"""The HTTP interface."""

import os
import secrets
import socket
import sys

lazy import uvicorn

from .. import keys
from ..api import Graph
from ..errors import InputError
lazy from .app import create_app, warm_up

MAX_MEGABYTES = 16
_LEAST_TOKEN = 16


def token(graph: Graph) -> tuple[str, str]:
    """The token that requests must bear, and where it is kept. It is made on first use."""
    if given := os.environ.get("FACTIONGRAPH_TOKEN", "").strip():
        if len(given) < _LEAST_TOKEN:
            raise InputError(f"FACTIONGRAPH_TOKEN is too short to be safe. It needs {_LEAST_TOKEN} or more characters.")
        return given, "FACTIONGRAPH_TOKEN"
    file = graph.location.secret_file("token")
    if not (secret := keys.read_secret(file)):
        graph.location.keep_secret(file, secret := keys.new_secret())
    return secret, str(file)


def serve(
    graph: Graph,
    port: int = 8000,
    host: str = "127.0.0.1",
    max_megabytes: float = MAX_MEGABYTES,
    query_seconds: float = 10,
) -> None:
    """Answer requests until interrupted. Port 0 takes a free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        graph.start()
        secret, place = token(graph)
        notice, graph.progress.show = graph.progress.show, False
        warm_up(graph)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        graph.progress.show = notice
        graph.progress.notice(f"Serving {address}, with its manual at {address}/docs\nThe token is in {place}")
        home = f"/explore/{secrets.token_urlsafe(18)}/"
        # That address opens the study, so it must not reach a log.
        graph.progress.notice(f"Explore: {address}{home}" if sys.stderr.isatty() else f"To explore, open {address}")
        graph.progress.show = False
        app = create_app(graph, secret, int(max_megabytes * 2**20), home, query_seconds)
        # No access log: a lookup's address holds a person's name.
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)).run([listener])

"""Neo4j's jars, downloaded once into the user's cache and checked against the SHA-256 sums in jars.txt."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

lazy from jgo.constants import MAVEN_CENTRAL_URL
lazy from jgo.util import http

from ..downloads import cached
from ..errors import DownloadError
from ..progress import Advance, Progress

_CURE = "Check the network and run the command again, or set FACTIONGRAPH_MAVEN_URL to a mirror of Maven Central."


class Jar(NamedTuple):
    sha256: str
    size: str
    path: str


def neo4j_jars(progress: Progress) -> Path:
    """The folder that holds the server's class path."""
    listing = Path(__file__).with_name("jars.txt").read_text(encoding="ascii")
    jars = [Jar(*line.split()) for line in listing.splitlines()]
    version = next(jar.path.split("/")[-2] for jar in jars if jar.path.startswith("org/neo4j/neo4j/"))

    def fill(folder: Path) -> None:
        size = sum(int(jar.size) for jar in jars)
        progress.notice(
            f"Downloading Neo4j {version} Community ({size / 1e6:.0f} MB) to {folder}, once. "
            "It is separate software, licensed under the GPLv3."
        )
        with progress.step("Downloading Neo4j", size) as advance, ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda jar: _download(jar, folder, advance), jars))  # a failure cancels the rest

    return cached(f"neo4j-{version}-{hashlib.sha256(listing.encode()).hexdigest()[:8]}", fill)


def _download(jar: Jar, folder: Path, advance: Advance) -> None:
    target = folder / jar.path.rsplit("/", 1)[1]
    if not target.exists():
        repository = (os.environ.get("FACTIONGRAPH_MAVEN_URL") or MAVEN_CENTRAL_URL).rstrip("/")
        try:
            reply = http.get(f"{repository}/{jar.path}", timeout=60)
        except OSError as error:
            raise DownloadError(f"Could not download {target.name} ({type(error).__name__}).\n{_CURE}") from error
        if not reply.ok:
            raise DownloadError(f"Could not download {target.name} (HTTP {reply.status_code}).\n{_CURE}")
        if hashlib.sha256(reply.content).hexdigest() != jar.sha256:
            raise DownloadError(f"The download of {target.name} has the wrong checksum and was discarded.\n{_CURE}")
        partial = target.with_suffix(".part")
        partial.write_bytes(reply.content)
        partial.replace(target)
    advance(int(jar.size))

"""The user's download cache, and packages fetched into it from conda-forge."""

import asyncio
import os
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

import platformdirs
from filelock import FileLock
lazy import rattler.package_streaming

from .errors import DownloadError
from .progress import Progress

_MOST_SECONDS = 1800  # for one request


def cache_folder() -> Path:
    return Path(os.environ.get("FACTIONGRAPH_CACHE") or platformdirs.user_cache_dir("factiongraph")).resolve()


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`. If it is not whole yet, `fill` completes it while other processes wait."""
    folder = cache_folder() / name
    whole = folder / ".whole"
    if not whole.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{name}.lock")):
            if not whole.exists():
                fill(folder)
                whole.touch()
    return folder


def conda_package(name: str, version: str, progress: Progress, *, beside: tuple[str, ...] = ()) -> Path:
    """A folder holding a conda-forge package and those of its dependencies named in `beside`.

    Each archive is checked against the SHA-256 in the channel's index.
    """

    def fill(folder: Path) -> None:
        shutil.rmtree(folder)  # whatever an interrupted download left
        folder.mkdir()
        done: Future[None] = Future()

        def fetch() -> None:
            try:
                done.set_result(asyncio.run(_fetch(name, version, beside, folder)))
            except Exception as error:  # py-rattler's errors share no base class
                done.set_exception(error)

        # A thread of its own, because a notebook already runs an event loop in this one. Ctrl-C does not wait for it.
        with progress.step(f"Downloading {name}"):
            threading.Thread(target=fetch, daemon=True).start()
            while not wait([done], timeout=0.2).done:
                pass
        if error := done.exception():
            raise DownloadError(
                f"Could not download {name} from conda-forge: {str(error).strip().partition(chr(10))[0]}\n"
                "Check the network and run the command again, or set FACTIONGRAPH_CONDA_CHANNEL to a mirror."
            ) from error

    return cached(f"{name}-{version}", fill)


async def _fetch(name: str, version: str, beside: tuple[str, ...], folder: Path) -> None:
    work = folder / "work"
    client = rattler.Client.default_client(timeout=_MOST_SECONDS)
    gateway = rattler.Gateway(cache_dir=cache_folder() / "conda-index", client=client)
    channels = [os.environ.get("FACTIONGRAPH_CONDA_CHANNEL") or "conda-forge"]
    spec = f"{name} {version}.*"
    if beside:
        solved = await rattler.solve(channels, [spec], gateway, virtual_packages=rattler.VirtualPackage.detect())
        records = [record for record in solved if record.name.normalized in (name, *beside)]
        await rattler.install(
            records, folder, cache_dir=work, show_progress=False, execute_link_scripts=False, client=client
        )
    else:
        found = await gateway.query(channels, ["noarch"], [spec], recursive=False)
        newest = max((record for subdir in found for record in subdir), key=lambda r: (r.version, r.build_number))
        sha256, _ = await rattler.package_streaming.download_and_extract(client, newest.url, folder)
        if sha256 != newest.sha256:  # unlike `install`, this call compares nothing
            raise ValueError("it has the wrong checksum")
    shutil.rmtree(work, ignore_errors=True)

"""The user's download cache, and packages fetched into it from conda-forge."""

import asyncio
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
from filelock import FileLock

from .errors import DownloadError
from .progress import Progress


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

    py-rattler checks each archive against the SHA-256 in the channel's index.
    """

    def fill(folder: Path) -> None:
        # A thread of its own, because a notebook already runs an event loop in this one.
        with progress.step(f"Downloading {name}"), ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(asyncio.run, _fetch(name, version, beside, folder)).result()
            except Exception as error:  # py-rattler's errors share no base class
                raise DownloadError(
                    f"Could not download {name} from conda-forge: {str(error).strip().splitlines()[0]}\n"
                    "Check the network and run the command again, or set FACTIONGRAPH_CONDA_CHANNEL to a mirror."
                ) from error

    return cached(f"{name}-{version}", fill)


async def _fetch(name: str, version: str, beside: tuple[str, ...], folder: Path) -> None:
    import rattler.package_streaming

    work = folder / "work"
    gateway = rattler.Gateway(cache_dir=cache_folder() / "conda-index")
    channels = [os.environ.get("FACTIONGRAPH_CONDA_CHANNEL") or "conda-forge"]
    spec = f"{name} {version}.*"
    if beside:
        solved = await rattler.solve(channels, [spec], gateway, virtual_packages=rattler.VirtualPackage.detect())
        records = [record for record in solved if record.name.normalized in (name, *beside)]
        await rattler.install(records, folder, cache_dir=work, show_progress=False, execute_link_scripts=False)
    else:
        found = await gateway.query(channels, ["noarch"], [spec], recursive=False)
        newest = max((record for subdir in found for record in subdir), key=lambda r: (r.version, r.build_number))
        await rattler.package_streaming.download_and_extract(rattler.Client(), newest.url, folder, newest.sha256)
    shutil.rmtree(work, ignore_errors=True)

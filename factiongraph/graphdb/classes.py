"""An archive of Neo4j's classes, already parsed and verified, with which Java starts the server in half the time.

The first server lists the classes that it loads, and its watcher makes the archive once it has stopped. Java ignores
an archive that does not suit it.
"""

import hashlib
import os
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

_LEAST = 15_000  # lines; a shorter list is from a server that hardly ran
_LONGEST = 4000  # bytes; Java lists lines that are too long for it to read back


def class_path(jars: Path) -> Path:
    """A manifest that names the jars. With `jars/*`, Java 21 refuses the archive, because one of them names others."""
    path = jars / "manifest.zip"
    if not path.exists():
        with FileLock(f"{path}.lock"):
            if not path.exists():  # an archive suits only the very file that it was made with
                names = "".join(f"  {jar.name}\n" for jar in sorted(jars.glob("*.jar")))
                with zipfile.ZipFile(partial := path.with_suffix(".part"), "w") as manifest:
                    manifest.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\nClass-Path: \n{names}")
                partial.replace(path)
    return path


def archive_for(java: str, jars: Path) -> Path:
    build = hashlib.sha256(os.fsencode(f"{java} {Path(java).stat().st_mtime}")).hexdigest()[:8]
    return jars.with_name(f"{jars.name}-{build}.jsa")


def make(java: str, jars: Path, listing: Path) -> None:
    """Any failure only means that a later server is asked for its list."""
    archive = archive_for(java, jars)
    with suppress(OSError, psutil.Error, subprocess.SubprocessError), FileLock(f"{archive}.lock", timeout=0):
        lines = listing.read_bytes().split(b"\n")[:-1]  # a kill can cut the last
        if archive.exists() or len(lines) < _LEAST:
            return
        listing.write_bytes(b"".join(line + b"\n" for line in lines if len(line) < _LONGEST))
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        partial = archive.with_suffix(".part")
        flags = ["-XX:+UseSerialGC", f"-XX:SharedClassListFile={listing}", f"-XX:SharedArchiveFile={partial}"]
        subprocess.run([java, "-Xshare:dump", *flags, "-cp", class_path(jars)], check=True, timeout=1800)
        partial.replace(archive)

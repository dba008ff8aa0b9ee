"""A Java that Neo4j 5.26 supports: the machine's own, or else one from conda-forge."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ..downloads import conda_package
from ..progress import Progress

SUPPORTED = ("17", "21")
_NOT_FOR_THE_SERVER = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "NEO4J_", "FACTIONGRAPH_")


def find_java(progress: Progress) -> str:
    home = os.environ.get("JAVA_HOME")
    for java in (home and shutil.which("java", path=Path(home, "bin")), shutil.which("java")):
        if java and (found := _suitable(java)):
            return found
    prefix = conda_package("openjdk", "21", progress, beside=("libzlib", "libgcc", "libstdcxx", "libcxx"))
    return str(prefix / ("Library/lib/jvm/bin/java.exe" if os.name == "nt" else "lib/jvm/bin/java"))


def environment() -> dict[str, str]:
    """Without secrets, or options meant for other programs: one could open a port, or clash with our flags."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_FOR_THE_SERVER)}
    # In the C locale, or one that is not installed, Java cannot open a path with an accent.
    return kept | {"LC_ALL": "C.UTF-8"} if sys.platform == "linux" else kept


def _suitable(java: str) -> str | None:
    """The program itself, if it will do. On macOS and Windows, the one on the path is often only a launcher."""
    try:
        command = [java, "-XshowSettings:properties", "-version"]
        said = subprocess.run(command, capture_output=True, timeout=30, check=True, env=environment()).stderr
    except OSError, subprocess.SubprocessError:
        return None
    about = dict(re.findall(r"^ +([\w.]+) = (.*?)\r?$", os.fsdecode(said), re.MULTILINE))
    if about.get("java.specification.version") not in SUPPORTED or about.get("sun.arch.data.model") != "64":
        return None
    return shutil.which("java", path=Path(about["java.home"], "bin")) or java

"""A Java that Neo4j 5.26 supports: the machine's own, or else one from conda-forge."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from ..downloads import conda_package
from ..progress import Progress

SUPPORTED = (17, 21)


def find_java(progress: Progress) -> str:
    home = os.environ.get("JAVA_HOME")
    for java in (home and shutil.which("java", path=Path(home, "bin")), shutil.which("java")):
        if java and _major_version(java) in SUPPORTED:
            return java
    prefix = conda_package("openjdk", "21", progress, beside=("libzlib", "libgcc", "libstdcxx", "libcxx"))
    return str(prefix / ("Library/lib/jvm/bin/java.exe" if os.name == "nt" else "lib/jvm/bin/java"))


def _major_version(java: str) -> int | None:
    try:
        banner = subprocess.run([java, "-version"], capture_output=True, timeout=30, check=True).stderr
    except (OSError, subprocess.SubprocessError):
        return None
    version = re.search(rb'version "(\d+)', banner)
    return int(version[1]) if version else None

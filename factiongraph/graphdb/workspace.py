"""Where a workspace keeps its files, and the settings of its private server."""

import os
import re
import secrets
import shutil
import socket
import time
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from .. import memory
from ..errors import InputError
from ..keys import write_secret

_LEAST_FREE = 64 * memory.MB

_SETTINGS = """\
# Written anew at every start; edits do not last.
server.default_listen_address=127.0.0.1
server.default_advertised_address=127.0.0.1
server.bolt.listen_address=127.0.0.1:{bolt}
server.bolt.advertised_address=127.0.0.1:{bolt}
server.http.listen_address=127.0.0.1:{http}
server.http.advertised_address=127.0.0.1:{http}
server.http_enabled_modules=BROWSER
server.https.enabled=false
server.memory.pagecache.size={cache}m
dbms.usage_report.enabled=false
client.allow_telemetry=false
# Neo4j Browser loads analytics scripts and fonts from the web even so, unless this forbids it.
dbms.security.http_static_content_security_policy_header=default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: \
ws://127.0.0.1:{bolt} http://127.0.0.1:{bolt}; frame-ancestors 'none'
server.directories.import=import
internal.dbms.cypher_ip_blocklist=0.0.0.0/0,::/0
db.tx_log.rotation.retention_policy=keep_none
db.tx_log.rotation.size=32m
db.tx_log.preallocate=false
internal.dbms.bolt.netty_server_shutdown_quiet_period=0
"""


@dataclass(frozen=True)
class Workspace:
    """A folder that holds one study's database."""

    folder: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str] | None) -> Workspace:
        return cls(Path(folder or os.environ.get("FACTIONGRAPH_WORKSPACE") or ".factiongraph").expanduser().resolve())

    @property
    def home(self) -> Path:
        """The server's own folder. Only its owner can enter it."""
        return self.folder / "neo4j"

    @property
    def home_flag(self) -> str:
        return f"--home-dir={self.home}"

    @property
    def restored(self) -> Path:
        """A server's folder from a backup, which has proved whole and is to replace `home`."""
        return self.folder / "neo4j.restored"

    @property
    def never_ran(self) -> Path:
        """This exists until the server first answers. Nothing is stored before that."""
        return self.home / "never-ran"

    @property
    def log(self) -> Path:
        return self.home / "logs" / "console.log"

    @property
    def settings(self) -> Path:
        return self.home / "conf" / "neo4j.conf"

    @property
    def last_use(self) -> Path:
        return self.home / "last-use"

    @property
    def password_file(self) -> Path:
        return self.folder / "password"

    @property
    def exists(self) -> bool:
        return self.password_file.exists()

    def rejects(self, *, create: bool = False) -> Path:
        """The folder for lists of rows that could not be read. Only its owner can enter it."""
        folder = self.folder / "rejects"
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        return folder

    def stored_bytes(self) -> int:
        return sum(file.stat().st_size for file in (self.home / "data" / "databases").rglob("*") if file.is_file())

    def password(self) -> str:
        return self.password_file.read_text(encoding="ascii").strip()

    def lock(self, name: str = "lock") -> BaseFileLock:
        """Held while the server is started or stopped. One thread may take it more than once."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the workspace {self.folder}: {error.strerror}. Choose another folder with --workspace."
            ) from error
        return FileLock(self.folder / name, is_singleton=True)

    def lack_of_space(self) -> str | None:
        """What to tell the user, if the disk is full."""
        if not self.folder.exists() or shutil.disk_usage(self.folder).free >= _LEAST_FREE:
            return None
        return (
            f"The disk of {self.folder} is full. Free some space and run the command again: what was committed is kept."
        )

    def replaced(self) -> list[Path]:
        """The graphs that restores have set aside, each a workspace of its own."""
        return sorted(home.parent for home in self.folder.glob("replaced-*/neo4j"))

    def create(self) -> None:
        """Make whatever is missing, and finish what was interrupted. The caller holds the lock, and no server runs."""
        if self.restored.exists():
            self._take_restored()
        if self.never_ran.exists():  # Neo4j cannot open a store that it was killed in the middle of making
            shutil.rmtree(self.home / "data", ignore_errors=True)
        if not self.exists:
            if (self.home / "data").exists():
                raise InputError(
                    f"{self.home} holds a database, but {self.password_file} is missing. "
                    "Put that file back, or choose another folder with --workspace."
                )
            write_secret(self.password_file, secrets.token_hex(16))
        for folder in (self.home, *(self.home / name for name in ("conf", "import", "logs"))):
            folder.mkdir(mode=0o700, exist_ok=True)
        self.home.chmod(0o700)  # a copy may have lost its modes
        self.password_file.chmod(0o600)
        if not (self.home / "data").exists():
            self.never_ran.touch()
        (self.home / ".gitignore").write_text("*\n")
        if not (self.folder / ".gitignore").exists():
            (self.folder / ".gitignore").write_text("/.gitignore\n/*lock\n/password\n")

    def _take_restored(self) -> None:
        """Each step is a rename or can be repeated, so after a kill the next start goes on from there."""
        if (self.home / "data").exists():
            aside = self.folder / time.strftime("replaced-%Y%m%d-%H%M%S", time.gmtime())
            aside.mkdir(mode=0o700, exist_ok=True)
            (aside / ".gitignore").write_text("*\n")
            if self.exists:
                shutil.copy2(self.password_file, aside)
            self.home.rename(aside / self.home.name)
        shutil.rmtree(self.home, ignore_errors=True)
        write_secret(self.password_file, (self.restored / "password").read_text(encoding="ascii").strip())
        self.restored.rename(self.home)
        (self.home / "password").unlink()

    def ports(self) -> dict[str, int]:
        """The `bolt` and `http` ports of the latest start."""
        text = self.settings.read_text(encoding="ascii") if self.settings.exists() else ""
        return {name: int(port) for name, port in re.findall(r"server\.(\w+)\.listen_address=\S+:(\d+)", text)}

    def configure(self) -> None:
        """Write the settings, keeping the last ports where they are free, so that open clients reconnect."""
        last = self.ports()
        with _bind(last.get("bolt", 0)) as bolt, _bind(last.get("http", 0)) as http:
            ports = {"bolt": bolt.getsockname()[1], "http": http.getsockname()[1]}
        cache = memory.page_cache(self.stored_bytes()) // memory.MB
        self.settings.write_text(_SETTINGS.format(cache=cache, **ports), encoding="ascii")


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))

"""Where a workspace keeps its files, and the settings of its private server."""

import os
import re
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

from .. import memory
from ..errors import InputError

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
    def at(cls, folder: str | os.PathLike[str] | None) -> "Workspace":
        return cls(Path(folder or os.environ.get("FACTIONGRAPH_WORKSPACE") or ".factiongraph").expanduser().resolve())

    @property
    def home(self) -> Path:
        """The server's own folder. Only its owner can enter it."""
        return self.folder / "neo4j"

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

    def create(self) -> None:
        """Make whatever is missing. The caller holds the workspace's lock."""
        if not self.exists:
            if (self.home / "data").exists():
                raise InputError(
                    f"{self.home} holds a database, but {self.password_file} is missing. "
                    "Put that file back, or choose another folder with --workspace."
                )
            fresh = self.password_file.with_suffix(".new")
            fresh.touch(mode=0o600)
            fresh.write_text(secrets.token_hex(16), encoding="ascii")
            fresh.replace(self.password_file)
        self.home.mkdir(mode=0o700, exist_ok=True)
        for name in ("conf", "import", "logs"):
            (self.home / name).mkdir(exist_ok=True)
        (self.home / ".gitignore").write_text("*\n")
        if not (self.folder / ".gitignore").exists():
            (self.folder / ".gitignore").write_text("/.gitignore\n/lock\n/password\n")

    def ports(self) -> dict[str, int]:
        """The `bolt` and `http` ports of the latest start."""
        text = self.settings.read_text() if self.settings.exists() else ""
        return {name: int(port) for name, port in re.findall(r"server\.(\w+)\.listen_address=\S+:(\d+)", text)}

    def configure(self) -> None:
        """Write the settings, keeping the last ports where they are free, so that open clients reconnect."""
        last = self.ports()
        with _bind(last.get("bolt", 0)) as bolt, _bind(last.get("http", 0)) as http:
            ports = {"bolt": bolt.getsockname()[1], "http": http.getsockname()[1]}
        self.settings.write_text(_SETTINGS.format(cache=memory.page_cache(self.stored_bytes()) // 2**20, **ports))


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))

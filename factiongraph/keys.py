"""The secrets that live outside the database: the key behind pseudonyms and erasures, and the HTTP token."""

import hashlib
import os
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)

    def digest(self, kind: str, value: str) -> str:
        """A hash that nobody without the key can compute, and so cannot test a guess against."""
        return hashlib.blake2b(value.encode(), digest_size=12, key=self._bytes, person=kind.encode()).hexdigest()

    @cached_property
    def _bytes(self) -> bytes:
        return hashlib.blake2b(self.secret.encode()).digest()

    def pseudonym(self, name: str) -> str:
        return "p" + self.digest("pseudonym", name)[:14]

    @property
    def fingerprint(self) -> str:
        return self.digest("fingerprint", "")


def new_secret() -> str:
    return secrets.token_hex(32)


def read_secret(file: Path) -> str | None:
    return file.read_text(encoding="utf-8-sig").strip() or None if file.exists() else None


def write_secret(file: Path, secret: str) -> None:
    """Only its owner can read it. It is on the disk before anything that depends on it is committed."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    fresh = file.with_name(f"{file.name}.{os.getpid()}")
    fresh.touch(mode=0o600)
    with fresh.open("w", encoding="ascii") as stream:
        stream.write(secret + "\n")
        stream.flush()
        os.fsync(stream.fileno())
    fresh.replace(file)

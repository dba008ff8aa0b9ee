"""Give damaged input to the readers or the HTTP API for a while, and report each kind of unexplained failure.

    python scripts/fuzz.py readers FOLDER [--minutes 5] [--seed 0]      FOLDER holds sample exports
    python scripts/fuzz.py http                                         on a workspace and a server of its own

An input of each kind is kept in the folder --found.
"""

import argparse
import json
import random
import re
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import factiongraph
from factiongraph.demo import debate
from factiongraph.ingest.options import Options
from factiongraph.ingest.tables import read_all
from factiongraph.progress import Progress

TEXTS = ["", " ", "\0", "\ud800", "-1", "1e999", "nan", "9" * 30, "x" * 9000, "0000-00-00", "9999-12-31T23:59:59-23:59"]
TEXTS += ["<a href='http://[", "'\"`\\", "a:b", "@", "é\u202e😀", "&#xD800;", "=?x?b?=?=", "[deleted]", "*", "AND ("]
ODD = [*TEXTS, None, True, 0, -1, 2**63, 10**30, 1.5, 1e308, [], {}, [None], [[1]], ["a"], {"a": None}, [{}]]
TOKEN = re.compile(rb'"[^"\n]{0,200}"|(?<=>)[^<\n]{1,200}(?=<)|[^\s,;"<>]+')
SLOW = 20  # seconds

Trial = tuple[str, bytes, Callable[[], None]]  # a name for the input, its bytes, and what tries it


def altered(value: Any, chance: random.Random) -> Any:
    """JSON with one of its parts dropped, or replaced by something odd."""
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.1:
        return chance.choice(ODD)
    copy = value.copy()
    key = chance.choice(list(copy)) if isinstance(copy, dict) else chance.randrange(len(copy))
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = altered(copy[key], chance)
    return copy


def damaged(data: bytes, chance: random.Random) -> bytes:
    lines = data.splitlines(keepends=True) or [b""]
    place, line = chance.randrange(len(data) + 1), chance.randrange(len(lines))
    if chance.random() < 0.85:
        with suppress(ValueError):
            return json.dumps(altered(json.loads(data), chance)).encode()
        with suppress(ValueError):
            lines[line] = json.dumps(altered(json.loads(lines[line]), chance)).encode() + b"\n"
            return b"".join(lines)
        if token := TOKEN.search(data, place):
            odd = chance.choice(TEXTS).encode(errors="surrogatepass")
            return data[: token.start()] + (b'"%s"' % odd if token[0][:1] == b'"' else odd) + data[token.end() :]
    return chance.choice(
        [
            data[:place],
            data[:place] + chance.randbytes(3) + data[place + 3 :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
        ]
    )


def readers(samples: Path, scratch: Path, chance: random.Random) -> Iterator[Trial]:
    files = sorted(file for file in samples.rglob("*") if file.is_file() and file.parent != samples)

    def read(file: Path) -> None:
        with suppress(factiongraph.InputError), tempfile.TemporaryDirectory() as folder:
            for item in read_all([file], Options(), Path(folder), Progress()):
                for table in item.tables:
                    for batch in table.batches() if hasattr(table, "batches") else ():
                        json.dumps(getattr(batch, "messages", batch), ensure_ascii=False).encode()  # it can be stored

    while True:
        data = (sample := chance.choice(files)).read_bytes()
        for _ in range(chance.choice([1, 2, 5, 20])):
            data = damaged(data, chance)
        (file := scratch / sample.name).write_bytes(data)
        yield sample.name, data, lambda file=file: read(file)


def http(samples: None, scratch: Path, chance: random.Random) -> Iterator[Trial]:
    from fastapi.testclient import TestClient

    from factiongraph.web.app import create_app

    said = {"id": "n1", "thread_id": "t", "parent_id": "17", "author": "new", "author_id": 5, "text": "our @heritage"}
    said |= {"wall": "w", "title": "t", "created_at": "2026-01-02T03:04:05Z", "edited_at": None, "more": 1}
    rows = {"messages": [said], "links": [{"source": "new", "target": "user00007", "weight": 1, "kind": "follows"}]}
    bodies = {
        "/lookup": rows,
        "/threads": rows | {"source": "default"},
        "/lookup/bulk": rows | {"names": ["user00007"]},
    }
    usual = ["0", "1", "faction", "cluster", "user00007", "default:user00007", "default:1", "heritage", "RETURN 1"]
    usual += ["members", "search", "citizen", "sample"]
    with factiongraph.open(scratch / "workspace") as graph:
        try:
            graph.analyze(debate.write(scratch, 600), quick=True)
            app = create_app(graph, "t" * 16, 2**20, "/explore/", 2)
            client = TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {'t' * 16}"})
            pages = ["/lookup", *(f"/explore/{page}" for page in ("group", "citizen", "thread", "entity", "search"))]
            forms = ["/explore/lookup", "/explore/cypher"]
            keys = ("label", "id", "skip", "name", "source", "q", "text", "cypher", "question", "faction", "limit")

            def ask(method: str, path: str, **request: Any) -> None:
                reply = client.request(method, path, **request)
                if reply.status_code >= 500:
                    raise RuntimeError(f"{path}: {reply.status_code} {re.sub('<[^>]*>', '', reply.text)[-200:]}")

            while True:
                if chance.random() < 0.6:
                    body = bodies[path := chance.choice(list(bodies))] | {
                        "messages": [said | {"id": chance.random().hex()}]
                    }
                    for _ in range(chance.choice([1, 1, 3])):
                        body = altered(body, chance)
                    request = {"content": json.dumps(body), "headers": {"Content-Type": "application/json"}}
                else:
                    path = chance.choice(pages + forms)
                    fields = {key: chance.choice(chance.choice([usual, TEXTS])) for key in chance.sample(keys, 9)}
                    encoded = {key: text.encode(errors="replace").decode()[:3000] for key, text in fields.items()}
                    request = {"data" if path in forms else "params": encoded}
                method = "GET" if "params" in request else "POST"
                yield (
                    "request.json",
                    json.dumps([path, request]).encode(),
                    lambda m=method, p=path, r=request: ask(m, p, **r),
                )
        finally:
            graph.stop()


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("target", choices=("readers", "http"))
    options.add_argument("samples", nargs="?", type=Path)
    options.add_argument("--minutes", type=float, default=5)
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--found", type=Path, default=Path("fuzz-found"))
    given, kinds = options.parse_args(), Counter()
    end, tried = time.monotonic() + 60 * given.minutes, 0
    with tempfile.TemporaryDirectory() as scratch:
        trials = globals()[given.target](given.samples, Path(scratch), random.Random(given.seed))
        while (began := time.monotonic()) < end:
            name, data, attempt = next(trials)
            tried, began = tried + 1, time.monotonic()
            try:
                attempt()
                assert time.monotonic() - began < SLOW, "slow"
            except KeyboardInterrupt:
                break
            except BaseException as error:  # a panic in Rust is no Exception
                ours = [
                    frame for frame in traceback.extract_tb(error.__traceback__) if "factiongraph/" in frame.filename
                ]
                where = (
                    f"{ours[-1].filename.rpartition('factiongraph/')[2]}:{ours[-1].lineno}" if ours else str(error)[:90]
                )
                kinds[kind := f"{type(error).__name__} at {where}"] += 1
                if kinds[kind] == 1:
                    given.found.mkdir(exist_ok=True)
                    (kept := given.found / f"{given.seed}-{tried}-{name}").write_bytes(data)
                    print(f"{kind}: {error!r:.250} ({kept})", flush=True)
        trials.close()
    print(f"{tried:,} inputs, {kinds.total():,} failures of {len(kinds)} kinds")


if __name__ == "__main__":
    main()

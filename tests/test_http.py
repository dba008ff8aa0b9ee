import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from helpers import serving, snapshot, value


@pytest.fixture
def client(fitted):
    with serving("--max-megabytes", "1") as (address, token, pid):
        assert {link.laddr.ip for link in psutil.Process(pid).net_connections() if link.status == "LISTEN"} == {
            "127.0.0.1"
        }
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
            yield client


def test_lookups_posts_and_a_new_run_without_a_restart(client, fitted, halves):
    name, late = halves[0]["author"][0], halves[1].to_dicts()
    assert client.get("/lookup", params={"name": name}).json() == [vars(fitted.lookup(name)[0])]
    unknown = client.get("/lookup", params={"name": name + "x"})
    assert unknown.status_code == 404 and name in unknown.json()["detail"]
    text = halves[1]["text"].head(5).str.join(" ")[0]
    assert client.post("/lookup", json={"text": text}).json() == [vars(fitted.lookup(text=text)[0])]
    bulk = client.post("/lookup/bulk", json={"names": [name, "nobody"], "messages": late}).json()
    assert bulk == [vars(answer) for answer in fitted.lookup([name, "nobody"], messages=late)]

    with ThreadPoolExecutor() as pool:
        posts = list(pool.map(lambda _: client.post("/threads", json={"messages": late}).json()[0], range(3)))
    assert sorted(post["added"] for post in posts) == [0, 0, len(late)]
    assert value(fitted, "MATCH (m:Message) RETURN count(m.createdAt)") == sum(map(len, halves))
    newcomer = next(answer["name"] for answer in bulk if answer["basis"] == "unstored")
    assert client.get("/lookup", params={"name": newcomer}).json()[0]["basis"] == "placed"
    assert client.get("/status").json()["refit"]

    (findings,) = fitted.refit()
    assert client.post("/lookup", json={"text": text}).json()[0]["run"] == findings.run
    assert client.get("/lookup", params={"name": newcomer}).json()[0]["basis"] == "fitted"


def test_requests_are_guarded(client, fitted):
    before, paths = snapshot(fitted), client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/lookup", "/lookup/bulk", "/threads", "/status"}
    for path, methods in paths.items():
        for method in methods:
            for header in ("", "Bearer wrong", "Bearer é".encode()):
                assert client.request(method, path, headers={"Authorization": header}).status_code == 401
    page = client.get("/docs", headers={"Authorization": ""}).text
    assert "https://" not in page and client.get(re.search(r'src="(.*?)"', page)[1]).status_code == 200

    json = {"Content-Type": "application/json"}
    assert client.post("/lookup", json={"text": "x" * 2**20}).status_code == 413
    assert client.post("/threads", content=(b" " * 2**16 for _ in range(20)), headers=json).status_code == 413
    for path in ("/lookup", "/lookup/bulk", "/threads"):
        for body in (
            *(
                "{}",
                "[",
                "[" * 50_000,
                '{"txet": "x"}',
                '{"messages": [{}]}',
                '{"source": "a:b", "messages": [{"text": "x"}]}',
            ),
            *(
                '{"links": [{"source": "a", "target": "b", "weight": NaN}]}',
                '{"messages": [{"author": []}], "\\ud800": 1}',
            ),
        ):
            assert client.post(path, content=body, headers=json).status_code in (400, 422), (path, body[:80])
    odd = '{"messages": [{"id": 1, "parent_id": 1, "author": "\\ud800\\u0000", "text": "\\udfff", '
    odd += '"created_at": "0001-01-01T00:00:00"}]}'
    assert client.post("/lookup", content=odd, headers=json).json()[0]["faction"] is None
    assert snapshot(fitted) == before

"""The explorer's pages. They only read.

They lie under a secret address that is new at each start. A cookie would be sent for other sites on this machine too.
"""

import hmac
import re
import threading
from collections.abc import Callable
from itertools import groupby
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from .. import queries
from ..api import Graph
from ..errors import FactionGraphError, NotFound, TooLittleData
from ..graphdb import fits, query, schema, summaries
from ..jobs import library, overview, speech
from ..jobs.lookup import Answer
from ..methods import BY_LABEL
from ..views import pages
from ..views.palette import Palette
from ..views.report import Report

_HEADERS = {
    "Content-Security-Policy": f"{pages.POLICY}; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    **dict.fromkeys(("Cross-Origin-Opener-Policy", "Cross-Origin-Resource-Policy"), "same-origin"),
}
_MOST_ROWS, _STEP = 500, 25


async def _form(request: Request) -> dict[str, str]:
    sent = (await request.body()).decode(errors="replace") if request.method == "POST" else ""
    return dict(request.query_params) | dict(parse_qsl(sent))


Form = Annotated[dict[str, str], Depends(_form)]
Skip = Annotated[int, Query(ge=0, lt=2**31)]


def add_to(app: FastAPI, graph: Graph, token: str, home: str, seconds: float) -> None:
    """`home` is the secret address. The page at / leads there whoever has the token."""
    explorer, routes = Explorer(graph, home, seconds), APIRouter(include_in_schema=False)

    @routes.api_route("/", methods=["GET", "POST"])
    def door(request: Request, form: Form) -> Response:
        given = form.get("token", "").strip() or request.headers.get("authorization", "").partition(" ")[2]
        if hmac.compare_digest(given.encode(), token.encode()):
            return RedirectResponse(home, 303, _HEADERS)
        return HTMLResponse(pages.render("door", problem=given and "That is not the token."), headers=_HEADERS)

    @routes.get(home)
    def findings() -> Response:
        return explorer.answer(explorer.findings)

    @routes.get(f"{home}group")
    def group(label: str, id: int, skip: Skip = 0) -> Response:
        return explorer.answer(explorer.group, label, id, skip)

    @routes.get(f"{home}citizen")
    def citizen(id: str, skip: Skip = 0) -> Response:
        return explorer.answer(explorer.citizen, id, skip)

    @routes.get(f"{home}thread")
    def thread(id: str, skip: Skip = 0) -> Response:
        return explorer.answer(explorer.thread, id, skip)

    @routes.get(f"{home}entity")
    def entity(name: str) -> Response:
        return explorer.answer(explorer.entity, name)

    @routes.get(f"{home}search")
    def search(q: str = "") -> Response:
        return explorer.answer(explorer.search, q.strip())

    @routes.api_route(f"{home}lookup", methods=["GET", "POST"])
    def lookup(form: Form) -> Response:
        return explorer.answer(explorer.lookup, form.get("name", "").strip(), form.get("text", ""))

    @routes.api_route(f"{home}cypher", methods=["GET", "POST"])
    def cypher(form: Form) -> Response:
        return explorer.answer(explorer.cypher, form)

    app.include_router(routes)


class Explorer:
    def __init__(self, graph: Graph, home: str, seconds: float) -> None:
        self._graph, self._home, self._seconds = graph, home, seconds
        self._findings: tuple[Any, str] = None, ""  # the page, with the revision that it shows
        self._drawing = threading.Lock()

    def link(self, page: str, **parameters: Any) -> str:
        return self._home + page + (f"?{urlencode(parameters)}" if parameters else "")

    def answer(self, page: Callable[..., str], *arguments: Any) -> Response:
        try:
            return HTMLResponse(page(*arguments), headers=_HEADERS)
        except FactionGraphError as error:
            code = 404 if isinstance(error, NotFound) else 200 if isinstance(error, TooLittleData) else 503
            return HTMLResponse(pages.render("problem", self.link, problem=str(error)), code, _HEADERS)

    def findings(self) -> str:
        with self._drawing:
            db = self._graph.database()
            state = schema.marker(db).get("dataRevision"), fits.about(db, current=True)
            if self._findings[0] != state:
                self._findings = state, Report(overview.read(db), names=True, link=self.link).render("report", page="")
            return self._findings[1]

    def group(self, label: str, id: int, skip: int) -> str:
        groups = summaries.groups(self._graph.database(), BY_LABEL[label].summary) if label in BY_LABEL else []
        if not (group := next((group for group in groups if group["id"] == id), None)):
            raise NotFound(f"There is no {label} {id} now. A later run may have replaced it.")
        members = self._ask("members", label=label, faction=id, skip=skip, limit=_STEP)
        central = self._ask("central-conversations", label=label, faction=id)
        return self._page("group", Palette(label, groups), group=group, members=members, central=central, skip=skip)

    def citizen(self, id: str, skip: int) -> str:
        if not (found := [row for row in self._ask("citizen", name=id) if row["citizen"] == id]):
            raise NotFound("There is no such citizen.")
        try:
            answer = self._graph.lookup(id)[0]
        except (TooLittleData, NotFound) as lack:
            answer = Answer(id, reasons=[str(lack)])
        similar = self._ask("similar-citizens", name=id, limit=5)
        messages = self._ask("citizen-messages", name=id, skip=skip, limit=_STEP)
        return self._page("citizen", citizen=found[0], answer=answer, similar=similar, messages=messages, skip=skip)

    def thread(self, id: str, skip: int) -> str:
        if not (rows := self._ask("thread", id=id, skip=skip, limit=_STEP)):
            raise NotFound("There are no more messages in this thread." if skip else "There is no such thread.")
        return self._page("thread", id=id, rows=rows, skip=skip)

    def entity(self, name: str) -> str:
        if not (rows := self._ask("entity", name=name, limit=4)):
            raise NotFound("No citizen mentions this.")
        rows = [row for row in rows if row["entity"] == rows[0]["entity"]]
        words = speech.around(self._graph.database(), rows[0]["entity"])
        return self._page("entity", rows=rows, sides=_sides(rows, rows[0]["entity"].split()[-1]), words=words)

    def search(self, sought: str) -> str:
        named = summaries.named_like(self._graph.database(), sought, 10) if sought else {}
        sides = _sides(self._ask("search", text=sought), sought) if sought else []
        return self._page("search", None, sought=sought, sides=sides, **named)

    def lookup(self, name: str, text: str) -> str:
        answers: list[Answer] = []
        problem = None
        try:
            answers = self._graph.lookup(text=text) if text else self._graph.lookup(name) if name else answers
        except (NotFound, TooLittleData) as error:
            problem = str(error)
        return self._page("lookup", name=name, text=text, answers=answers, problem=problem)

    def cypher(self, form: dict[str, str]) -> str:
        """A question of the library with its parameters, or the user's own Cypher."""
        db, question = self._graph.database(), queries.catalogue().get(form.pop("question", ""))
        cypher = question.text if question else form.get("cypher", "")
        result: tuple[list[str], list[list[Any]]] = [], []
        problem = None
        try:
            if question:
                cypher, result = question.filled(form), library.run(db, question, form, self._seconds)
            elif cypher.strip():
                result = query.run_guarded(db, cypher, self._seconds, _MOST_ROWS)
        except FactionGraphError as error:
            problem = str(error)
        return self._page(
            "cypher",
            question=question,
            given=form,
            cypher=cypher or "MATCH (c:Citizen)\nRETURN c.factionName, count(*), avg(c.factionConfidence)",
            columns=result[0],
            rows=result[1],
            problem=problem,
            seconds=self._seconds,
            most=_MOST_ROWS,
            topics=queries.TOPICS,
            library=list(queries.catalogue().values()),
        )

    def _ask(self, question: str, /, **given: Any) -> library.Rows:
        return library.ask(self._graph.database(), question, self._seconds, **given)

    def _page(self, template: str, palette: Palette | None = None, **context: Any) -> str:
        palette = palette or Palette("faction", summaries.groups(self._graph.database(), "Faction"))
        return pages.render(template, self.link, page=template, palette=palette, step=_STEP, **context)


def _sides(rows: library.Rows, sought: str) -> list[tuple[int | None, library.Rows]]:
    """Rows by faction, each text cut to the part that has what was sought."""
    pattern = re.compile(re.escape(sought), re.IGNORECASE)
    cut = [row | {"text": speech.passage(row["text"] or "", pattern, 160)} for row in rows]
    return [(faction, list(own)) for faction, own in groupby(cut, lambda row: row["faction"])]

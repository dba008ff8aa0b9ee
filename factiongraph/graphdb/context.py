"""What placing a few people needs from the graph around them. Each query's cost follows them, not the graph's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..records import Link, Message
from .connection import Database

_OPENING = """CASE WHEN EXISTS { (:Post {id: t.id})-[:IN_THREAD]->(t) } THEN t.id
    WHEN t.inferred THEN COLLECT { MATCH (t)<-[:IN_THREAD]-(p:Post) RETURN p.id LIMIT 1 }[0] END"""
_AROUND = f"""
WITH COLLECT {{
    UNWIND $threads AS id MATCH (t:Thread {{id: id}})
    RETURN [id, t.title, [(t)-[:ON_WALL]->(w) | w.name][0], {_OPENING}]
}} AS threads
RETURN threads, COLLECT {{
    UNWIND $messages + [thread IN threads | thread[3]] AS id WITH DISTINCT id
    MATCH (m:Message {{id: id}})-[:IN_THREAD]->(t) OPTIONAL MATCH (c)-[:WROTE]->(m)
    RETURN [id, t.id, c.id, c.name, m:Post, m.createdAt.epochMillis]
}}, COLLECT {{ UNWIND $handles AS handle MATCH (c:Citizen {{handle: handle}}) RETURN [handle, c.id, c.name] }}"""
_EVIDENCE = """
CALL () {
    UNWIND $citizens AS id MATCH (c:Citizen {id: id})
    CALL (c) {
        MATCH (c)-[:WROTE]->(m) RETURN m
        UNION ALL MATCH (c)-[:WROTE]->()<-[:REPLY_TO]-(m) RETURN m
        UNION ALL MATCH (c)<-[:ADDRESSES]-(m) RETURN m
        UNION ALL MATCH (c)-[:WROTE]->(:Post)-[:IN_THREAD]->()<-[:IN_THREAD]-(m) WHERE m.parentId IS NULL RETURN m
    }
    RETURN m
    UNION UNWIND $threads AS id MATCH (:Thread {id: id})<-[:IN_THREAD]-(m) RETURN m
}
MATCH (m)-[:IN_THREAD]->(t) OPTIONAL MATCH (c)-[:WROTE]->(m)
RETURN collect([m.id, t.id, m.parentId, c.id, m.createdAt.epochMillis, m.text, m.quotedFrom, c.name, m:Post])"""
_LINKS = """UNWIND $citizens AS id MATCH (:Citizen {id: id})-[link:LINKS_TO]-() WITH DISTINCT link
WITH link, startNode(link) AS a, endNode(link) AS b
RETURN collect([a.id, b.id, coalesce(link.kind, 'link'), toFloat(coalesce(link.weight, 1)), a.name, b.name])"""
_CONCERNED = f"""
WITH COLLECT {{ UNWIND $messages AS id MATCH (m:Message {{id: id}}) RETURN m }} AS messages
WITH messages, COLLECT {{ UNWIND messages AS m MATCH (m)-[:IN_THREAD]->(t) RETURN DISTINCT t }} AS threads
RETURN [t IN threads | t.id], COLLECT {{
    UNWIND messages AS m MATCH (m)-[:REPLY_TO]-()<-[:WROTE]-(c) RETURN c.id AS id
    UNION UNWIND messages AS m MATCH (m)-[:ADDRESSES]->(c) RETURN c.id AS id
    UNION UNWIND threads AS t WITH {_OPENING} AS post MATCH (:Message {{id: post}})<-[:WROTE]-(c) RETURN c.id AS id
    UNION UNWIND messages AS m MATCH (m:Post)-[:IN_THREAD]->()<-[:IN_THREAD]-()<-[:WROTE]-(c) RETURN c.id AS id
}}"""


@dataclass
class Said:
    """Messages and links, stored or not, with the names of the people in them."""

    messages: list[Message]
    links: list[Link]
    names: dict[str, str]
    posts: set[str]


@dataclass
class Around:
    threads: list[list[Any]]  # id, title, wall's name, opening post
    messages: list[list[Any]]  # id, thread, author, author's name, whether it is a post, time
    handles: list[list[str]]  # handle, citizen, name


def around(db: Database, messages: Sequence[str], threads: Sequence[str], handles: Sequence[str]) -> Around:
    """Those of these that are stored, and the threads' opening posts."""
    return Around(*db.read(_AROUND, messages=messages, threads=threads, handles=handles)[0])


def evidence(db: Database, citizens: Sequence[str], threads: Sequence[str]) -> Said:
    """All that these citizens said or were told, and all that was said in these threads."""
    said = Said([], [], {}, set())
    for id, thread, parent, author, at, text, quoted_from, name, post in sorted(
        db.column(_EVIDENCE, citizens=citizens, threads=threads)
    ):
        said.messages.append(Message(id, thread, False, parent, author, at, None, text, None, {}, quoted_from))
        if author:
            said.names[author] = name
        if post:
            said.posts.add(id)
    for source, target, kind, weight, *names in sorted(db.column(_LINKS, citizens=citizens)):
        said.links.append(Link(source, target, kind, weight))
        said.names.update(zip((source, target), names, strict=True))
    return said


def concerned(db: Database, messages: Sequence[str]) -> tuple[list[str], list[str]]:
    """The threads of these messages, and the citizens besides their authors for whom they are evidence."""
    threads, citizens = db.read(_CONCERNED, messages=messages)[0]
    return threads, citizens


def every(db: Database, label: str) -> list[str]:
    return db.column(f"MATCH (n:{label}) RETURN collect(n.id)")

"""What placing a few people needs from the graph around them. Each query's cost follows them, not the graph's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..records import Link, Message
from .connection import Database

_OPENING = """CASE WHEN EXISTS { (:Post {id: t.id})-[:IN_THREAD]->(t) } THEN t.id
    WHEN t.inferred THEN COLLECT { MATCH (t)<-[:IN_THREAD]-(p:Post) RETURN p.id LIMIT 1 }[0] END"""
# No list is carried from one part of a query to the next: Neo4j would count its memory again for every row.
_MESSAGE = "[m.id, t.id, c.id, c.name, m:Post, m.createdAt.epochMillis]"
_AROUND = f"""RETURN COLLECT {{
    UNWIND $threads AS id MATCH (t:Thread {{id: id}}) WITH t, {_OPENING} AS post
    OPTIONAL MATCH (m:Message {{id: post}}) OPTIONAL MATCH (c)-[:WROTE]->(m)
    RETURN [t.id, [(t)-[:ON_WALL]->(w) | w.name][0], {_MESSAGE}]
}}, COLLECT {{
    UNWIND $messages AS id MATCH (m:Message {{id: id}})-[:IN_THREAD]->(t) OPTIONAL MATCH (c)-[:WROTE]->(m)
    RETURN {_MESSAGE}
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
RETURN collect([m.id, t.id, m.parentId, c.id, m.createdAt.epochMillis, m.text, m.quotedFrom, c.name, m:Post,
    CASE WHEN m:Post THEN t.title END])"""
_LINKS = """UNWIND $citizens AS id MATCH (:Citizen {id: id})-[link:LINKS_TO]-() WITH DISTINCT link
WITH link, startNode(link) AS a, endNode(link) AS b
RETURN collect([a.id, b.id, coalesce(link.kind, 'link'), toFloat(coalesce(link.weight, 1)), a.name, b.name])"""
_EACH = "UNWIND $messages AS given MATCH (m:Message {id: given})"
_CONCERNED = f"""RETURN COLLECT {{ {_EACH}-[:IN_THREAD]->(t) RETURN DISTINCT t.id }}, COLLECT {{
    {_EACH}-[:REPLY_TO]-()<-[:WROTE]-(c) RETURN c.id AS id
    UNION {_EACH}-[:ADDRESSES]->(c) RETURN c.id AS id
    UNION {_EACH}-[:IN_THREAD]->(t) WHERE m.parentId IS NULL WITH DISTINCT t WITH {_OPENING} AS post
        MATCH (:Message {{id: post}})<-[:WROTE]-(c) RETURN c.id AS id
    UNION {_EACH} WHERE m:Post MATCH (m)-[:IN_THREAD]->()<-[:IN_THREAD]-()<-[:WROTE]-(c) RETURN c.id AS id
}}"""


@dataclass
class Said:
    """Messages and links, stored or not, with the names of the people in them."""

    messages: list[Message]
    links: list[Link]
    names: dict[str, str]
    posts: set[str]
    titles: dict[str, str]  # by thread


@dataclass
class Around:
    walls: list[tuple[str, str | None]]  # thread, its wall's name
    messages: list[list[Any]]  # id, thread, author, author's name, whether it is a post, time
    handles: list[list[str]]  # handle, citizen, name


def around(db: Database, messages: Sequence[str], threads: Sequence[str], handles: Sequence[str]) -> Around:
    """Those of these that are stored, and the threads' opening posts."""
    ((found_threads, found, bearers),) = db.read(_AROUND, messages=messages, threads=threads, handles=handles)
    found += [post for *_, post in found_threads]
    # A node that a commit is deleting at this moment has no properties.
    return Around(
        [(id, wall) for id, wall, _ in found_threads],
        [row for row in found if row[0] and row[1]],
        [row for row in bearers if row[1]],
    )


def evidence(db: Database, citizens: Sequence[str], threads: Sequence[str]) -> Said:
    """All that these citizens said or were told, and all that was said in these threads."""
    said = Said([], [], {}, set(), {})
    for id, thread, parent, author, at, text, quoted_from, name, post, title in sorted(
        db.column(_EVIDENCE, citizens=citizens, threads=threads)
    ):
        said.messages.append(Message(id, thread, False, parent, author, at, None, text, None, {}, quoted_from))
        if author:
            said.names[author] = name
        if post:
            said.posts.add(id)
        if title:
            said.titles[thread] = title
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

"""What placing a few people needs from the graph around them. Each query's cost follows them, not the graph's size."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..records import Link, Message
from .connection import Database
from .directory import ANSWER, STATE, State

_OPENING = """CASE WHEN EXISTS { (:Post {id: t.id})-[:IN_THREAD]->(t) } THEN t.id
    WHEN t.inferred THEN COLLECT { MATCH (t)<-[:IN_THREAD]-(p:Post) RETURN p.id LIMIT 1 }[0] END"""
# No list is carried from one part of a query to the next: Neo4j would count its memory again for every row.
# The lists come in one map, or the query would be planned anew for each combination of their lengths.
_AROUND = f"""{STATE}, COLLECT {{
    UNWIND $given.threads AS id MATCH (:Thread {{id: id}})-[:ON_WALL]->(w) RETURN [id, w.name]
}}, COLLECT {{
    UNWIND $given.parents AS id MATCH (m:Message {{id: id}}) OPTIONAL MATCH (c)-[:WROTE]->(m)
    RETURN [id, null, c.id, c.name, m:Post, null]
}} + COLLECT {{
    CALL () {{
        UNWIND $given.places AS id RETURN id
        UNION ALL UNWIND $given.flat AS thread MATCH (t:Thread {{id: thread}}) RETURN {_OPENING} AS id
    }}
    MATCH (m:Message {{id: id}})-[:IN_THREAD]->(t) OPTIONAL MATCH (c)-[:WROTE]->(m)
    RETURN [id, t.id, c.id, c.name, m:Post, m.createdAt.epochMillis]
}}, COLLECT {{
    UNWIND $given.handles AS handle MATCH (c:Citizen {{handle: handle}}) RETURN [handle, c.id, c.name]
}}, COLLECT {{
    UNWIND $given.citizens AS id MATCH (c:Citizen {{id: id}})
    WITH id, {ANSWER} AS answer WHERE answer IS NOT NULL RETURN [id, answer]
}}"""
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
    CASE WHEN m:Post THEN t.title END, m.addressed])"""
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
    state: State
    walls: dict[str, str]  # thread → its wall's name
    messages: list[Message]  # the stored parents and opening posts, without text
    posts: set[str]
    names: dict[str, str]  # of the citizens that those and the handles lead to
    bearers: list[tuple[str, str]]  # handle, citizen
    answers: dict[str, str]  # what is stored as the answer for each of the citizens who has one


def around(db: Database, own: dict[str, Message], handles: Sequence[str], citizens: Sequence[str]) -> Around:
    """What these messages point at, in one query. A parent's thread and time are read only for a reply without."""
    replies = [message for message in own.values() if message.parent and message.parent not in own]
    threads = {message.parent: message.thread for message in replies}
    places = {message.parent for message in replies if message.thread_inferred or message.created_at is None}
    given = {
        "threads": list({message.thread for message in own.values()}),
        "parents": [id for id in threads if id not in places],
        "places": list(places),
        "flat": list({message.thread for message in own.values() if not message.parent and not message.opens}),
        "handles": handles,
        "citizens": citizens,
    }
    ((marker, fits, walls, messages, bearers, answers),) = db.read(_AROUND, given=given)
    found = Around(State(marker, fits), dict(walls), [], set(), {}, [], dict(answers))
    for id, thread, author, name, post, at in messages:
        if id not in own and (thread := thread or threads.get(id)):
            # Whom it answers in turn is not known here, so it counts as a reply whose parent is missing.
            found.messages.append(Message(id, thread, False, None if post else "?", author, at, None, None, None, {}))
            if post:
                found.posts.add(id)
            if author:
                found.names[author] = name
    for handle, id, name in bearers:
        if id:  # one whom a commit is deleting at this moment has none
            found.bearers.append((handle, id))
            found.names[id] = name
    return found


def evidence(db: Database, citizens: Sequence[str], threads: Sequence[str]) -> Said:
    """All that these citizens said or were told, and all that was said in these threads."""
    said = Said([], [], {}, set(), {})
    for id, thread, parent, author, at, text, quoted_from, name, post, title, addressed in sorted(
        db.column(_EVIDENCE, citizens=citizens, threads=threads)
    ):
        said.messages.append(
            Message(id, thread, False, parent, author, at, None, text, None, {}, quoted_from, addressed)
        )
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


def every(db: Database, node: str) -> list[str]:
    return db.column(f"MATCH (n:{node}) RETURN collect(n.id)")


def unfitted(db: Database, node: str, ids: list[str], labels: list[str]) -> dict[str, set[str]]:
    """For each label, those of these nodes that did not get it in a fit."""
    rows = db.column(
        f"""UNWIND $ids AS id MATCH (n:{node} {{id: id}}) UNWIND $labels AS label
        WITH id, label WHERE coalesce(n[label + 'Basis'], 'placed') = 'placed' RETURN collect([label, id])""",
        ids=ids,
        labels=labels,
    )
    return {label: {id for own, id in rows if own == label} for label in labels}

"""Mapped classes for py2neo, which the `py2neo` extra installs. Get a connected graph from `Graph.py2neo`.

>>> Citizen.match(graph.py2neo()).where(faction=0).first().messages  # doctest: +SKIP
"""

from py2neo.ogm import Model, Property, RelatedFrom, RelatedTo


class Wall(Model):
    __primarykey__ = "id"

    id, name = Property("id"), Property("name")
    threads = RelatedFrom("Thread", "ON_WALL")


class Thread(Model):
    __primarykey__ = "id"

    id, title, cluster = Property("id"), Property("title"), Property("cluster")
    messages = RelatedFrom("Message", "IN_THREAD")
    wall = RelatedTo(Wall, "ON_WALL")


class Entity(Model):
    __primarykey__ = "id"

    id, name, kind, aliases = Property("id"), Property("name"), Property("kind"), Property("aliases")
    messages = RelatedFrom("Message", "MENTIONS")


class Message(Model):
    __primarykey__ = "id"

    id, text, quoted, created_at = Property("id"), Property("text"), Property("quoted"), Property("createdAt")
    author = RelatedFrom("Citizen", "WROTE")
    thread = RelatedTo(Thread, "IN_THREAD")
    parent = RelatedTo("Message", "REPLY_TO")
    replies = RelatedFrom("Message", "REPLY_TO")
    entities = RelatedTo(Entity, "MENTIONS")


class Post(Message):
    """A message that opens a thread."""

    __primarylabel__ = "Post"


class Citizen(Model):
    __primarykey__ = "id"

    id, name, message_count = Property("id"), Property("name"), Property("messageCount")
    faction, faction_name = Property("faction"), Property("factionName")
    faction_confidence, cluster, community = Property("factionConfidence"), Property("cluster"), Property("community")
    pagerank, participation = Property("pagerank"), Property("participation")
    messages = RelatedTo(Message, "WROTE")
    similar = RelatedTo("Citizen", "SIMILAR_TO")
    links = RelatedTo("Citizen", "LINKS_TO")

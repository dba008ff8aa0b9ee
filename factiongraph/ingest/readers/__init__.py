"""A reader for each format. Each only says where the fields are; the rest is done once, for all of them."""

from functools import cache
from importlib.metadata import entry_points

from ...errors import InputError
from . import (
    bluesky,
    convokit,
    discourse,
    disqus,
    facebook,
    fourcat,
    hackernews,
    mail,
    mastodon,
    networks,
    reddit,
    stackexchange,
    twitter,
    web,
    wordpress,
    youtube,
)
from .base import Reader

ENTRY_POINTS = "factiongraph.readers"

# The first that recognises a file reads it.
_OURS: tuple[type[Reader], ...] = (
    *(convokit.ConvoKit, reddit.Reddit, reddit.Hyperlinks, reddit.RedditTable),
    *(facebook.Netvizz, facebook.Facepager, facebook.GraphApi, facebook.GraphTable),
    *(youtube.YouTube, youtube.DataTools, twitter.Twitter, twitter.TwitterTable),
    *(bluesky.Bluesky, mastodon.Mastodon, discourse.Discourse, hackernews.HackerNews, fourcat.FourCat),
    *(stackexchange.StackExchange, wordpress.WordPress, disqus.Disqus, web.Pages, mail.Mail),
    *(networks.GraphMl, networks.Gexf, networks.Gml, networks.EdgeList),
)


@cache
def known() -> tuple[type[Reader], ...]:
    """Those of other packages come first, so that one can take over a format."""
    added = []
    for point in entry_points(group=ENTRY_POINTS):
        try:
            added.append(point.load())
        except Exception as error:
            raise InputError(f"The reader {point.value} cannot be loaded ({error}). Mend or uninstall it.") from error
    return (*added, *_OURS)


def named(name: str) -> type[Reader]:
    if found := next((reader for reader in known() if reader.name == name), None):
        return found
    raise InputError(f"There is no reader {name!r}. There are: table, {', '.join(reader.name for reader in known())}.")

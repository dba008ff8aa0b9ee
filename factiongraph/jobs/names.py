"""Learning the corpus's names from a sample, and marking them in every message."""

import polars as pl

from ..graphdb import entities
from ..graphdb.lease import Writer
from ..ingest import language, names, sampling, tagger
from ..ingest.matcher import EntityMatcher
from ..ingest.screens import ANY
from ..progress import Progress
from . import privacy


def refresh(writer: Writer, messages: pl.DataFrame, languages: pl.Series, progress: Progress) -> None:
    """`messages` has each stored message's `id` and `text`. spaCy reads none of them twice."""
    sample = messages.select("id", "text", language=languages)[sampling.sample(messages["id"], messages["text"])]
    tags = entities.tags(writer.db, sample["id"].to_list())
    if len(unread := sample.filter(~pl.col("id").is_in(list(tags)))):
        found = dict(zip(unread["id"], tagger.tag(unread["text"], unread["language"], progress), strict=True))
        entities.write_tags(writer, found)
        tags |= found
    with progress.step("Marking names"):
        stop_words = frozenset().union(*map(language.stop_words, languages.unique()))
        learnt = names.learn(
            (tag for found in tags.values() for tag in found), tagger.readable(sample["text"]), stop_words
        )
        for screen in privacy.erased(writer.db):
            learnt = [entity for entity in learnt if not any(screen.knows(ANY, name) for name in entity.aliases)]
        hits = EntityMatcher(learnt).mentions(messages["text"])
        mentions = pl.DataFrame(hits, schema={"row": pl.Int64, "id": pl.String}, orient="row")
        entities.replace(writer, learnt, mentions.select("id", other=messages["id"].gather(mentions["row"])))

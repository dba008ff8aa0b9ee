"""What a method groups: citizens, threads, walls, or what each citizen wrote in each thread."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from ..analytics.linalg import binary, membership
from .study import Study

GRAINS = ("citizen", "citizen-in-thread", "thread", "wall")


@dataclass
class Units:
    node: str  # the label of the nodes that get the group; walls that stand in for citizens count as Citizen
    plural: str
    nodes: pl.DataFrame  # with their ids
    of_node: np.ndarray  # each of those nodes' unit, or -1
    of_message: np.ndarray
    wall: np.ndarray  # each unit's own or favourite wall, or -1
    words: sparse.csr_array  # units × words: messages that hold the word
    names: sparse.csr_array  # units × entities


def of(study: Study, grain: str = "citizen") -> Units:
    corpus, matrices = study.corpus, study.matrices
    author, thread = (corpus.messages[column].to_numpy() for column in ("author", "thread"))
    wall = corpus.threads["wall"].to_numpy()
    if grain == "citizen" or grain == corpus.actors.lower():
        citizens, plural = corpus.citizens, f"{corpus.actors.lower()}s"
        everyone = np.arange(len(citizens))
        return Units("Citizen", plural, citizens, everyone, author, study.favourite_wall, matrices.X, matrices.N)
    if grain == "thread":
        head = "Thread", "threads", corpus.threads, np.arange(len(wall)), thread
    elif grain == "wall":
        head = "Wall", "walls", corpus.walls, np.arange(len(corpus.walls)), wall[thread]
        wall = np.full(len(corpus.walls), -1)
    else:
        unit = np.full(len(author), -1)
        keys, unit[author >= 0] = np.unique((author * np.int64(len(wall)) + thread)[author >= 0], return_inverse=True)
        head, wall = ("Message", "contributions", corpus.messages, unit, unit), wall[keys % max(1, len(wall))]
    wrote = membership(head[-1], len(wall))
    return Units(*head, wall, wrote @ binary(study.words.counts), wrote @ corpus.mentions)

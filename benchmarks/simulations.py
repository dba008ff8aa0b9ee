"""Generated discussions whose truth is known, for the faction model's benchmark and tests."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from factiongraph import Replies
from factiongraph.analytics.linalg import membership


@dataclass
class Forum:
    """How a generated forum behaves. With the defaults nothing is planted."""

    citizens: int = 300
    threads: int = 120
    messages: int = 6000
    sides: int = 2
    lean: float = 0.0  # the odds of answering one's own side are multiplied by e to this power
    smaller: float | None = None  # with two sides, the smaller one's share
    to_opening: float = 0.15  # the share of comments that answer the opening post regardless
    memory: float = np.inf  # how many messages back a reply usually reaches
    rejoinder: float = 0.0  # the chance that whoever was just answered answers back
    eras: bool = False  # whether each citizen is around for only part of the time
    topics: int = 0  # interests that decide where people write and what about, but not their side
    help_site: bool = False  # side 0 asks and follows up; side 1 answers

    def generate(self, seed: int, texts: sparse.csr_array | None = None) -> tuple[dict, np.ndarray]:
        """The arguments of `FactionModel.fit`, and each citizen's side. Rows of `texts` are dealt at random."""
        rng = np.random.default_rng(seed)
        side = rng.integers(self.sides, size=self.citizens)
        if self.smaller:
            side = (rng.random(self.citizens) < self.smaller).astype(int)
        activity, around = rng.lognormal(0, 1.2, self.citizens), rng.random(self.citizens)
        interest = rng.integers(max(1, self.topics), size=self.citizens)
        appeal = rng.lognormal(0, 1, self.threads)
        rows = []  # author, thread, the author answered, whether that is the opening post
        for thread, length in enumerate(1 + rng.multinomial(self.messages, appeal / appeal.sum())):
            keen = activity * np.where(interest == thread % max(1, self.topics), 1, 0.1)
            when = np.clip(rng.random() + np.linspace(-1, 1, length) * min(0.5, length / 300), 0, 1)
            if self.eras:
                authors = [
                    rng.choice(len(keen), p=(w := keen * np.exp(-50 * (around - t) ** 2)) / w.sum()) for t in when
                ]
            else:
                authors = rng.choice(len(keen), length, p=keen / keen.sum())
            if self.help_site:
                helpers = keen * (side == 1)
                authors = rng.choice(len(keen), length, p=helpers / helpers.sum())
                authors[0] = rng.choice(np.flatnonzero(side == 0))
                authors[1:][rng.random(length - 1) < 0.35] = authors[0]
            rows += self._thread(np.array(authors), thread, side, rng)
        author, thread, target, first = map(np.array, zip(*rows, strict=True))

        present, author = np.unique(author, return_inverse=True)  # someone who never wrote is in no file
        target = np.where(target >= 0, np.searchsorted(present, target), -1)
        wrote, real = membership(author), (target >= 0) & (target != author)
        if texts is None:
            texts = _texts(thread % self.topics if self.topics else rng.integers(8, size=len(author)), rng)
        else:
            texts = texts[rng.integers(texts.shape[0], size=len(author))]
        replies = Replies(author[real], target[real], thread[real], first[real], author[target < 0])
        return {"replies": replies, "words": wrote @ texts, "attendance": wrote @ membership(thread).T}, side[present]

    def _thread(self, authors: np.ndarray, thread: int, side: np.ndarray, rng: np.random.Generator) -> list[tuple]:
        rows = [(authors[0], thread, -1, False)]
        for place in range(1, len(authors)):
            if rows[-1][2] >= 0 and rng.random() < self.rejoinder:
                authors[place], parent = rows[-1][2], place - 1
            elif rng.random() < self.to_opening:
                parent = 0
            else:
                odds = np.exp(
                    self.lean * (side[authors[:place]] == side[authors[place]]) - np.arange(place)[::-1] / self.memory
                )
                parent = rng.choice(place, p=odds / odds.sum())
            rows.append((authors[place], thread, authors[parent], parent == 0))
        return rows


def _texts(topic: np.ndarray, rng: np.random.Generator, words: int = 1500, length: int = 20) -> sparse.csr_array:
    """Zipf's law, with a third of each message drawn in its topic's own order of words."""
    ranks = rng.choice(words, (len(topic), length), p=(zipf := 1 / np.arange(5, words + 5)) / zipf.sum())
    used = np.where(rng.random(ranks.shape) < 1 / 3, (ranks + 97 * (1 + topic[:, None])) % words, ranks)
    return sparse.csr_array(
        (np.ones(used.size), (np.repeat(np.arange(len(topic)), length), used.ravel())), (len(topic), words)
    )


NOTHING_PLANTED = {
    "plain": Forum(),
    "small and dense": Forum(citizens=40, threads=30, messages=3000),
    "sparse": Forum(citizens=1500, threads=500, messages=4000),
    "short threads": Forum(citizens=500, threads=1200, messages=4000, memory=1),
    "all answer the opening post": Forum(to_opening=0.85),
    "long threads, visited in eras": Forum(threads=8, messages=4000, eras=True, memory=4),
    "duels": Forum(rejoinder=0.5, memory=3),
    "topics, but no sides": Forum(topics=4),
}
PLANTED = {
    "hostile": Forum(lean=-2),
    "friendly": Forum(lean=2),
    "hostile, among topics": Forum(lean=-2, topics=4),
    "hostile, one side a fifth": Forum(lean=-2.5, smaller=0.2),
    "hostile, three sides": Forum(lean=-3, sides=3, messages=12_000),
    "friendly, four sides": Forum(lean=2.5, sides=4),
}
HELP_SITES = {
    "short threads": Forum(
        citizens=900, threads=700, messages=3000, smaller=0.15, help_site=True, lean=-3, to_opening=0.5
    ),
    "long threads": Forum(citizens=400, threads=250, messages=6000, smaller=0.3, help_site=True, lean=-4),
}


def paper_simulation(graph_signal: float, text_signal: float, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Links, words and blocks as in section 6.3.2 of the pairGraphText paper.

    1,000 documents and 1,000 words fall in two blocks, with about 20 links and 200 words a document. The paper does
    not give its degree parameters; these are uniform between 0.5 and 1.5.
    """
    rng = np.random.default_rng(seed)
    (documents, words), (reach, use) = rng.integers(2, size=(2, 1000)), rng.uniform(0.5, 1.5, (2, 1000))

    def draw(blocks: np.ndarray, degrees: np.ndarray, signal: float, mean: int) -> np.ndarray:
        rates = np.outer(reach, degrees) * (0.1 + signal * (documents[:, None] == blocks))
        return rng.random(rates.shape) < rates * mean / rates.sum(axis=1).mean()

    links = np.triu(draw(documents, reach, graph_signal, 20), 1)
    return links | links.T, draw(words, use, text_signal, 200), documents


_APART = np.where(np.eye(3), 0.25, 0.01)
# Each has the probability of a tie from one group to another, and the topic that is used along it.
TALK = {
    "ties alone": (_APART, np.zeros((3, 3), int)),
    "talk alone": (np.full((2, 2), 0.25), np.array([[0, 2], [2, 1]])),
    "talk alone, and only to whom": (np.full((2, 2), 0.25), np.array([[0, 1], [1, 0]])),
    "neither enough": (_APART[np.ix_([0, 1, 2, 2], [0, 1, 2, 2])], np.where(np.eye(4), np.diag([0, 1, 0, 1]), 2)),
    "ties and talk": (_APART, np.where(np.eye(3), np.diag([0, 1, 2]), 3)),
}


def planted_talk(case, seed, citizens=100, vocabulary=500, length=50, stray=0.2):
    """Senders and receivers, their words, and each citizen's group. Topics overlap, and `stray` words mix them."""
    rng, (density, topic) = np.random.default_rng(seed), TALK[case]
    group = rng.permutation(citizens) % len(density)
    pairs = np.argwhere(
        (rng.random((citizens, citizens)) < density[np.ix_(group, group)]) & ~np.eye(citizens, dtype=bool)
    )
    common = 1 / np.arange(1, vocabulary + 1)
    topics = common * rng.gamma(0.5, size=(topic.max() + 1, vocabulary))
    topics /= topics.sum(axis=1, keepdims=True)
    mixed = (1 - stray) * topics + stray * topics.mean(axis=0)
    words = rng.multinomial(rng.poisson(length, len(pairs)), mixed[topic[group[pairs[:, 0]], group[pairs[:, 1]]]])
    return pairs, sparse.csr_array(words), group


def heavy_tailed(nodes, links, seed):
    """A connected graph in which a few nodes have thousands of links, and many have one."""
    rng, later = np.random.default_rng(seed), np.arange(1, nodes)
    pull = np.arange(1, nodes + 1) ** -0.9
    more = rng.choice(nodes, (2, 2 * links), p=pull / pull.sum())
    ends = np.sort(np.c_[np.stack([later, (rng.random(nodes - 1) ** 2 * later).astype(int)]), more], axis=0)
    ends = ends[:, ends[0] != ends[1]]
    ends = ends[:, np.sort(np.unique(ends, axis=1, return_index=True)[1])[:links]]
    graph = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), (nodes, nodes))
    return graph + graph.T

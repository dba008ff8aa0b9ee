"""Which words a text clustering looks at."""

import numpy as np
from scipy import sparse

from .topics import Topics

VOCABULARIES = ("all", "tenth", "lda")
_FITTED = 2000  # the documents that the topics are fitted to
_LEAST = 50  # words, where a tenth would be fewer


def commonest(counts: sparse.csr_array, least: int = _LEAST) -> np.ndarray:
    """The tenth of the words that are used most."""
    uses = counts.sum(axis=0)
    used = np.count_nonzero(uses)
    return np.sort(np.argsort(-uses, kind="stable")[: min(used, max(least, -(-used // 10)))])


def of_topics(counts: sparse.csr_array, topics: int, each: int, seed: int) -> list[np.ndarray]:
    """Iterative LDA: refit without the words that lead in several topics, until each has `each` leading words alone.

    It begins with the commonest tenth. Where the words run out first, a topic keeps those that it does not share.
    """
    rng, words = np.random.default_rng(seed), commonest(counts, 4 * topics * each)
    written = np.flatnonzero(np.diff((counts := counts[:, words]).indptr))
    sample = counts[np.sort(rng.permutation(written)[:_FITTED])].toarray()
    fit = Topics.start(sample, topics, rng).improved(sample, 40)
    while True:
        leading = np.argsort(-fit.words, axis=1, kind="stable")[:, :each]
        alone = np.bincount(leading.ravel(), minlength=len(words)) < 2
        if alone.all():
            return list(words[leading])
        if alone.sum() < topics * each:
            owner = (fit.words / fit.background).argmax(axis=0)
            return [words[own[owner[own] == topic]] for topic, own in enumerate(leading)]
        words, sample = words[alone], sample[:, alone]
        fit = fit.on(alone).improved(sample, 15)

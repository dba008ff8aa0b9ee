"""Words that are used as one citizen's name, however the source spells that citizen."""

import numpy as np
from scipy import sparse

from ..results import Corpus
from .linalg import binary, membership

_LEAST_USES, _SHARE, _TIMES_USUAL, _Z = 4, 0.18, 2.5, 4


def are_nicknames(corpus: Corpus, counts: sparse.csr_array) -> np.ndarray:
    """For each column of messages × words: whether it is said to one citizen far more than all else is.

    Answers to opening posts do not count, since they share the post's subject.
    """
    author, parent, post = (corpus.messages[name].to_numpy() for name in ("author", "parent", "post"))
    answered = np.where((parent >= 0) & ~post[parent] & (author[parent] != author), author[parent], -1)
    told = membership(answered, len(corpus.citizens))
    heard = (told @ binary(counts)).tocoo()
    uses, usual = np.bincount(heard.col, heard.data, counts.shape[1]), told.sum(axis=1) / max(1, told.nnz)
    expected = uses[heard.col] * usual[heard.row]
    needed = (_SHARE * uses[heard.col], _TIMES_USUAL * expected, expected + _Z * np.sqrt(expected))
    marked = heard.data >= np.maximum.reduce(needed).clip(_LEAST_USES)
    return np.isin(np.arange(counts.shape[1]), heard.col[marked])

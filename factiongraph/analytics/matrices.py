"""The matrices that the methods read, with the ids of their rows and columns."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..results import Corpus, Replies, Words
from .linalg import binary, distinct, membership, off_diagonal


@dataclass
class Matrices:
    """The graph as `scipy.sparse` arrays. Every list of ids is sorted."""

    citizens: list[str]
    threads: list[str]
    words: list[str]  # each stem as its commonest spelling
    stems: list[str]
    entities: list[str]
    sites: list[str]  # cited domains, and @handles that are no citizen's
    walls: list[str]
    A: sparse.csr_array  # citizens × threads: messages written there
    X: sparse.csr_array  # citizens × words: messages that hold the word
    Y: sparse.csr_array  # threads × words: messages that hold the word
    N: sparse.csr_array  # citizens × entities: messages that mention it
    N_received: sparse.csr_array  # citizens × entities: mentions in messages that answer or address the citizen
    cited: sparse.csr_array  # citizens × sites: messages that cite it
    thread_walls: sparse.csr_array  # threads × walls
    ties: dict[str, sparse.csr_array]  # "reply", "address" and each kind of given link → citizens × citizens
    replies: Replies  # one by one, with their threads

    def all_ties(self) -> sparse.csr_array:
        size = len(self.citizens)
        return sum(self.ties.values(), sparse.csr_array((size, size), dtype=np.float32))


def build(corpus: Corpus, words: Words, *, comments_only: bool = False) -> Matrices:
    """With `comments_only`, A and X leave out opening posts, as the pairGraphText paper does."""
    messages, size = corpus.messages, len(corpus.citizens)
    author, parent = messages["author"].to_numpy(), messages["parent"].to_numpy()
    wrote = membership(author, size)
    counted = membership(np.where(messages["post"].to_numpy(), -1, author), size) if comments_only else wrote
    in_thread = membership(messages["thread"].to_numpy(), len(corpus.threads))
    holds = binary(words.counts)

    answers = membership(np.where(parent >= 0, author[parent], -1), size).T.tocsr()  # messages × citizens
    aimed = binary(answers + corpus.addresses)
    aimed = aimed - aimed.multiply(wrote.T)
    ties = {"reply": wrote @ answers, "address": wrote @ corpus.addresses}
    ties |= {f"{kind} link" if kind in ties else kind: links for kind, links in corpus.links.items()}
    ties = {kind: off_diagonal(matrix) for kind, matrix in ties.items() if matrix.nnz}
    return Matrices(
        citizens=corpus.citizens["id"].to_list(),
        threads=corpus.threads["id"].to_list(),
        words=words.spellings,
        stems=words.stems,
        entities=corpus.entities["id"].to_list(),
        sites=corpus.outside["id"].to_list(),
        walls=corpus.walls["id"].to_list(),
        A=_product(counted, in_thread.T),
        X=_product(counted, holds),
        Y=_product(in_thread, holds),
        N=_product(wrote, corpus.mentions),
        N_received=_product(aimed.T, corpus.mentions),
        cited=_product(wrote, corpus.citations),
        thread_walls=membership(corpus.threads["wall"].to_numpy(), len(corpus.walls)).T.tocsr(),
        ties={kind: matrix for kind, matrix in ties.items() if matrix.nnz},
        replies=_replies(corpus),
    )


def spoken_to(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Each message that answers or addresses a citizen, once for each such citizen; and its author with them."""
    author, addressed = corpus.messages["author"].to_numpy(), corpus.addresses.tocoo()
    (row, target), _ = distinct(
        np.r_[np.arange(len(author)), addressed.row], np.r_[_answered(corpus)[0], addressed.col]
    )
    kept = (target >= 0) & (author[row] >= 0)
    return row[kept], np.c_[author[row], target][kept]


def _answered(corpus: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whom each message answers, whether that is the opening post, and who opened each thread.

    A comment that names no parent answers the opening post.
    """
    messages = corpus.messages
    author, thread, parent, post = (messages[name].to_numpy() for name in ("author", "thread", "parent", "post"))
    opener = np.full(len(corpus.threads), -1)
    opener[thread[post]] = author[post]
    flat = (parent < 0) & ~messages["orphan"].to_numpy()
    answered = np.where(parent >= 0, author[parent], np.where(flat & ~post, opener[thread], -1))
    return answered, flat | ((parent >= 0) & post[parent]), opener


def _replies(corpus: Corpus) -> Replies:
    """In a thread that others share, a message also answers whoever it addresses."""
    messages, addressed = corpus.messages, corpus.addresses.tocoo()
    author, thread = messages["author"].to_numpy(), messages["thread"].to_numpy()
    answered, first, opener = _answered(corpus)
    shared = np.bincount(thread)[thread[addressed.row]] > 1
    also = shared & (addressed.col != answered[addressed.row])
    row, target = np.r_[np.arange(len(author)), addressed.row[also]], np.r_[answered, addressed.col[also]]
    first = np.r_[first, np.zeros(also.sum(), bool)]
    # Without times, ids give the order; shorter ones come first, so that 9 precedes 10.
    time = messages["created_at"].fill_null(0).to_numpy()[row]
    order = np.lexsort((row, messages["id"].str.len_bytes().to_numpy()[row], time))
    order = order[((target >= 0) & (author[row] >= 0) & (target != author[row]))[order]]
    return Replies(author[row][order], target[order], thread[row][order], first[order], opener, time[order])


def to_openings(replies: Replies, size: int) -> sparse.csr_array:
    """Citizens × citizens: how often each answered the other's opening posts."""
    first = replies.to_opening
    return sparse.csr_array((np.ones(first.sum()), (replies.source[first], replies.target[first])), (size, size))


def _product(left: sparse.sparray, right: sparse.sparray) -> sparse.csr_array:
    product = (left @ right).tocsr()
    product.sort_indices()
    return product

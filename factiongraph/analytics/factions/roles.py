"""Askers and answerers reply across groups as opponents do, but they are roles, not sides."""

from dataclasses import dataclass

import numpy as np

from ...results import Replies


@dataclass
class Roles:
    """How one group, the askers, differs from the rest."""

    askers: int
    threads_opened: float  # the askers' share of the threads that have an opener
    answers_given: float  # their share of the replies written in other people's threads
    one_way: float  # the share of replies between the two groups that go to the askers

    @property
    def clear(self) -> bool:
        opens = self.threads_opened >= 0.8 and self.threads_opened - self.answers_given >= 0.6
        return self.askers >= 10 and (opens or self.one_way >= 0.85)


def compare(replies: Replies, askers: np.ndarray) -> Roles:
    """`askers` is true for the members of the group."""
    opener = replies.opener[replies.opener >= 0]
    visiting = replies.source != replies.opener[replies.thread]
    across = askers[replies.source] != askers[replies.target]
    shares = (askers[opener], askers[replies.source[visiting]], askers[replies.target[across]])
    return Roles(int(askers.sum()), *(float(share.mean()) if len(share) >= 10 else 0.5 for share in shares))


def in_split(replies: Replies, side: np.ndarray) -> Roles | None:
    """The roles, if that is what a split by the sign of `side` amounts to."""
    return next((roles for sign in (1, -1) if (roles := compare(replies, sign * side > 0)).clear), None)


def set_aside(replies: Replies, size: int) -> tuple[Roles | None, Replies]:
    """If many people open threads and hardly write in anyone else's: those roles, and the replies among the rest."""
    opened = np.bincount(replies.opener[replies.opener >= 0], minlength=size)
    visits = np.bincount(replies.source[replies.source != replies.opener[replies.thread]], minlength=size)
    askers = opened > visits
    roles = compare(replies, askers)
    many = roles.askers >= 0.15 * np.count_nonzero(opened + visits)
    if not (many and roles.clear and roles.threads_opened >= 0.8):
        return None, replies
    rest = ~askers[replies.source] & ~askers[replies.target]
    columns = (replies.source, replies.target, replies.thread, replies.to_opening)
    source, target, thread, to_opening = (column[rest] for column in columns)
    return roles, Replies(source, target, thread, to_opening, replies.opener)

"""How the kinds of evidence are weighed, and how log-odds become probabilities."""

from dataclasses import dataclass

import numpy as np

WORD_WEIGHT = 0.8
PRIOR_WEIGHT = 0.5  # at full weight, the larger faction swallows those with little evidence, and then the rest
SATURATION = 8.0  # beside words, a citizen's links or mentions count for at most about this many


def softmax(scores: np.ndarray) -> np.ndarray:
    totals = log_total(scores)[:, None]
    return np.exp(scores - totals)


def log_total(scores: np.ndarray) -> np.ndarray:
    """log Σ exp over each row. With few columns, going column by column is several times faster than SciPy's."""
    columns = np.ascontiguousarray(scores.T)
    top = columns.max(axis=0)
    return top + np.log(np.exp(columns - top).sum(axis=0))


@dataclass
class Calibration:
    """Probabilities are a softmax of the log-odds over `temperature`, with a share `doubt` spread evenly."""

    temperature: float
    doubt: float

    def probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        return (1 - self.doubt) * softmax(log_odds / self.temperature) + self.doubt / log_odds.shape[1]

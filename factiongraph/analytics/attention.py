"""Where citizens spend their comments: the Ψ matrices and the attention ratio of the pairGraphText paper."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .linalg import inverse, lots, membership


def psi(counts: sparse.csr_array, row_labels: np.ndarray, column_groups: sparse.csr_array) -> np.ndarray:
    """The counts between each group of rows and each group of columns (groups × columns), over their sizes' product."""
    rows = membership(row_labels)
    return (rows @ counts @ column_groups.T).toarray() * inverse(np.outer(rows.sum(axis=1), column_groups.sum(axis=1)))


def attention(on_walls: sparse.csr_array, ids: Sequence[str], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each citizen's favourite wall (-1 for none), and its share of their comments. Ties go by a hash of the id."""
    cells = on_walls.tocoo()
    lot = lots((f"{ids[row]} {wall}" for row, wall in zip(cells.row.tolist(), cells.col.tolist(), strict=True)), seed)
    order = np.lexsort((lot, -cells.data, cells.row))
    best = order[np.unique(cells.row[order], return_index=True)[1]]
    favourite, share = np.full(len(ids), -1), np.full(len(ids), np.nan)
    favourite[cells.row[best]] = cells.col[best]
    share[cells.row[best]] = cells.data[best].astype(np.float64) / on_walls.sum(axis=1)[cells.row[best]]
    return favourite, share

"""The similarity graph on a study."""

import numpy as np
import polars as pl
from scipy import sparse

from ..analytics.hierarchy import LEAST_GAIN
from ..analytics.linalg import shared_columns
from ..analytics.similarity import SimilarityGraph
from ..records import Result
from ..settings import Settings
from . import summaries
from .study import Study, once

SIMILAR_EACH = 5  # SIMILAR_TO relationships from each citizen
_PARTS = {
    "cocit": "who points at them",
    "coref": "what they point at",
    "lingcoref": "the names they use",
    "lingcocit": "the names used towards them",
}


def estimator(settings: Settings) -> SimilarityGraph:
    return SimilarityGraph(
        settings.k,
        system=settings.system,
        n_names=settings.names,
        n_components=settings.dimensions,
        n_neighbors=settings.neighbours or None,
        algorithm=settings.algorithm,
        random_state=settings.seed,
    )


@once
def fit(study: Study, settings: Settings) -> SimilarityGraph:
    matrices = study.matrices
    targets = sparse.hstack([matrices.cited, matrices.A], format="csr")
    # What only one citizen points at makes nobody alike, and with a thread for each tweet it would drown the rest.
    shared = shared_columns(targets)
    return estimator(settings).fit(
        matrices.all_ties(), targets=shared, names=matrices.N, names_received=matrices.N_received, ids=matrices.citizens
    )


def run(study: Study, settings: Settings) -> Result:
    citizens, model = study.corpus.citizens, fit(study, settings)
    labels, tree = model.labels_, model.hierarchy_
    table = summaries.labelled(citizens, "community", labels, Centrality=model.centrality_)
    table = table.with_columns(communityPath=pl.Series(tree.paths(), dtype=pl.String))
    near = model.most_similar(SIMILAR_EACH).tocoo()
    score = pl.Series(near.data, dtype=pl.Float64).round(3)
    similar = pl.DataFrame(
        {"source": citizens["id"].gather(near.row), "target": citizens["id"].gather(near.col), "score": score}
    )

    remarks = [f"Found from {', '.join(_PARTS[part] for part in model.parts_)}; modularity {model.modularity_:.2f}."]
    if settings.k is None:
        rule = f"no split gains {LEAST_GAIN} in modularity" if settings.algorithm == "newman" else "modularity peaks"
        remarks.append(f"The number of communities is where {rule}; --k cuts the hierarchy elsewhere.")
    silent = np.diff(model.links_.indptr) + np.count_nonzero(model.names_, axis=1) == 0
    remarks += summaries.unplaced(
        labels, {"they share no thread, and have no tie or name": silent}, "they are like nobody else"
    )
    return Result(
        "similarity",
        "community",
        {"Citizen": table},
        "Community",
        summaries.groups(study, labels, model.centrality_, settings),
        model.get_params(),
        {"modularity": model.modularity_, "parts": model.parts_, "natural": tree.natural},
        {"leaves": tree.leaves.astype(np.int32), "parents": tree.parents},
        remarks,
        similar=similar,
    )

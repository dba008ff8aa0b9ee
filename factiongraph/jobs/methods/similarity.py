"""The similarity graph on a study."""

from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ...analytics import placing
from ...analytics.hierarchy import LEAST_GAIN
from ...analytics.linalg import shared_columns
from ...analytics.matrices import Matrices
from ...analytics.similarity import SimilarityGraph
from ...results import Result
from ...settings import Settings
from .. import features, summaries
from ..study import Study, once

CREDIT = (
    "Communities were found in a graph of co-citation, co-reference and shared names, after a study of "
    "faction discovery among blogs, and split as Newman (2006) describes unless another algorithm is named."
)
WORKS = ("Newman (2006). Modularity and community structure in networks. PNAS.",)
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


def evidence(matrices: Matrices) -> dict[str, sparse.csr_array]:
    # What only one citizen points at makes nobody alike, and with a thread for each tweet it would drown the rest.
    targets = shared_columns(sparse.hstack([matrices.cited, matrices.A], format="csr"))
    return {"ties": matrices.all_ties(), "targets": targets, "names": matrices.N, "names_received": matrices.N_received}


@once
def fit(study: Study, settings: Settings) -> SimilarityGraph:
    return estimator(settings).fit(
        **evidence(study.matrices), ids=study.matrices.citizens, remember=study.cache.remember
    )


def run(study: Study, settings: Settings) -> Result:
    citizens, model = study.corpus.citizens, fit(study, settings)
    labels, tree = model.labels_, model.hierarchy_
    result = summaries.result("similarity", study, settings, labels, model.centrality_)
    paths = pl.Series(tree.paths(), dtype=pl.String)
    result.properties["Citizen"] = result.properties["Citizen"].with_columns(communityPath=paths)
    near = model.most_similar(SIMILAR_EACH).tocoo()
    score = pl.Series(near.data, dtype=pl.Float64).round(3)
    result.similar = pl.DataFrame(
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
    result.remarks[:0], result.settings, result.leanings = remarks, model.get_params(), model.names_
    result.diagnostics = {"modularity": model.modularity_, "parts": model.parts_, "natural": tree.natural}
    result.model = _stored(study, model, paths, settings.seed) | {"ids": result.ids[:-1]}
    return result


def _trunk(paths: list[list[str]]) -> str:
    """The part of their path that a community's members share."""
    return ".".join(turns[0] for turns in takewhile(lambda turns: len(set(turns)) == 1, zip(*paths, strict=False)))


def _stored(study: Study, model: SimilarityGraph, paths: pl.Series, seed: int) -> dict[str, Any]:
    matrices, labels, tree = study.matrices, model.labels_, model.hierarchy_
    parts = features.for_communities(matrices, model.parts_)
    profiles, rule = placing.profile_communities({name: matrix for name, (matrix, _) in parts.items()}, labels, seed)
    branches = (
        [path.split(".") for path in paths.filter(labels == label).unique()] for label in range(labels.max() + 1)
    )
    return {
        "Citizen.leaves": tree.leaves.astype(np.int32),
        "parents": tree.parents,
        "paths": [_trunk(each) for each in branches],
        "parts": model.parts_,
        **{kind: getattr(matrices, kind) for kind in ("threads", "sites", "entities")},
        **profiles,
        **rule,
        **study.reading(),
    }

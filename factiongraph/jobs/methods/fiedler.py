"""The Fiedler split on a study."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ...analytics import hierarchy, linalg
from ...analytics.fiedler import FiedlerSplit
from ...errors import TooLittleData, require_choice
from ...results import CurrentFit, Exhibit, Result
from ...settings import Settings
from .. import summaries, units
from ..study import Study

CREDIT = (
    "Fiedler sides were cut along the second eigenvector of a graph Laplacian (Fiedler 1973), regularised as Qin and "
    "Rohe (2013) propose unless the plain one is named. A pair with n ties has the weight log(1 + n)."
)
WORKS = (
    "Fiedler (1973). Algebraic connectivity of graphs. Czechoslovak Mathematical Journal.",
    "Qin and Rohe (2013). Regularized spectral clustering under the degree-corrected stochastic blockmodel. NIPS.",
)
_SHAVED = 0.02  # the share of its part under which a side is a mere shaving
_DRAWN = 400  # points of the vector


def estimator(settings: Settings) -> FiedlerSplit:
    require_choice("grain of the Fiedler split", settings.grain, ("citizen", "wall"))
    return FiedlerSplit(settings.k, laplacian=settings.laplacian, cut=settings.cut, random_state=settings.seed)


def run(study: Study, settings: Settings) -> Result:
    nodes = units.of(study, settings.grain)
    ties = study.ties if nodes.node == "Citizen" else study.corpus.wall_links
    if ties is None:
        raise TooLittleData("The Fiedler split of walls needs links between walls, and none were loaded.")
    graph = linalg.off_diagonal(linalg.damped(ties))
    model = estimator(settings).fit(graph)
    labels, vector = model.labels_, np.nan_to_num(model.vector_)
    more: dict[str, Any] = {"Value": vector, "Path": np.array(model.paths_)[labels]}
    centrality = hierarchy.centrality(hierarchy.Edges(graph), labels)
    result = summaries.result("fiedler", study, settings, labels, centrality, units=nodes, **more)
    for group, path in zip(result.groups, model.paths_, strict=True):
        group["path"] = path
    cuts = [asdict(cut) | {"id": number, "sizes": list(cut.sizes)} for number, cut in enumerate(model.cuts_)]
    result.companions, result.leanings = {"FiedlerCut": cuts}, linalg.membership(labels).T.toarray()

    first = np.flatnonzero(model.components_ == 0)
    drawn = first[np.argsort(vector[first])][np.linspace(0, len(first) - 1, min(len(first), _DRAWN)).astype(int)]
    result.settings = model.get_params() | {"grain": settings.grain}
    result.diagnostics = {"cuts": cuts, "vector": vector[drawn].tolist(), "sides": result.ids[labels[drawn]].tolist()}
    reasons = {"they have no tie": model.components_ < 0}
    result.remarks[:0] = [
        *_remarks(model, nodes.plural),
        *summaries.unplaced(labels, reasons, "nothing joins them to a component that was kept", nodes.plural[:-1]),
    ]
    return result


def _remarks(model: FiedlerSplit, plural: str) -> Iterator[str]:
    if (components := len({path.partition(".")[0] for path in model.paths_})) > 1:
        yield f"No tie joins the {components} large components, so no side spans two of them."
    if model.cuts_:
        yield f"The {model.laplacian} Laplacian's vector converged, and was cut by {model.cut}."
    for cut in model.cuts_[:6]:
        larger, smaller = cut.sizes
        yield f"Cut {cut.path} parts {smaller:,} {plural} from {larger:,}, with a conductance of {cut.conductance:.3f}."
    if any(min(cut.sizes) < _SHAVED * sum(cut.sizes) for cut in model.cuts_[:1]):
        cure = "; --laplacian regularised looks past such" * (model.laplacian == "plain")
        yield f"The first cut only shaves off a few {plural}{cure}."


def exhibits(found: CurrentFit) -> Iterator[Exhibit]:
    if not (cuts := found.diagnostics["cuts"]):
        return
    caption = f"The {found.units} of the largest component, in the vector's order. A steep step is a clean cut."
    data = {"values": found.diagnostics["vector"], "groups": found.diagnostics["sides"]}
    yield Exhibit("fiedler-vector", "The Fiedler vector", caption, "ranked", data)
    caption = "Conductance is the share of one side's ties that cross: near 0 is a thin place, and 0.5 is none."
    heads = ["Part", "Larger side", "Smaller side", "Conductance"]
    rows = [[cut["path"], *cut["sizes"], cut["conductance"]] for cut in cuts[:20]]
    yield Exhibit("fiedler-cuts", "The cuts", caption, "table", {"heads": heads, "rows": rows})

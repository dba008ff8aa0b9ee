"""The stochastic topic block model on a study."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...analytics import keywords, linalg, matrices
from ...analytics.stbm.model import MOST_CHOSEN, TopicBlockModel
from ...results import CurrentFit, Exhibit, Result
from ...settings import Settings
from .. import summaries, tallies
from ..study import Study, once

CREDIT = (
    "Block-model groups and their topics were found by the stochastic topic block model (Bouveyron, Latouche and "
    "Zreik 2018), whose inference US patent 10,671,936 covers."
)
WORKS = (
    "Bouveyron, Latouche and Zreik (2018). The stochastic topic block model for the clustering of vertices in networks "
    "with textual edges. Statistics and Computing.",
)


def estimator(settings: Settings) -> TopicBlockModel:
    return TopicBlockModel(settings.k, settings.topics, random_state=settings.seed)


@once
def fit(study: Study, settings: Settings) -> TopicBlockModel:
    messages, pairs = matrices.spoken_to(study.corpus)
    return estimator(settings).fit(pairs, study.words.counts[messages], len(study.corpus.citizens))


def run(study: Study, settings: Settings) -> Result:
    model = fit(study, settings)
    labels, weight = model.labels_, np.log1p(study.ties.sum(axis=0) + study.ties.sum(axis=1))
    result = summaries.result("stbm", study, settings, labels, linalg.share_of_highest(weight, labels))
    ids, mixtures, uses = result.ids, model.mixtures_.round(4), np.tensordot(model.lengths_, model.mixtures_)
    pairs = tallies.pairs(
        ids,
        ids,
        ties=model.ties_,
        density=model.density_,
        words=model.lengths_.astype(int),
        topic=mixtures.argmax(axis=2),
        mixture=mixtures,
    )
    result.edges = {"SAYS_TO": [pair for pair in pairs if pair["properties"]["words"]]}
    result.companions = {"StbmTopic": _topics(model, uses, study.words.spellings)}
    result.settings, result.leanings = model.get_params(), np.log(model.probabilities_ + 0.02)
    result.model = {"topics": model.topics_.astype(np.float32), "spellings": study.words.spellings}
    result.diagnostics = {
        "ids": ids[:-1].tolist(),
        **{name: getattr(model, f"{name}_").tolist() for name in ("mixtures", "density", "ties", "lengths")},
        "bounds": model.bounds_,
        "converged": model.converged_,
        "icl": [[*numbers, icl] for numbers, icl in model.icl_.items()],
    }
    result.remarks[:0] = [*_remarks(model), *summaries.unplaced(labels, {}, "they answer nobody, and nobody them")]
    return result


def _topics(model: TopicBlockModel, uses: np.ndarray, spellings: list[str]) -> list[dict[str, Any]]:
    counts = model.topics_ * uses[:, None]
    best = keywords.beyond_the_rest(counts, 15) if len(uses) > 1 else [np.argsort(-counts[0], kind="stable")[:15]]
    words = [[spellings[word] for word in own] for own in best]
    return [
        {"id": id, "name": ", ".join(words[id][:3]) or f"topic {id}", "keywords": words[id], "share": round(share, 4)}
        for id, share in enumerate((uses / uses.sum()).tolist())
    ]


def _remarks(model: TopicBlockModel) -> Iterator[str]:
    groups, _, topics = model.mixtures_.shape
    yield f"Found from {model.ties_.sum():,} ties and the words along them, in {topics} topic{'s' * (topics > 1)}."
    chosen = {"groups": (model.n_clusters, groups, "--k"), "topics": (model.n_topics, topics, "--topics")}
    for what, (given, count, option) in chosen.items():
        if given is None:
            limit = f", and no more than {MOST_CHOSEN} are tried" * (count == MOST_CHOSEN)
            yield f"The number of {what} has the best classification likelihood (ICL){limit}; {option} sets another."
    if groups == 1:
        yield "Neither the ties nor the talk set any group apart."
    if topics > groups**2:
        yield f"{groups} groups make only {groups**2} pairs, which cannot tell {topics} topics apart."
    if not model.converged_:
        yield f"The bound was still rising after {len(model.bounds_)} rounds."


def exhibits(found: CurrentFit) -> Iterator[Exhibit]:
    own, topics = found.diagnostics, found.companions["StbmTopic"]
    sizes = {group["id"]: group["size"] for group in found.groups}
    caption = (
        "An arrow has the colour of the topic that leads in what one group says to another, and is wider with more "
        "ties. Circles are groups, with their sizes. At most 30 arrows are drawn."
    )
    data = {
        "ids": own["ids"],
        "sizes": [sizes[id] for id in own["ids"]],
        "weights": np.array(own["ties"]) * (np.array(own["lengths"]) > 0),
        "kinds": np.argmax(own["mixtures"], axis=2),
        "names": [f"{topic['id']}: {', '.join(topic['keywords'][:2])}" for topic in topics],
    }
    yield Exhibit("talk", "Who says what to whom", caption, "network", data)
    rows = [[topic["id"], f"{topic['share']:.0%}", topic["keywords"][:10]] for topic in topics]
    data = {"heads": ["Topic", "Share", "Keywords"], "rows": rows}
    yield Exhibit("topics", "The topics", "Each one's share of all the words in replies.", "table", data)
    if len(own["icl"]) > 1:
        caption = (
            "Each number of groups with its best number of topics, below the best of all. The filled one was chosen."
        )
        points = [(groups, icl - max(row[2] for row in own["icl"])) for groups, _, icl in own["icl"]]
        data = {"points": points, "titles": ("Groups", "Classification likelihood")}
        yield Exhibit("icl", "The number of groups", caption, "choice", data)

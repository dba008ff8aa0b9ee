"""Text clustering on a study."""

from collections.abc import Iterator

import numpy as np

from ...analytics.linalg import membership
from ...analytics.text import MOST_CHOSEN, MOST_IN_TREE, TextClustering
from ...errors import TooLittleData, require_choice
from ...results import CurrentFit, Exhibit, Result
from ...settings import Settings
from .. import summaries, units
from ..study import Study

CREDIT = (
    "Text clusters were found from words alone, by k-means on principal components or, where the route is "
    "agglomerative, by the linkage of Ward (1963) on cosine distances. Their silhouettes follow Rousseeuw (1987)."
)
WORKS = (
    "Rousseeuw (1987). Silhouettes. Journal of Computational and Applied Mathematics.",
    "Ward (1963). Hierarchical grouping to optimize an objective function. Journal of the American Statistical "
    "Association.",
)


def estimator(settings: Settings) -> TextClustering:
    require_choice("grain", settings.grain, units.GRAINS)
    return TextClustering(
        settings.k,
        vocabulary=settings.vocabulary,
        weighting=settings.words,
        route=settings.route,
        n_components=settings.components,
        min_size=settings.min_size,
        n_topics=settings.topics,
        n_topic_words=settings.topic_words,
        random_state=settings.seed,
    )


def run(study: Study, settings: Settings) -> Result:
    documents = units.of(study, settings.grain)
    count, plural = len(documents.wall), documents.plural
    if count < 2 and study.words.counts.nnz:
        raise TooLittleData(f"Text clustering needs two or more {plural}; there are {count}. Try another --grain.")
    model = estimator(settings).fit(membership(documents.of_message, count) @ study.words.counts)
    labels, k = model.labels_, int(model.labels_.max()) + 1
    result = summaries.result("text", study, settings, labels, model.centrality_, units=documents)
    tree = model.tree_ and model.tree_ | {"labels": result.ids[model.tree_["labels"]].tolist()}
    result.settings, result.leanings = model.get_params() | {"grain": settings.grain}, model.embedding_[:, : 2 * k]
    result.diagnostics = {"silhouettes": list(model.silhouettes_.items()), "tree": tree, "minSize": model.min_size_}
    result.model = {"spellings": [study.words.spellings[word] for word in model.vocabulary_]}

    route = "k-means on principal components" if model.route == "kmeans" else "agglomeration"
    said = [
        f"Found by {route}, from {len(model.vocabulary_):,} words; the mean silhouette is {model.silhouettes_[k]:.2f}. "
        f"No cluster may have fewer than {model.min_size_:,}."
    ]
    if documents.node == "Message":
        said.append("A contribution is what one citizen wrote in one thread. Each of its messages has its label.")
    if settings.k is None:
        limit = f", and no more than {MOST_CHOSEN} are tried" * (k == MOST_CHOSEN)
        said.append(f"That number of clusters has the highest silhouette{limit}; --k sets another.")
    if tree and np.count_nonzero(labels >= 0) > MOST_IN_TREE:
        said.append(f"The tree is of {MOST_IN_TREE:,} {plural} drawn at random. The others joined the nearest cluster.")
    result.remarks[:0] = said + summaries.unplaced(labels, {}, "they have none of those words", plural[:-1])
    return result


def exhibits(found: CurrentFit) -> Iterator[Exhibit]:
    if tree := found.diagnostics["tree"]:
        caption = f"The last merges of {sum(tree['sizes']):,} {found.units}. The further right, the less alike."
        data = {"linkage": tree["linkage"], "sizes": tree["sizes"], "groups": tree["labels"]}
        yield Exhibit("dendrogram", "Dendrogram", caption, "dendrogram", data)
    if len(scores := found.diagnostics["silhouettes"]) > 1:
        caption = "Near 1, clusters stand well apart, and near 0 they merge into each other. The filled one was chosen."
        data = {"points": scores, "titles": ("Clusters", "Mean silhouette")}
        yield Exhibit("silhouettes", "Silhouettes", caption, "choice", data)

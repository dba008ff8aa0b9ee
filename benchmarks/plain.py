"""Each step as a competent user would write it without factiongraph, with the best library for it."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import svds
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

BATCH = 10_000
EXPORTS = (
    """MATCH (m:Message)-[:IN_THREAD]->(t) OPTIONAL MATCH (m)<-[:WROTE]-(c)
    RETURN m.id, c.id, t.id, m.parentId, m:Post, m.createdAt.epochMillis, m.text""",
    "MATCH (c:Citizen) RETURN c.id, c.name",
    "MATCH (t:Thread) OPTIONAL MATCH (t)-[:ON_WALL]->(w) RETURN t.id, t.title, w.id",
    "MATCH (m)-[:MENTIONS]->(e) RETURN m.id, e.id",
    "MATCH (m)-[:CITES]->(s) RETURN m.id, s.id",
)


def load(graph, file: Path) -> None:
    """With py2neo's bulk helpers, unique constraints, and CREATE throughout. Dates stay text, which is fastest."""
    from py2neo.bulk import create_nodes, create_relationships

    table = pd.read_csv(file, dtype=str)
    cited = table[["id"]].assign(site=table["text"].str.findall(r"https?://([\w.-]+)")).explode("site").dropna()
    for label in ("Citizen", "Thread", "Wall", "Message", "Site"):
        graph.run(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")

    def batches(frame):
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        return (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))

    def nodes(frame, keys, *labels):
        for rows in batches(frame):
            create_nodes(graph.auto(), rows, labels=labels, keys=keys)

    def join(start, kind, end, frame):
        for rows in batches(frame.dropna().drop_duplicates()):
            data = [(a, {}, b) for a, b in rows]
            create_relationships(graph.auto(), data, kind, start_node_key=(start, "id"), end_node_key=(end, "id"))

    nodes(table[["author", "author"]].drop_duplicates(), ["id", "name"], "Citizen")
    for label, ids in (("Thread", table["thread_id"]), ("Wall", table["wall"]), ("Site", cited["site"])):
        nodes(ids.drop_duplicates().to_frame(), ["id"], label)
    for label, rows in table.groupby(np.where(table["parent_id"].isna(), "Post", "Comment")):
        nodes(
            rows[["id", "parent_id", "created_at", "text"]], ["id", "parentId", "createdAt", "text"], "Message", label
        )
    join("Thread", "ON_WALL", "Wall", table[["thread_id", "wall"]])
    join("Citizen", "WROTE", "Message", table[["author", "id"]])
    join("Message", "IN_THREAD", "Thread", table[["id", "thread_id"]])
    join("Message", "REPLY_TO", "Message", table[["id", "parent_id"]])
    join("Message", "CITES", "Site", cited)


def names(texts: list[str], model: str) -> list[list[str]]:
    """spaCy's recogniser alone, on both cores."""
    import spacy

    nlp = spacy.load(model, enable=["ner"])
    wanted = ("PERSON", "ORG", "WORK_OF_ART")
    return [[e.text for e in doc.ents if e.label_ in wanted] for doc in nlp.pipe(texts, n_process=2, batch_size=128)]


def export(session) -> list[pd.DataFrame]:
    return [pd.DataFrame(session.run(cypher).values()) for cypher in EXPORTS]


def words(texts: list[str]) -> sparse.csr_matrix:
    import Stemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    stem, find = Stemmer.Stemmer("en").stemWords, re.compile(r"[^\W\d_]{2,}").findall

    def tokens(text):
        return stem([word for word in find(text.lower()) if word not in ENGLISH_STOP_WORDS])

    return CountVectorizer(analyzer=tokens, min_df=0.001).fit_transform(texts)


def pairgraphtext(file: Path, k: int) -> None:
    """The paper's algorithm, in which the centred words and S are dense."""
    A, X, Y = pickle.loads(file.read_bytes())
    rows, columns = A.sum(axis=1), A.sum(axis=0)
    L = sparse.diags_array((rows + rows.mean()) ** -0.5) @ A @ sparse.diags_array((columns + columns.mean()) ** -0.5)

    def centred(counts):
        dense = counts.toarray().astype(np.float64)
        totals = dense.sum(axis=0)
        dense /= np.sqrt(dense.sum(axis=1, keepdims=True).clip(1))
        dense /= np.sqrt(totals.clip(1))
        dense -= dense.mean(axis=0)
        return dense

    X, Y = centred(X), centred(Y)
    W = (L.T @ X).T @ Y
    S = X @ (np.where(np.abs(W) > np.quantile(np.abs(W), 0.95), W, 0) @ Y.T)
    S *= svds(L, 2, return_singular_vectors=False).min() / svds(S, 2, return_singular_vectors=False).min()
    S += L
    U, _, V = svds(S, k)
    for points in (U, V.T):
        KMeans(k, n_init=10).fit(normalize(points))


def exact_blocks(links, dense, asked, count):
    """On both cores."""
    from joblib import Parallel, delayed
    from sklearn.utils.extmath import safe_sparse_dot
    from threadpoolctl import threadpool_limits

    transposed = links.T.tocsr()

    def block(rows):
        scores = dense[rows] @ dense.T
        scores += safe_sparse_dot(links[rows], transposed, dense_output=True)
        return np.argpartition(scores, -count, axis=1)[:, -count:].copy()

    with threadpool_limits(1):
        return np.vstack(Parallel(2, "threading")(map(delayed(block), np.array_split(asked, len(asked) // 50 + 1))))


def scikit_learn(links, dense):
    """One more column makes all rows equally long, so that the cosine ranks as the dot product does."""
    from sklearn.neighbors import NearestNeighbors

    rows = sparse.hstack([links, dense], format="csr")
    lengths = rows.power(2).sum(axis=1)
    index = NearestNeighbors(metric="cosine", n_jobs=2)
    index.fit(sparse.hstack([rows, np.sqrt(lengths.max() - lengths)[:, None]], format="csr"))
    rows.resize(rows.shape[0], rows.shape[1] + 1)
    return lambda asked, count: index.kneighbors(rows[asked], count, return_distance=False)


def faiss_index(links, dense):
    """HNSW. It takes only dense rows, so the links are hashed to 256 columns, and its finds are scored again."""
    import faiss

    rng, columns = np.random.default_rng(0), links.shape[1]
    hashed = sparse.csr_array((rng.choice([-1.0, 1.0], columns), rng.integers(256, size=columns), range(columns + 1)))
    points = np.hstack([dense, (links @ hashed).toarray()]).astype(np.float32)
    index = faiss.IndexHNSWFlat(points.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
    index.add(points)

    def search(asked, count):
        index.hnsw.efSearch = 5 * count
        found = index.search(points[asked], 5 * count)[1]
        rows, others = np.repeat(asked, 5 * count), found.ravel()
        scores = links[rows].multiply(links[others]).sum(axis=1) + np.einsum("ij,ij->i", dense[rows], dense[others])
        return np.take_along_axis(found, np.argsort(-scores.reshape(found.shape), axis=1)[:, :count], axis=1)

    return search


def communities(graph: sparse.csr_array) -> None:
    from sknetwork.clustering import Louvain

    Louvain().fit(sparse.csr_matrix(graph))


def write_back(graph, rows: list[dict]) -> None:
    for row in rows:
        graph.run("MATCH (c:Citizen {id: $id}) SET c += $row", id=row["name"], row=row)

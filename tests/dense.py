"""The two papers' formulas, written out slowly with dense matrices, to check the estimators against."""

import numpy as np


def unit(rows):
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.where(lengths > 1e-9, rows / np.maximum(lengths, 1e-9), 0)


def weigh(X, weighting):
    if weighting == "scaled":
        X = X / np.sqrt(np.outer(X.sum(axis=1), X.sum(axis=0))).clip(1e-300)
    elif weighting == "tfidf":
        X = X / X.sum(axis=1, keepdims=True).clip(1e-300) * np.log2(len(X) / (X > 0).sum(axis=0).clip(1))
    return X - X.mean(axis=0)


def pairgraphtext(A, X, Y, text_weight, weighting, alpha, call_response):
    """S and T."""
    rows, columns = A.sum(axis=1), A.sum(axis=0)
    L = np.diag((rows + rows.mean()) ** -0.5) @ A @ np.diag((columns + columns.mean()) ** -0.5)
    X, Y = weigh(X, weighting), weigh(Y, weighting)
    W = X.T @ L @ Y
    T = {
        "learned": np.where(np.abs(W) > np.quantile(np.abs(W), 1 - alpha), W, 0),
        "ones": np.ones_like(W),
        "identity": np.eye(*W.shape),
    }[call_response]
    text = X @ T @ Y.T
    if text_weight == np.inf:
        return text, T
    which = 0 if call_response == "ones" else 1
    h = np.linalg.svd(L, compute_uv=False)[which] / np.linalg.svd(text, compute_uv=False)[which]
    return L + text_weight * h * text, T


def cosines(rows):
    return unit(rows) @ unit(rows).T


def ling(names, F, R):
    names = names[:, np.argsort(-names.sum(axis=0), kind="stable")[:F]]
    expected = np.outer(names.sum(axis=1), names.sum(axis=0)) / names.sum()
    information = np.log(np.where(names > 0, names / expected.clip(1e-300), 1)).clip(0)
    U, values, _ = np.linalg.svd(information, full_matrices=False)
    return cosines((U * values)[:, :R])


def similarity(ties, targets, names, received, parts, F, R):
    ties = (ties > 0) * (1 - np.eye(len(ties)))
    each = {
        "cocit": cosines(ties.T),
        "coref": cosines(np.hstack([ties, targets > 0])),
        "lingcoref": ling(names, F, R),
        "lingcocit": ling(received, F, R),
    }
    return sum(each[part] for part in parts)


def prune(S, K, priority):
    S, kept = S * (1 - np.eye(len(S))), np.zeros(S.shape, bool)
    for i, row in enumerate(S.round(5)):
        kept[i, sorted(range(len(S)), key=lambda j: (-row[j], priority[j]))[:K]] = True
    return np.where((kept | kept.T) & (S.round(5) > 0), S, 0)


def newman(S, least_gain):
    placed = S.sum(axis=1) - np.diag(S) > 1e-6
    degree = S.sum(axis=1) * placed
    B = S - np.outer(degree, degree) / degree.sum()
    labels, waiting = np.full(len(S), -1), [np.flatnonzero(placed)]
    while waiting:
        group = waiting.pop()
        inside = B[np.ix_(group, group)]
        inside = inside - np.diag(inside.sum(axis=1))
        signs = np.where(np.linalg.eigh(inside)[1][:, -1] > 0, 1, -1)
        if signs @ inside @ signs / (2 * degree.sum()) >= least_gain:
            waiting += [group[signs > 0], group[signs < 0]]
        else:
            labels[group] = labels.max() + 1
    return labels

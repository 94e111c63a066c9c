"""The definitions, written as plainly as possible and sharing no code with the engine."""

import numpy as np


def blobs(seed, n=40, d=3, classes=3, spread=1.0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    X = rng.normal(size=(n, d)) + spread * rng.normal(size=(classes, d))[y]
    return X @ (np.eye(d) + 0.5 * rng.normal(size=(d, d))), y


def distances(Z):
    return ((Z[:, None] - Z[None]) ** 2).sum(axis=2)


def targets_of(X, y, k):
    D = distances(np.asarray(X, float))
    found = np.full((len(X), k), -1)
    for i in range(len(X)):
        own = sorted((j for j in range(len(X)) if j != i and y[j] == y[i]), key=lambda j: (D[i, j], j))[:k]
        found[i, : len(own)] = own
    return found


def loss(X, y, targets, L, mu, ridge=0.0):
    X = np.asarray(X, float)
    D = distances((X - X[0]) @ L.T).tolist()
    total, pull_by_feature = 0.0, np.zeros(X.shape[1])
    for i in range(len(X)):
        for j in targets[i][targets[i] >= 0]:
            total += (1 - mu) * D[i][j]
            pull_by_feature += (1 - mu) * (X[i] - X[j]) ** 2
            for other in range(len(X)):
                if y[other] != y[i]:
                    total += mu * max(0.0, 1 + D[i][j] - D[i][other])
    if ridge:
        variance = (X - X[0]).var(axis=0)
        typical = np.mean(pull_by_feature[variance > 0] / variance[variance > 0]) or 1.0
        total += ridge * typical * variance @ (L**2).sum(axis=0)
    return total


def optimum(X, y, targets, mu, ridge=0.0, diagonal=False, trace_weight=0.0):
    """The whole programme in cvxpy, in the data's own coordinates."""
    import cvxpy as cp

    d = X.shape[1]
    M = cp.diag(cp.Variable(d, nonneg=True)) if diagonal else cp.Variable((d, d), PSD=True)
    pairs = [(i, j) for i in range(len(X)) for j in targets[i] if j >= 0]
    C = (1 - mu) * sum(np.outer(X[i] - X[j], X[i] - X[j]) for i, j in pairs)
    variance = X.var(axis=0)
    typical = np.mean(np.diag(C)[variance > 0] / variance[variance > 0]) or 1.0
    A = np.array(
        [
            (np.outer(X[i] - X[j], X[i] - X[j]) - np.outer(X[i] - X[other], X[i] - X[other])).ravel()
            for i, j in pairs
            for other in np.flatnonzero(y != y[i])
        ]
    )
    pull = cp.trace((C + ridge * typical * np.diag(variance) + trace_weight * np.eye(d)) @ M)
    return cp.Problem(cp.Minimize(pull + mu * cp.sum(cp.pos(1 + A @ cp.vec(M, order="C"))))).solve(
        cp.CLARABEL
    )

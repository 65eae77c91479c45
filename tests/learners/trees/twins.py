"""Slow, plain versions of the tree kernels, in float64."""

from itertools import combinations

import numpy as np

from prudent.learners.trees import nodes as n


def random_rows(rng, n_rows, n_levels, blank_share=0.0):
    columns = [rng.integers(k, size=n_rows) if k else rng.normal(size=n_rows).round(2) for k in n_levels]
    values = np.column_stack(columns).astype(float)
    signal = np.sin(values @ rng.normal(size=len(n_levels))) + rng.normal(size=n_rows) / 3
    values[rng.random(values.shape) < blank_share] = np.nan
    return values, signal


def branch_taken(tree, node, row):
    kind, value, detail = node["test"] & n.KIND, row[node["test"] >> n.KIND_BITS], int(node["detail"])
    if kind in (n.BLANKS_LOW, n.BLANKS_HIGH):
        return int(kind == n.BLANKS_HIGH if np.isnan(value) else value > np.int64(detail).view(float))
    code = 0 if np.isnan(value) else int(value) + 1
    if kind == n.MASK:
        return detail >> code & 1
    listed = tree.lists[detail + 2 : detail + 2 + tree.lists[detail]].tolist()
    if code not in listed:
        return int(tree.lists[detail + 1])
    return 1 if kind == n.SET else listed.index(code)


def path_of(tree, row):
    path = [0]
    while (node := tree.nodes[path[-1]])["test"] != n.LEAF:
        path.append(int(node["child"]) + branch_taken(tree, node, row))
    return path


def sum_of_leaves(trees, values, n_outputs):
    sums, width = np.zeros((len(values), n_outputs)), trees.values.shape[1]
    for index in range(len(trees)):
        tree, output = trees.part(index, index + 1), index * width % n_outputs
        for at, row in enumerate(values):
            sums[at, output : output + width] += tree.values[tree.nodes[path_of(tree, row)[-1]]["child"]]
    return sums


def rows_by_node(tree, values):
    rows = [[] for _ in tree.nodes]
    for at, row in enumerate(values):
        for node in path_of(tree, row):
            rows[node].append(at)
    return [np.array(members) for members in rows]


def binary_splits(column, is_category):
    """Every way to part the rows by this column, as a mask of one side."""
    blank = np.isnan(column)
    if is_category:
        codes = np.where(blank, -1, column)
        levels = np.unique(codes)
        sets = (chosen for size in range(1, len(levels)) for chosen in combinations(levels[1:], size))
        return [np.isin(codes, chosen) for chosen in sets]
    sides = [column <= value for value in np.unique(column[~blank])]
    return [side for side in sides + [side | blank for side in sides if blank.any()] if not side.all()]


def impurity(target, weights, criterion):
    """Weighted by the rows' total weight."""
    if criterion == "squared_error":
        return weights @ (target - np.average(target, weights=weights)) ** 2
    shares = np.bincount(target, weights) / weights.sum()
    shares = shares[shares > 0]
    return weights.sum() * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares))


def boost(values, n_levels, target, weights, n_classes, *, rounds, leaves, min_rows, l1=0.0, l2=0.0):
    """The predictions for the training rows after Newton boosting at a rate of 0.1."""
    wanted = np.eye(n_classes)[target] if n_classes else target[:, None]
    start = np.average(wanted, axis=0, weights=weights)
    scores = np.tile(np.log(start) if n_classes else start, (len(target), 1))
    splits = [side for column, k in zip(values.T, n_levels, strict=True) for side in binary_splits(column, k)]
    splits, min_hessian = np.array(splits), 1e-3 * np.median(weights)

    def predict():
        return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True) if n_classes else scores.copy()

    def shrink(total):
        return np.sign(total) * np.maximum(np.abs(total) - l1, 0)

    def best_split(leaf, gradients, hessians):
        sides = [splits & leaf, ~splits & leaf]
        allowed = np.all([(s.sum(axis=1) >= min_rows) & (s @ hessians >= min_hessian) for s in sides], axis=0)
        gains = sum(shrink(s @ gradients) ** 2 / (s @ hessians + l2 + 1e-300) for s in sides)
        gains = np.where(allowed, gains - shrink(leaf @ gradients) ** 2 / (leaf @ hessians + l2), 0)
        return gains.max(), sides[0][gains.argmax()], sides[1][gains.argmax()]

    for _ in range(rounds):
        predictions = predict()
        for output in [1] if n_classes == 2 else range(scores.shape[1]):
            p = predictions[:, output]
            gradients = weights * (p - wanted[:, output])
            damping = n_classes / (n_classes - 1) if n_classes > 2 else 1
            hessians = weights * p * (1 - p) * damping if n_classes else weights
            tree = [np.ones(len(target), bool)]
            while len(tree) < leaves:
                found = [best_split(leaf, gradients, hessians) for leaf in tree]
                best = np.argmax([gain for gain, *_ in found])
                if found[best][0] <= 0:
                    break
                tree[best : best + 1] = found[best][1:]
            for leaf in tree:
                step = shrink(leaf @ gradients) / (leaf @ hessians + l2)
                scores[leaf, output] -= 0.1 * (np.clip(step, -10, 10) if n_classes else step)
    return predict()

"""Finds the nearest allowed candidates of heavy items that cannot be medoids themselves.

A sample drawn by weight contains every heavy item. If such an item is no candidate, the optimal medoid of its cluster
is usually its nearest candidate, which the sample contains only by chance.
"""

from dataclasses import replace

import numpy as np

from medoidkit.engine.arrays import Positions, Weights
from medoidkit.engine.problem import Problem
from medoidkit.engine.values import Values

# An item is compared with the items that weigh no more than it does, so that heavier ones do not mask it.
_MIN_CLUSTER_WEIGHT_FRACTION = 0.05  # of the mean weight of a cluster of those items
_MIN_MEAN_WEIGHT_RATIO = 4  # to the mean weight of those items
_MAX_HEAVY_ITEMS_PER_MEDOID = 8  # each heavy item is compared with every allowed candidate

HEAVY_ITEM_BUDGET_FRACTION = 0.2  # of the pairs in a budget that the final assignment does not need


def find_heavy_items(weights: Weights, allowed_items: Positions, k: int, max_count: float) -> Positions:
    """Return at most `max_count` heavy items that are not in `allowed_items`, by descending weight."""
    item_count = len(weights)
    if len(allowed_items) == item_count:
        return allowed_items[:0]

    order = np.argsort(weights, kind="stable")
    ranks = np.arange(1, item_count + 1)
    min_fractions = np.maximum(_MIN_CLUSTER_WEIGHT_FRACTION / k, _MIN_MEAN_WEIGHT_RATIO / ranks)
    is_outlier = (weights[order] > min_fractions * np.cumsum(weights[order])) & (ranks > item_count / 2)
    is_heavy = np.logical_or.accumulate(is_outlier)  # an item that outweighs a heavy one is heavy too

    heavy_items = order[is_heavy & ~np.isin(order, allowed_items)][::-1]
    return heavy_items[: int(min(max_count, _MAX_HEAVY_ITEMS_PER_MEDOID * k))]


def add_priority_candidates(problem: Problem, values: Values, max_pairs: float = np.inf) -> Problem:
    """Return `problem` with `priority_candidates` set, computing at most `max_pairs` distances."""
    allowed_items = problem.own[problem.allowed]
    max_count = max_pairs / len(allowed_items)
    heavy_items = find_heavy_items(problem.weights, allowed_items[allowed_items >= 0], problem.k, max_count)
    if not len(heavy_items) or not problem.free:
        return problem

    nearest = problem.allowed[values.nearest(problem.allowed, heavy_items, depth=1).slots[:, 0]]
    unique_nearest = nearest[np.sort(np.unique(nearest, return_index=True)[1])]
    return replace(problem, priority_candidates=unique_nearest[~np.isin(unique_nearest, problem.keep)])

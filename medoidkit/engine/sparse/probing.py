"""Many medoids without the matrix: rounds of sparse swaps, on the pairs that the clusters show to be near.

Every candidate has a *home*, the cluster that it lies in. An item *probes* the candidates at home in its nearest few
clusters, which makes one dense block for each cluster. Of those pairs it keeps the ones below its *horizon*, the
distance to its fifth medoid. A sample of items shows how many probes the data needs, and how many entries they bring.

The constants were set on 12,000 names, rows, series and points, with k from 100 to 2,000, and on 100,000 embeddings.
"""

from typing import NamedTuple

import numpy as np

from medoidkit.engine.arrays import Costs, Positions
from medoidkit.engine.local.starts import draw_by_odds
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.coreset import depths, mostly_items
from medoidkit.engine.sparse.graph import grouped
from medoidkit.engine.sparse.near import WORKING_SPACE, most_entries, near_index, unit_of
from medoidkit.engine.sparse.ranking import Ranking
from medoidkit.engine.sparse.swaps import KNOWN_MEDOIDS, descend
from medoidkit.engine.values import Block, Entries, Values

_HORIZON_RANK = 4  # from 0. An item that loses its first two medoids in a round then still knows where to go
_FEWEST_PROBES = 6  # the neighbours of a cell in the plane
_SCANT_PROBES = 12  # when pairs are short, probes are cut down to this before candidates are left out
_MOST_PROBES = 48
_RECALL = 0.97  # of the pairs that matter, which the probes are to find
_CHEAPEST_ROUND = 1.5  # passes: one is held back for the new medoids, and the rest goes on near pairs
_LEAST_GAIN = 0.002  # of the cost, that a round must save to be followed by another
_SAMPLED_ITEMS = 128
_SAMPLED_CANDIDATES = 20_000
_SAMPLE_SHARE = 16  # the sample takes at most one pair in so many of a round
_RANK_BYTES = 24  # a slot and a value, twice over while new medoids are merged in
_BLOCK_PAIRS = 1 << 20
_START_SHARES = 1 / 32, 1 / 8, 1 / 3, 1.0  # of k, that the start has after each of its draws


class _Outlook(NamedTuple):
    """What a sample of the items says of a round."""

    probes: int
    entries: float
    """For each candidate that takes part."""


def has_room_for_all(problem: Problem, values: Values) -> bool:
    """Whether the entries of every candidate can be expected to fit in memory at once."""
    entries_a_candidate = (_HORIZON_RANK + 1) * problem.size / problem.k
    return entries_a_candidate * len(problem.candidates) <= most_entries(values)


def probe_and_swap(problem: Problem, values: Values, budget: int, most_rounds: int) -> Solution:
    """With at most `budget` pairs, which must be enough for three passes, besides those that settle ties."""
    limit = values.requested + budget
    one_pass = problem.k * problem.size
    ranking = Ranking(problem, values, _depth(problem, values, budget))
    _spread_out(problem, ranking)

    rounds = 0
    min_probes = _SCANT_PROBES
    while rounds < most_rounds:
        spare = limit - values.requested
        if spare < _CHEAPEST_ROUND * one_pass:
            break
        affordable_rounds = int(np.clip(spare // (2 * one_pass), 1, most_rounds - rounds))

        before = ranking.cost
        earlier = ranking.medoids
        pairs = spare // affordable_rounds - one_pass
        medoids, had_all_probes = _swap_once(problem, values, ranking, pairs, min_probes)
        ranking.move_to(medoids)
        rounds += 1
        if ranking.cost > before and values.requested + one_pass <= limit:  # the fallbacks promised too much
            ranking.move_to(earlier)
        if ranking.cost > before * (1 - _LEAST_GAIN):
            if had_all_probes:
                break
            min_probes = (
                _MOST_PROBES  # too few probes underestimate the gains, so try fewer candidates with all of them
            )
    return Solution(ranking.medoids, ranking.cost, rounds, ties=ranking.ties())


def _depth(problem: Problem, values: Values, budget: int) -> int:
    """How many medoids each item ranks: as many as it could afford to probe."""
    pairs_a_probe = len(problem.candidates) * problem.size / problem.k
    affordable = budget / 2 / pairs_a_probe
    fitting = max(values.memory // 4, WORKING_SPACE // 2) / (_RANK_BYTES * problem.size)
    depth = max(_SCANT_PROBES, min(_MOST_PROBES, affordable, fitting))
    return int(min(problem.k, depth))


def _spread_out(problem: Problem, ranking: Ranking) -> None:
    """k-medoids++ in a few large draws, which together cost one pass (Bahmani et al., "Scalable k-means++", 2012)."""
    medoids = np.full(problem.k, -1)
    filled = len(problem.keep)
    medoids[:filled] = problem.keep
    pool = problem.candidates

    for share in _START_SHARES:
        count = len(problem.keep) + max(1, round(share * problem.free)) - filled
        if count < 1:
            continue
        odds = np.ones(len(pool))
        if mostly_items(problem):
            borne = problem.weights * ranking.distances if ranking.medoids[0] >= 0 else problem.weights
            odds = borne[problem.own[pool]]

        drawn = draw_by_odds(odds, count, problem.random)
        medoids[filled : filled + count] = pool[drawn]
        filled += count
        pool = np.delete(pool, drawn)
        ranking.move_to(medoids)


def _swap_once(
    problem: Problem, values: Values, ranking: Ranking, pairs: int, min_probes: int
) -> tuple[Positions, bool]:
    """Swap on a graph of at most `pairs` pairs. Return the medoids, and whether no needed probe was left out."""
    limit = values.requested + pairs
    ranked = ranking.nearest.values
    last = np.isfinite(ranked).sum(axis=1) - 1
    everyone = np.arange(problem.size)
    horizons = ranked[everyone, np.minimum(_HORIZON_RANK, last)]

    pool = np.setdiff1d(problem.candidates, ranking.medoids, assume_unique=True)
    pool, homes = _by_prospect(problem, values, ranking, pool, pairs // 2)
    if not len(pool):
        return ranking.medoids, True
    outlook = _outlook(problem, values, ranking, horizons, pool, homes, (limit - values.requested) // _SAMPLE_SHARE)

    spare = limit - values.requested
    fitting = min(len(pool), int(most_entries(values) / outlook.entries))
    affordable = spare * problem.k // (max(fitting, 1) * problem.size)
    probes = min(outlook.probes, max(affordable, min_probes))
    blocks = _blocks(ranking, probes, pool[:fitting], homes[:fitting], spare)

    problem.progress.stage("Finding near pairs", sum(len(each.items) * len(each.candidates) for each in blocks))
    unit = unit_of(horizons)
    parts = [*values.below(blocks, horizons, unit), _entries_of_medoids(ranking, unit)]
    graph = near_index(parts, len(problem.own))

    # The farthest ranked medoid is a cautious fallback. A nearer one tempts swaps to strip whole regions.
    fallback = ranked[everyone, last] / unit
    return descend(graph, fallback.astype(np.float32), problem, ranking.medoids), probes == outlook.probes


def _blocks(ranking: Ranking, probes: int, pool: Positions, homes: Positions, pairs: int) -> list[Block]:
    """For each cluster, the items that probe it with the candidates at home there: as many as `pairs` allows."""
    k = len(ranking.medoids)
    is_probed = np.isfinite(ranking.nearest.values[:, :probes])
    visitors = _members(k, ranking.nearest.slots[:, :probes][is_probed], np.nonzero(is_probed)[0])

    visits = np.array([len(items) for items in visitors])
    count = np.searchsorted(np.cumsum(visits[homes]), pairs, "right")
    residents = _members(k, homes[:count], pool[:count])
    return [Block(items, candidates) for items, candidates in zip(visitors, residents) if len(items) * len(candidates)]


def _members(k: int, slots: np.ndarray, members: Positions) -> list[np.ndarray]:
    index = grouped(k, slots, members, np.empty(len(members), np.uint8))
    return np.split(index.partners, index.starts[1:-1])


def _by_prospect(
    problem: Problem, values: Values, ranking: Ranking, pool: Positions, pairs: int
) -> tuple[Positions, Positions]:
    """The candidates with their homes, the likeliest medoids first, in case that not all can take part."""
    slots, ranked = ranking.nearest
    if problem.own[problem.candidates[0]] < 0:
        pool = problem.random.permutation(pool)[: pairs // problem.k]
        return pool, _homes_of_outsiders(problem, values, ranking, pool)

    # Of equally near medoids a random one is the home, or else the low slots would make huge blocks.
    items = problem.own[pool]
    tied = (ranked[items] == ranked[items, :1]).sum(axis=1)
    homes = slots[items, problem.random.integers(tied)]

    # Items near a medoid are the likeliest to replace it, and those that bear much cost to win one of their own.
    depth = depths(homes, ranked[items, 0])
    costliest = np.argsort(-problem.weights[items] * ranked[items, 0], kind="stable")[: problem.k // 4]
    depth[costliest] = 0
    order = np.argsort(depth * problem.random.random(len(pool)), kind="stable")
    return pool[order], homes[order]


def _homes_of_outsiders(problem: Problem, values: Values, ranking: Ranking, pool: Positions) -> Positions:
    """A candidate that is no item is at home where the cluster's innermost item is nearest to it."""
    by_distance = np.argsort(ranking.distances, kind="stable")
    clusters, firsts = np.unique(ranking.nearest.slots[by_distance, 0], return_index=True)
    innermost = by_distance[firsts]

    step = 1 + _BLOCK_PAIRS // len(innermost)
    homes = [values.block(pool[at : at + step], innermost).argmin(axis=1) for at in range(0, len(pool), step)]
    return clusters[np.concatenate([np.zeros(0, np.intp), *homes])]


def _outlook(
    problem: Problem, values: Values, ranking: Ranking, horizons: Costs, pool: Positions, homes: Positions, pairs: int
) -> _Outlook:
    slots, ranked = ranking.nearest
    depth = slots.shape[1]
    fewest_items = _SAMPLED_ITEMS // 8
    sampled = min(len(pool), _SAMPLED_CANDIDATES, max(1, pairs // fewest_items))
    some = problem.random.choice(len(pool), sampled, replace=False)
    count = int(np.clip(pairs // len(some), 1, min(_SAMPLED_ITEMS, problem.size)))
    items = np.sort(problem.random.choice(problem.size, count, replace=False))

    unit = unit_of(horizons)
    near = Entries.joined(values.below([Block(items, pool[some])], horizons, unit))
    home_of = np.zeros(len(problem.own), np.intp)
    home_of[pool] = homes
    is_home = slots[near.items] == home_of[near.candidates, None]
    probes_needed = np.where(is_home.any(axis=1), is_home.argmax(axis=1), depth) + 1

    # The pairs that matter most are those that would win their item, or be its second medoid.
    matters = near.values * unit < ranked[near.items, min(1, depth - 1)]
    probes = np.quantile(probes_needed[matters], _RECALL, method="higher") if matters.any() else depth
    probes = min(max(probes, _FEWEST_PROBES), depth)
    found = 1 + np.count_nonzero(probes_needed <= probes)
    return _Outlook(int(probes), found / len(some) * problem.size / len(items))


def _entries_of_medoids(ranking: Ranking, unit: float) -> Entries:
    slots = ranking.nearest.slots
    ranked = ranking.nearest.values[:, :KNOWN_MEDOIDS]
    items, ranks = np.nonzero(np.isfinite(ranked))
    candidates = ranking.medoids[slots[items, ranks]]
    return Entries(
        items.astype(np.uint32), candidates.astype(np.uint32), (ranked[items, ranks] / unit).astype(np.float32)
    )

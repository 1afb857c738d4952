"""The distribution of the ranking score over the pool, and over the selection."""

import math
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np
from duckdb import DuckDBPyConnection

from corpick.metrics.formulas import FloatArray
from corpick.ranking.base import Ranker
from corpick.ranking.registry import GREEDY_RANKERS, RANKERS
from corpick.settings.schema import GREEDY_METHODS, RankingName

BIN_COUNT = 40
_CELLS_PER_UNIT = 100
_QUANTILES = [0.005, 0.5, 0.995]
_SAMPLE_PAIRS = 100_000
_MAX_CELL_INDEX = 10**15


@dataclass(frozen=True)
class ScoreHistogram:
    name: str
    is_logarithmic: bool
    decimals: int
    edges: FloatArray
    fractions: dict[str, FloatArray]
    medians: dict[str, float]


def compute_histogram(database: DuckDBPyConnection, method: str) -> ScoreHistogram | None:
    """Return the histogram of the scores of ranker `method`, or None if no pair has a score."""
    is_logarithmic = method in ("perplexity", *GREEDY_METHODS)  # these span orders of magnitude
    scale = _CELLS_PER_UNIT if method in get_args(RankingName) else _choose_scale(database)
    # One pass counts the scores in narrow cells, which are then merged into bins.
    cell_sql = f"round({'log10(score)' if is_logarithmic else 'score'} * {scale})"
    query = f"""SELECT greatest(-{_MAX_CELL_INDEX}, least({_MAX_CELL_INDEX}, {cell_sql})), count(*)
                FROM {{}} WHERE isfinite(score) GROUP BY 1 ORDER BY 1"""
    cells = {
        name: np.array(rows, np.float64).T
        for name, table in (("pool", "scores"), ("selection", "selected"))
        if (rows := database.execute(query.format(table)).fetchall())
    }
    if not cells:
        return None
    get_quantiles = partial(np.quantile, q=_QUANTILES, method="inverted_cdf")
    quantiles = [get_quantiles(indices, weights=counts) for indices, counts in cells.values()]
    lows, medians, highs = np.transpose(quantiles)
    bin_width = math.ceil((highs.max() - lows.min() + 1) / BIN_COUNT)
    edges = np.arange(lows.min(), highs.max() + bin_width + 1, bin_width) - 0.5
    fractions = {
        name: np.histogram(indices, edges, weights=counts)[0] / counts.sum()
        for name, (indices, counts) in cells.items()
    }
    edges, medians, decimals = edges / scale, medians / scale, max(0, round(math.log10(scale)))
    if is_logarithmic:
        edges, medians, decimals = 10**edges, 10**medians, 0
    label = (RANKERS | GREEDY_RANKERS).get(method, Ranker).description
    median_by_name = dict(zip(cells, medians, strict=True))
    return ScoreHistogram(label, is_logarithmic, decimals, edges, fractions, median_by_name)


def _choose_scale(database: DuckDBPyConnection) -> float:
    """Return the cells per unit at which the scores in `database` span 100 to 1,000 cells."""
    [((low, _, high),)] = database.execute(
        f"""SELECT coalesce(quantile_disc(score, {_QUANTILES}), [0, 0, 0])
            FROM (SELECT score FROM scores ORDER BY pair_id LIMIT {_SAMPLE_PAIRS})"""
    ).fetchall()
    spread = np.clip(high - low or abs(high) or 1, 1e-300, 1e300)
    return 10.0 ** (2 - math.floor(math.log10(spread)))

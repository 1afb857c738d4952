"""Running fitted rankers on the executors: each pair's scores, or a greedy order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.pipeline.pool.pairs import TEXT_COLUMNS
from corpick.plugins.plugin import get_instance
from corpick.ranking.base import GreedyRanker
from corpick.ranking.training import AnyRanker, compute_scores, restore_ranker
from corpick.spark.distributed import Rows, with_columns
from corpick.spark.sampling import map_shards
from corpick.spark.workers import get_artifact_path
from corpick.text.hashing import argsort_ids
from corpick.text.tokeniser import tokenise

MAX_PICKS = 1_000_000
"""A greedy ranker sees at most this many pairs at once, which bounds its output."""
ROWS_PER_BATCH = 25_000


@dataclass(frozen=True)
class PairScorer:
    """Rankers by output column. `files` maps their model files to the names of Spark artifacts."""

    rankers: Mapping[str, AnyRanker]
    files: Mapping[str, str]
    first_sample_below: str
    languages: tuple[str, str]

    def add_scores(self, pairs: pa.Table) -> pa.Table:
        """Return `pairs` with a column for each ranker. This runs on an executor."""
        return self.add_scores_from_paths(_get_artifact_paths(self.files), pairs)

    def add_scores_from_paths(self, paths: Mapping[str, str], pairs: pa.Table) -> pa.Table:
        """Like `add_scores`, without Spark: `paths` has the local path of each model file."""
        rankers = {name: restore_ranker(ranker, paths) for name, ranker in self.rankers.items()}
        names = {name for ranker in rankers.values() for name in get_instance(ranker).input_columns}
        scores = {name: [np.zeros(0)] for name in rankers}
        for batch in filter(len, pairs.combine_chunks().to_batches(ROWS_PER_BATCH)):
            inputs = {name: self._compute_column(batch, name) for name in {"source", *names}}
            for name, ranker in rankers.items():
                scores[name].append(compute_scores(ranker, pa.record_batch(inputs)))
        return with_columns(pairs, **{name: np.concatenate(scores[name]) for name in rankers})

    def _compute_column(self, pairs: pa.RecordBatch, name: str) -> pa.Array:
        if name == "in_first_sample":
            return pc.less(pairs["pair_id"], self.first_sample_below)
        for side, language in zip(TEXT_COLUMNS, self.languages, strict=True):
            if name == f"{side}_tokens":
                return tokenise(pairs[side], language)
        return pairs[name]


def _get_artifact_paths(files: Mapping[str, str]) -> dict[str, str]:
    return {name: str(get_artifact_path(file)) for name, file in files.items()}


def rank_greedily(
    pairs: Rows,
    pair_count: int,
    ranker: GreedyRanker,
    files: Mapping[str, str],
    languages: tuple[str, str],
    max_picks: int = MAX_PICKS,
    shard_size: int = MAX_PICKS,
) -> Rows:
    """Select from at most `pair_count` `pairs`, and return a table with `position` and `words`.

    `pairs` has the ranker's input columns, with text instead of tokens. A greedy order is
    sequential, so it is found in rounds: each shard keeps its top pairs, until those fit in
    one shard. The order is exact for a pool of one shard.
    """

    def tokenise_sides(rows: pa.Table) -> pa.Table:
        for side, language in zip(TEXT_COLUMNS, languages, strict=True):
            if f"{side}_tokens" in ranker.input_columns:
                tokens = tokenise(rows[side], language)
                rows = rows.drop_columns(side).append_column(f"{side}_tokens", tokens)
        return rows

    def select_rows(limit: int, rows: pa.Table) -> pa.Table:
        order = argsort_ids(rows["pair_id"])
        if len(rows):
            model = ranker.with_model_files(_get_artifact_paths(files))
            order = order[model.select_pairs(rows.select(ranker.input_columns).take(order), limit)]
        rows = rows.take(order)
        word_totals = rows["source_words"].to_numpy().cumsum(dtype=np.int64)
        return with_columns(rows, position=np.arange(1, len(rows) + 1), words=word_totals)

    pairs = pairs.map(tokenise_sides)
    while pair_count > shard_size:
        keep_top = partial(select_rows, min(max_picks, shard_size // 4))
        pairs = map_shards(keep_top, pairs, shard_count=math.ceil(pair_count / shard_size)).cache()
        pair_count = sum(pairs.map_and_collect(len))
    return map_shards(partial(select_rows, max_picks), pairs, shard_count=1)

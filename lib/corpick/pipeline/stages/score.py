"""Stage `score`: how close each pair is to the domain. The rankers are fitted once."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from corpick.errors import InputError
from corpick.io.extras.collection import parse_numbers
from corpick.io.extras.projection import get_extra_key
from corpick.io.extras.types import cast_to_string
from corpick.metrics.formulas import FloatArray
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.fitting import compute_sample_fraction, fit_rankers
from corpick.pipeline.pool.limits import exclude_corpora
from corpick.pipeline.pool.pairs import scan_text
from corpick.pipeline.pool.rankers import MAX_PICKS, PairScorer, rank_greedily
from corpick.pipeline.resources import load_plugin_ranker
from corpick.ranking.registry import GREEDY_RANKERS, RANKERS, STORED_RANKERS
from corpick.ranking.training import AnyRanker
from corpick.spark.distributed import with_columns
from corpick.spark.sampling import compute_id_bound, inner_join, is_in, left_join
from corpick.spark.workers import get_artifact_path, write_artifact
from corpick.store.delta.parts import Part, PartWriter, hash_buffers
from corpick.store.extras import read_extras
from corpick.store.stage_results import IngestResult, ReadResult, ScoreResult

_MAX_SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class _RankColumn:
    """`rank.method = "column:NAME"`: the numbers of a column that the stage `read` has stored."""

    name: str
    parts: dict[str, Part]
    """For the key of each part of `origins`, the part of `extras` that has the same rows."""

    @classmethod
    def from_context(cls, context: Context, name: str) -> _RankColumn:
        extras = {part.key: part for part in context.list_parts("extras")}
        parts = {
            origin: extras[extras_key]
            for corpus in context.get_result(ReadResult).corpora.values()
            if corpus.extras
            for origin, extras_key in zip(corpus.parts, corpus.extras.parts, strict=True)
        }
        return cls(name, parts)

    def read_values(self, origin_key: str, pairs: pa.Table) -> FloatArray:
        """Return the column's value for each of `pairs`, which are from the part `origin_key`."""
        stored = read_extras(self.parts[origin_key])
        rows = stored.take(np.searchsorted(stored["line"].to_numpy(), pairs["line"].to_numpy()))
        texts = pa.nulls(len(rows), pa.string())
        if get_extra_key(self.name) in rows.column_names:
            texts = cast_to_string(rows[get_extra_key(self.name)].combine_chunks())
        values = parse_numbers(texts)
        for index in np.flatnonzero(~np.isfinite(values))[:1]:
            row, text = pairs.take([index]).to_pylist()[0], texts[index].as_py()
            content = repr(text[:_MAX_SHOWN_CHARACTERS]) if text else "no number"
            raise InputError(
                f"{row['file']}:{row['line']}: the column {self.name} contains {content}. To "
                "rank by it, every pair needs a numeric value, such as 0.75."
            )
        return values


@dataclass(frozen=True)
class _PartScorer:
    scoring: PairScorer
    method: str
    writer: PartWriter
    picks_file: str | None
    """The Spark artifact that has a greedy method's ranking."""
    column: _RankColumn | None

    def compute_key(self, pairs: Part) -> str:
        """Return the key of a part's scores, which covers any greedy ranking or rank column."""
        input_key = (
            self.column.parts[_get_origin_key(pairs)].key if self.column else self.picks_file
        )
        return f"{pairs.key}_{hash_buffers(input_key.encode())}" if input_key else pairs.key

    def score_part(self, pairs: Part) -> Part:
        """Score a part of `pairs`, reusing the scores that an earlier version of the part had."""
        rows, origin = pairs.read_rows(), _get_origin_key(pairs)
        column = self.column.read_values(origin, rows) if self.column else None
        names, scores = ["pair_id", *self.scoring.rankers], []
        for key, part in self.writer.existing.items():
            if key.startswith(origin):
                stored = part.read_rows(["pair_id", "score", *STORED_RANKERS])
                scores.append(with_columns(stored, **{self.method: stored["score"]}).select(names))
        unscored = rows.filter(pc.invert(is_in(rows, scores[0]))) if scores else rows
        scores.append(self.scoring.add_scores(unscored).select(names))
        rows = inner_join(rows, pa.concat_tables(scores))
        rows = with_columns(rows, score=self._compute_scores(rows, column))
        return self.writer.write_part(rows, self.compute_key(pairs))

    def _compute_scores(self, rows: pa.Table, column: FloatArray | None) -> pa.ChunkedArray:
        if column is not None:
            sign = -1 if self.method.startswith("column:-") else 1
            return pa.chunked_array([sign * column + 0.0])  # adding 0 turns -0 into 0
        if self.picks_file is None:
            return rows[self.method]
        ranked_rows = left_join(rows, feather.read_table(get_artifact_path(self.picks_file)))
        fallback_scores = MAX_PICKS * (2 + 2.0 ** rows["ced"].to_numpy())
        return pc.coalesce(ranked_rows["position"].cast(pa.float64()), fallback_scores)


def run_stage(context: Context) -> ScoreResult:
    """Score the parts of `pairs` that have no scores yet."""
    method, column_name = context.settings.rank.method, context.settings.rank.column
    rankers: dict[str, AnyRanker] = {name: RANKERS[name] for name in STORED_RANKERS}
    if ranker := context.load(load_plugin_ranker) or RANKERS.get(method):
        rankers[method] = ranker
    result = context.get_previous_result(ScoreResult) or _fit_and_save_rankers(context, rankers)
    files = context.add_stage_artifacts()
    scoring = PairScorer(rankers, files, result.first_sample_below, context.languages)
    artifact = _write_greedy_order(context, scoring) if method in GREEDY_RANKERS else None
    column = _RankColumn.from_context(context, column_name) if column_name else None
    scorer = _PartScorer(scoring, method, context.create_writer("scores"), artifact, column)
    parts = context.list_parts("pairs")
    existing = {part: scorer.writer.existing.get(scorer.compute_key(part)) for part in parts}
    missing = [part for part, scores in existing.items() if scores is None]
    written = context.cluster.map_items(scorer.score_part, missing, [part.size for part in missing])
    context.commit_table("scores", [*filter(None, existing.values()), *written])
    return result


def _get_origin_key(pairs: Part) -> str:
    """Return the key of the part of `origins` from which the part `pairs` derives."""
    return pairs.key.split("_")[0]


def _fit_and_save_rankers(context: Context, rankers: dict[str, AnyRanker]) -> ScoreResult:
    method = context.settings.rank.method
    greedy_rankers = [GREEDY_RANKERS[method]] if method in GREEDY_RANKERS else []
    for name, write in fit_rankers(context, *rankers.values(), *greedy_rankers):
        context.save_file(name, write)
    bound = compute_id_bound(compute_sample_fraction(context))
    return ScoreResult(method, context.languages, bound, context.get_result(IngestResult).kept)


def _write_greedy_order(context: Context, scoring: PairScorer) -> str:
    ced_scorer = replace(scoring, rankers={"ced": RANKERS["ced"]})
    rows = scan_text(context, "source_words").map(ced_scorer.add_scores)
    rows = rows.select("pair_id", "source_words", "source", "ced")
    rows = exclude_corpora(context, rows, context.settings.select.never)
    ranker = GREEDY_RANKERS[context.settings.rank.method]
    pair_count = context.get_result(IngestResult).kept
    ranking = rank_greedily(rows, pair_count, ranker, scoring.files, context.languages)
    table = ranking.select("pair_id", "position").collect().combine_chunks()
    write = partial(feather.write_feather, table)
    return write_artifact(context.cluster.context, "picks.arrow", write)

"""Scoring the user's own DataFrame or Arrow table with a store's ranking models.

A Spark DataFrame is scored in the user's session, and a pandas or an Arrow one in this process.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import arrow_udf

from corpick.errors import InputError
from corpick.io.rows import is_blank
from corpick.metrics.formulas import FloatArray
from corpick.pipeline.pool.rankers import ROWS_PER_BATCH, PairScorer
from corpick.pipeline.resources import fingerprint_ranker
from corpick.ranking.registry import GREEDY_RANKERS, RANKERS, load_ranker_plugin
from corpick.ranking.training import AnyRanker
from corpick.settings import Project
from corpick.settings.schema import RankSettings
from corpick.spark.session import require_supported_spark
from corpick.spark.workers import add_artifact
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import ScoreResult
from corpick.text.hashing import compute_pair_ids


def add_score_column(
    project: Project, snapshot: Snapshot, frame: Any, text_columns: tuple[str, str], output: str
) -> Any:
    """Return `frame` with scores in column `output`. Only `text_columns` are read."""
    if "scores" not in snapshot.table_names:
        raise InputError("The store has no ranking models yet. Make them with `corpick score`.")
    if isinstance(frame, DataFrame):
        return _score_spark_frame(project, snapshot, frame, text_columns, output)
    if not isinstance(frame, pd.DataFrame | pa.Table):
        raise InputError(
            "The frame must be a Spark DataFrame, a pandas DataFrame or an Arrow table, not a "
            f"{type(frame).__module__}.{type(frame).__name__}."
        )
    names = frame.column_names if isinstance(frame, pa.Table) else list(frame.columns)
    if output in names:
        raise _build_column_exists_error(output)
    for name in (name for name in text_columns if names.count(name) != 1):
        raise _build_column_count_error(name, names)
    paths = {name: str(snapshot.get_file(name)) for name in snapshot.records["score"].files}
    scorer = partial(_build_scorer(project, snapshot, {}).add_scores_from_paths, paths)
    slices = zip(*(_iter_text_slices(frame[name], name) for name in text_columns), strict=True)
    values = np.concatenate([np.zeros(0), *(_compute_scores(scorer, *sides) for sides in slices)])
    if isinstance(frame, pa.Table):
        return frame.append_column(output, pa.array(values, from_pandas=True))
    result = frame.copy()
    result[output] = values
    return result


def _score_spark_frame(
    project: Project, snapshot: Snapshot, frame: DataFrame, sides: tuple[str, str], output: str
) -> DataFrame:
    require_supported_spark()
    if output.lower() in map(str.lower, frame.columns):
        raise _build_column_exists_error(output)
    texts = [_get_text_column(frame, name) for name in sides]
    spark, names = frame.sparkSession.sparkContext, snapshot.records["score"].files
    files = {name: add_artifact(spark, snapshot.get_file(name)) for name in names}
    scorer = _build_scorer(project, snapshot, files).add_scores

    def score_batch(sources: pa.Array, targets: pa.Array) -> pa.Array:
        source, target = (side.cast(pa.string()).fill_null("") for side in (sources, targets))
        return pa.array(_compute_scores(scorer, source, target), from_pandas=True)  # NaN to null

    score_udf = arrow_udf(score_batch, "double")  # type: ignore[call-overload]
    return frame.withColumn(output, score_udf(*texts))


def _compute_scores(
    scorer: Callable[[pa.Table], pa.Table], source: pa.Array, target: pa.Array
) -> FloatArray:
    """Return the score of each pair of `source` and `target`, or NaN where a side is blank."""
    rows = {"pair_id": compute_pair_ids(source, target), "source": source, "target": target}
    is_complete, values = ~(is_blank(source) | is_blank(target)), np.full(len(source), np.nan)
    values[is_complete] = scorer(pa.table(rows).filter(is_complete))["score"]
    return values


def _build_scorer(project: Project, snapshot: Snapshot, files: dict[str, str]) -> PairScorer:
    # Score as the pool was ranked, regardless of the current project settings.
    result = snapshot.get_result(ScoreResult)
    rankers = {"score": _resolve_ranker(project, snapshot)}
    return PairScorer(rankers, files, result.first_sample_below, result.languages)


def _resolve_ranker(project: Project, snapshot: Snapshot) -> AnyRanker:
    """Return the store's ranker. Plugins load from `project`, so a store cannot import code."""
    method = snapshot.get_result(ScoreResult).method
    if method in RANKERS:
        return RANKERS[method]
    if method in GREEDY_RANKERS:
        raise InputError(
            f'rank.method = "{method}" orders a whole pool, and has no score for a pair on its '
            "own. Score the store with another method."
        )
    if RankSettings(method).column:
        raise InputError(
            f'rank.method = "{method}" takes each score from a column of the pool, and computes '
            "none. Sort your frame by its own column, or score the store with another method."
        )
    if method == project.settings.rank.method:
        plugin = load_ranker_plugin(project)
        if fingerprint_ranker(plugin).items() <= snapshot.records["score"].settings.items():
            return plugin
    raise InputError(
        f"The store was ranked by {method}, and rank.method, or the code or version of that class, "
        "has changed since. Bring the store up to date first."
    )


def _get_text_column(frame: DataFrame, name: str) -> Column:
    try:
        column = frame["`{}`".format(name.replace("`", "``"))]
    except AnalysisException:
        raise _build_column_count_error(name, frame.columns) from None
    return F.make_valid_utf8(column.cast("string"))


def _iter_text_slices(column: pd.Series | pa.ChunkedArray, name: str) -> Iterator[pa.Array]:
    """Yield `column` as slices of non-null strings, since an Arrow array is limited to 2 GB."""
    for start in range(0, len(column), ROWS_PER_BATCH):
        try:
            if isinstance(column, pd.Series):
                rows = column.iloc[start : start + ROWS_PER_BATCH].astype("string").tolist()
                text = pa.array(rows, pa.string(), from_pandas=True)
            else:
                text = column.slice(start, ROWS_PER_BATCH).cast(pa.string()).combine_chunks()
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(f"The column {name} does not hold text: {error}") from None
        yield text.fill_null("")


def _build_column_exists_error(output: str) -> InputError:
    return InputError(f"The frame has a column {output} already. Name another with `output`.")


def _build_column_count_error(name: str, columns: list[Any]) -> InputError:
    return InputError(
        f"The frame needs exactly one column {name}, and has {', '.join(map(str, columns))}. "
        "Name the columns of the two sides with `source` and `target`."
    )

"""Running a ranker on lists of lines, without Spark."""

import hashlib

import pyarrow as pa

from corpick.ranking import training
from corpick.ranking.registry import GREEDY_RANKERS, get_ranker
from corpick.settings.schema import CoverageSettings


def build_text_column(texts):
    return pa.chunked_array([texts], pa.string())


def fit_ranker(method, directory, text, known=(), pool=(), order=2, threshold=1, **overrides):
    """Return the paths of the model files of `method`, which is a name or a ranker."""
    fields = {
        "domain": {"source": build_text_column(text)},
        "order": order,
        "get_general_text": lambda: build_text_column(pool),
        "get_coverage_text": lambda: build_text_column(text),
        "domain_sources": build_text_column(known),
        "coverage": CoverageSettings(order=order, threshold=threshold),
        "threads": 1,
        **dict.fromkeys(["get_pool_samples", "get_oov_words", "get_raw_text"]),
    }
    ranker, paths = get_ranker(method) if isinstance(method, str) else method, {}
    directory.mkdir(exist_ok=True)
    for name, write_model in training.fit_ranker(
        ranker, training.TrainingData(**fields | overrides)
    ):
        write_model(directory / name)
        paths[name] = str(directory / name)
    return paths


def build_pair_batch(pool, ced=None):
    ids = [hashlib.md5(b"%d" % index).hexdigest() for index in range(len(pool))]
    schema = pa.schema({"pair_id": "string", "source_tokens": "string", "ced": "double"})
    return pa.record_batch([ids, pool, ced or [0.0] * len(pool)], schema)


def rank_greedily(method, files, pool, ced=None):
    ranker = GREEDY_RANKERS[method].with_model_files(files)
    return ranker.select_pairs(pa.table(build_pair_batch(pool, ced)), len(pool)).tolist()

"""Fitting a ranker and scoring with it. Built-in rankers and the user's take the same path."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpick.errors import InputError
from corpick.native.strings import Column
from corpick.plugins import plugin
from corpick.plugins.plugin import Plugin
from corpick.ranking.base import ModelWriters, Pairs, Ranker, Vector
from corpick.settings.schema import CoverageSettings

type AnyRanker = Ranker | Plugin[Ranker]
_PICKLE_FILE = "own-ranker.pickle"
_PREVIEW_CHARACTERS = 80


@dataclass(frozen=True)
class TrainingData:
    """A ranker's training data, as lines of tokens. Samples are drawn on demand."""

    domain: Mapping[str, Column]
    """The in-domain text under "source" and, if there is any in that language, under "target"."""
    order: int
    get_pool_samples: Callable[[], tuple[pa.Table, pa.Table]]
    """Two disjoint samples of the pool's pairs, each of about the domain's size, in id order."""
    get_general_text: Callable[[], Column]
    """The source side of the pool, or of a large sample."""
    get_coverage_text: Callable[[], Column]
    """The in-domain text whose n-grams a greedy ranking tries to cover."""
    get_oov_words: Callable[[], Column]
    """The correctly spelt words of that text that the in-domain pairs lack, one on each line."""
    get_raw_text: Callable[[], tuple[Mapping[str, Column], pa.Table]]
    """The arguments of `Ranker.fit`, which are not tokenised."""
    domain_sources: Column
    """The source side of the in-domain pairs."""
    coverage: CoverageSettings
    threads: int


def fit_ranker(ranker: AnyRanker, data: TrainingData) -> ModelWriters:
    """Fit `ranker`, and yield the files from which `restore_ranker` restores it."""
    if isinstance(ranker, Ranker) and type(ranker).fit is Ranker.fit:
        yield from ranker.train_models(data)
        return
    domain, pool = data.get_raw_text()
    with plugin.activate_instance(ranker, "in fit") as instance:
        instance.fit(domain, pool)
    state = plugin.pickle_instance(ranker)
    yield _PICKLE_FILE, lambda path: path.write_bytes(state)


def restore_ranker(ranker: AnyRanker, paths: Mapping[str, str]) -> AnyRanker:
    """Return the fitted `ranker`. `paths` maps each file of `fit_ranker` to its local path."""
    if isinstance(ranker, Plugin):
        return replace(ranker, state=Path(paths[_PICKLE_FILE]), loaded=None)
    if type(ranker).fit is Ranker.fit:
        return ranker.with_model_files(paths)
    return pickle.loads(Path(paths[_PICKLE_FILE]).read_bytes())


def compute_scores(ranker: AnyRanker, pairs: Pairs) -> Vector:
    """Call the fitted ranker's `score`, and check that it returns a finite number per pair."""
    name = plugin.get_class_name(ranker)
    with plugin.activate_instance(ranker, "in score") as instance:
        result = instance.score(pairs.select(instance.input_columns))
    try:
        scores = np.asarray(result, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: score must return numbers: {error}") from None
    if scores.shape != (len(pairs),):
        shape = " by ".join(f"{size:,}" for size in scores.shape)
        raise InputError(
            f"{name}: score must return a number for each of {len(pairs):,} pairs, "
            f"and returned {f'{shape} numbers' if shape else f'{result!r} alone'}."
        )
    for row in np.flatnonzero(~np.isfinite(scores))[:1]:
        source = pairs["source"][row].as_py()[:_PREVIEW_CHARACTERS]
        raise InputError(
            f"{name}: score returned {scores[row]} for the pair with the source "
            f"{source!r}. Every score must be a finite number."
        )
    return scores

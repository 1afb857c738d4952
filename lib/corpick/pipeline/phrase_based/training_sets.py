"""Training sets of the in-domain pairs plus some pool pairs, and the systems trained on them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa

from corpick.models.ngram.adaptation import adapt_language_models, fit_text_weights
from corpick.models.ngram.backoff import LanguageModel
from corpick.models.ngram.storage import load_model
from corpick.models.phrase_based.combination import PhraseTableParts, combine_phrase_tables
from corpick.models.phrase_based.counts import PhraseCandidates
from corpick.models.phrase_based.merging import WEIGHT_STEPS
from corpick.models.phrase_based.system import PhraseBasedSystem
from corpick.models.phrase_based.table import Phrases
from corpick.native.strings import Column
from corpick.pipeline.executor.context import Context
from corpick.pipeline.phrase_based import counting, systems
from corpick.pipeline.pool.alignments import realign_with_domain
from corpick.pipeline.pool.selected_pairs import scan_aligned_selection
from corpick.pipeline.training_text import get_domain
from corpick.settings.schema import LanguageModelSettings, ModelSettings
from corpick.spark.distributed import Rows, with_columns
from corpick.spark.sampling import assign_shards
from corpick.store.stage_results import SelectResult


def set_unit_weights(pairs: Rows) -> Rows:
    """Return `pairs` with a column `weight` set to 1."""
    return pairs.map(lambda rows: with_columns(rows, weight=np.ones(len(rows))))


def group_by_weight(pool_sets: Sequence[Rows]) -> Rows:
    """Return the union of `pool_sets` for `counting`, with a `group` for each `weight`."""

    def add_weight_group(rows: pa.Table) -> pa.Table:
        steps = np.rint(rows["weight"].to_numpy() * WEIGHT_STEPS).astype(np.int64)
        return with_columns(rows, group=steps)

    return counting.label_systems([rows.map(add_weight_group) for rows in pool_sets])


def count_phrase_parts(
    phrases: Sequence[Phrases], domain: pa.Table | None, pool_rows: Rows | None
) -> list[PhraseTableParts]:
    """Return the phrase counts of each system in `pool_rows`, a result of `group_by_weight`.

    If `domain` is None, `pool_rows` includes the in-domain pairs.
    """
    counts_by_system = counting.count_phrases(pool_rows, phrases) if pool_rows else [{}]
    parts = []
    for candidates, counts in zip(map(PhraseCandidates, phrases), counts_by_system, strict=True):
        if domain is None:
            parts.append(PhraseTableParts(candidates, counts[WEIGHT_STEPS]))
        else:
            groups = [(group, steps / WEIGHT_STEPS) for steps, group in counts.items()]
            parts.append(PhraseTableParts(candidates, candidates.count_phrases(domain), groups))
    return parts


@dataclass
class TrainingSet:
    """Training data for systems that can translate the dev set and `held_out`.

    The counts and language models that its systems share are made once.
    """

    context: Context
    held_out: pa.Table | None
    count_separately: Callable[[], PhraseTableParts]
    pool_rows: Rows | None = None
    """Aligned pairs of the pool, with their `weight`."""
    pair_count: int = 0
    word_count: int = 0
    _adapted_models: dict[str, dict[str, LanguageModel]] = field(default_factory=dict)

    def build_system(self, model: ModelSettings) -> PhraseBasedSystem:
        method = model.combination if self.pair_count else "merge"
        parts = self._joint_counts if method == "concatenation" else self.count_separately()
        domain_weight = self.domain_weight if method == "linear" else 1
        table = combine_phrase_tables(method, parts, domain_weight)
        return PhraseBasedSystem(table, self._get_language_models(model.language_model))

    @cached_property
    def domain_weight(self) -> float:
        """The in-domain table's weight in a linear mixture of the two phrase tables."""
        texts = {"train": get_domain(self.context).train["target_tokens"]}
        texts["selection"] = self._sample_target_tokens(LanguageModelSettings().pool_words)
        return fit_text_weights(texts, *self._mixture_arguments)["train"]

    @cached_property
    def _joint_counts(self) -> PhraseTableParts:
        assert self.pool_rows is not None
        domain = systems.read_aligned_domain(self.context)
        rows = set_unit_weights(realign_with_domain(domain, self.pool_rows))
        rows = group_by_weight([rows]).cache()
        sources = _get_held_out_sources(self.context, self.held_out)
        phrases = counting.find_candidate_phrases(sources, domain, rows)
        return count_phrase_parts(phrases, None, rows)[0]

    def _get_language_models(self, method: str) -> dict[str, LanguageModel]:
        if method == "shared":
            return {"shared": load_model(self.context.get_file("target.lm"))}
        if method not in self._adapted_models:
            selection = self._sample_target_tokens(self.context.settings.language_model.pool_words)
            texts = systems.get_target_texts(self.context) | {"selection": selection}
            models = adapt_language_models(method, texts, *self._mixture_arguments)
            self._adapted_models[method] = models
        return self._adapted_models[method]

    @property
    def _mixture_arguments(self) -> tuple[Column, int, int]:
        context, dev = self.context, systems.get_dev_pairs(self.context)
        return dev["target_tokens"], context.settings.language_model.order, context.thread_count

    def _sample_target_tokens(self, word_count: int) -> Column:
        """Return the target tokens of `pool_rows`, sampled to about `word_count` source words."""
        if not (self.pool_rows and self.pair_count):
            return pa.array([], pa.string())
        permille = 1000 * word_count / self.word_count
        sample = self.pool_rows.map(lambda rows: rows.filter(assign_shards(rows, 1000) < permille))
        return sample.select("target_tokens").collect()["target_tokens"]


def build_domain_set(context: Context, held_out: pa.Table | None) -> TrainingSet:
    """Return the training set of the in-domain pairs alone."""
    return TrainingSet(context, held_out, cache(lambda: _count_systems(context, [], held_out)[0]))


def build_selection_sets(
    context: Context, controls: Mapping[str, Rows], held_out: pa.Table | None
) -> dict[str, TrainingSet]:
    """Return the training set "selected", and one for each of `controls`."""
    has_pairs = context.get_result(SelectResult).pairs > 0
    inputs = ({"selected": scan_aligned_selection(context)} if has_pairs else {}) | dict(controls)
    sets = build_training_sets(context, inputs, held_out) if inputs else {}
    return {"selected": build_domain_set(context, held_out)} | sets


def build_training_sets(
    context: Context, pool_sets: Mapping[str, Rows], held_out: pa.Table | None
) -> dict[str, TrainingSet]:
    """Return a training set for each of `pool_sets`. The first use of one counts them all."""

    def measure_rows(index: int, rows: pa.Table) -> pa.Table:
        word_count = rows["source_words"].to_numpy().sum(dtype=np.int64)
        return pa.table({"system": [index], "pairs": [len(rows)], "words": [word_count]})

    def get_parts(index: int) -> PhraseTableParts:
        return count_all()[index]

    row_sets = [rows.cache() for rows in pool_sets.values()]
    count_all = cache(partial(_count_systems, context, row_sets, held_out))
    head, *tail = (rows.map(partial(measure_rows, index)) for index, rows in enumerate(row_sets))
    indices, *sizes = (column.to_numpy() for column in head.union(*tail).collect().columns)
    totals = (np.bincount(indices, size).astype(np.int64).tolist() for size in sizes)
    return {
        name: TrainingSet(context, held_out, partial(get_parts, index), *arguments)
        for index, (name, *arguments) in enumerate(zip(pool_sets, row_sets, *totals, strict=True))
    }


def _count_systems(
    context: Context, inputs: Sequence[Rows], held_out: pa.Table | None
) -> list[PhraseTableParts]:
    domain, rows = (
        systems.read_aligned_domain(context),
        group_by_weight(inputs) if inputs else None,
    )
    sources = _get_held_out_sources(context, held_out)
    phrases = counting.find_candidate_phrases(sources, domain, rows, len(inputs) or 1)
    return count_phrase_parts(phrases, domain, rows)


def _get_held_out_sources(context: Context, held_out: pa.Table | None) -> Column:
    sets = [systems.get_dev_pairs(context), *([held_out] if held_out else [])]
    return pa.concat_tables(pairs.select(["source_tokens"]) for pairs in sets)["source_tokens"]

"""The default judge: a phrase-based system, which learns a batch by adding its phrase counts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpick.metrics.base import Metric
from corpick.metrics.seeds import SeedTranslations
from corpick.models.ngram.storage import load_model
from corpick.models.phrase_based.counts import EMPTY_COUNTS, PhraseCandidates, PhraseCounts
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.merging import MergedModel
from corpick.pipeline.executor.context import Context
from corpick.pipeline.phrase_based import counting, systems
from corpick.pipeline.phrase_based.systems import get_dev_pairs, read_aligned_domain
from corpick.pipeline.pool.alignments import join_alignments
from corpick.pipeline.pool.pairs import TOKEN_COLUMNS
from corpick.pipeline.training_text import get_domain, get_folds
from corpick.selection.folds import remove_near_copies
from corpick.selection.judge import Judge, TrialBatch
from corpick.spark.distributed import Rows, with_columns
from corpick.store.stage_results import TuneResult

type BatchCounts = Mapping[int, PhraseCounts]
"""Phrase counts by batch number."""
FOLD_BEAM, FOLD_TARGETS = 20, 10
"""The folds get a narrower search than the dev set. It is three times as fast, and the gains that
it measures are as precise."""


@dataclass(frozen=True)
class Baseline:
    """A system of in-domain pairs alone, and the held-out pairs that it is scored on."""

    held_out: pa.Table
    train: pa.Table
    """The word-aligned training pairs."""
    language_model: str
    """The name of the language model's file in the store."""
    search: SearchOptions


class PhraseBasedJudge(Judge):
    """Translates with the baseline's weights."""

    setting_keys, progress_weight = (), 6

    def __init__(
        self,
        context: Context,
        baseline: Baseline,
        candidates: PhraseCandidates,
        counts: BatchCounts,
    ) -> None:
        references = baseline.held_out["target_tokens"].to_pylist()
        super().__init__(Metric(context.settings.select.metric, references, context.languages[1]))
        self._counts, self._merged = counts, set[TrialBatch]()
        self._model = MergedModel(candidates, candidates.count_phrases(baseline.train))
        self._weights = np.array(context.get_result(TuneResult).weights)
        language_model = load_model(context.get_file(baseline.language_model))
        sources = baseline.held_out["source_tokens"]
        self._decoder = PhraseDecoder(
            language_model, candidates.phrases, sources, baseline.search, context.thread_count
        )

    @classmethod
    def create(cls, context: Context, dev_index: int | None = None) -> Judge:
        """Return a judge for the dev set `dev_index` or, if None, for all dev sets and folds."""
        rows = context.read_table("counts").to_pylist()

        def load_counts(file: str, column: str) -> tuple[PhraseCandidates, BatchCounts]:
            counts = {row["batch"]: PhraseCounts.from_bytes(row[column]) for row in rows}
            return systems.load_candidates(context.get_file(file)), counts

        dev = get_dev_pairs(context) if dev_index is None else get_domain(context).dev[dev_index]
        dev_counts = load_counts("candidates.arrow", "cells")
        judge = cls(context, build_dev_baseline(context, dev), *dev_counts)
        if dev_index is None and get_folds(context).used_numbers:
            fold_counts = load_counts("fold_candidates.arrow", "fold_cells")
            baselines = iter_fold_baselines(context)
            judge.folds = [cls(context, baseline, *fold_counts) for baseline in baselines]
        return judge

    def translate(self, batches: Sequence[TrialBatch]) -> SeedTranslations:
        """Update the model to the counts of `batches`, and decode. Sums are exact in any order."""
        for batch in self._merged.difference(batches):
            self._model.subtract_counts(self._counts[batch.number], batch.weight)
        for batch in (batch for batch in batches if batch not in self._merged):
            self._model.add_counts(self._counts[batch.number], batch.weight)
        self._merged = set(batches)
        return [self._decoder.translate(self._model.compute_scores(), self._weights).text]


def count_batches(context: Context) -> None:
    """Stage `count`: the phrase pairs that could translate the held-out text, counted by batch.

    All batches are counted again, as a new batch adds candidates that may occur in old batches.
    """
    batches = context.open_tables("batches").scan_columns("pair_id", "batch")
    aligned = join_alignments(context.list_parts("alignments"), batches)
    aligned = aligned.map(lambda rows: with_columns(rows, group=rows["batch"]))
    aligned, domain = counting.label_systems([aligned]).cache(), read_aligned_domain(context)

    def count_candidates(file: str, pairs: pa.Table, rows: Rows, max_targets: int) -> BatchCounts:
        sources = pairs["source_tokens"]
        phrases = counting.find_candidate_phrases(sources, domain, rows, max_targets=max_targets)
        context.save_file(file, partial(systems.save_phrases, phrases[0]))
        return counting.count_phrases(rows, phrases)[0]

    dev = get_dev_pairs(context)
    fold_counts: BatchCounts = {}
    dev_counts = count_candidates("candidates.arrow", dev, aligned, counting.TARGETS_PER_SOURCE)
    if held_out := get_folds(context).get_held_out(domain):
        aligned = aligned.map(partial(remove_near_copies, held_out.select(TOKEN_COLUMNS))).cache()
        fold_counts = count_candidates("fold_candidates.arrow", held_out, aligned, FOLD_TARGETS)
    rows = []
    for batch, counts in dev_counts.items():
        fold_cells = fold_counts.get(batch, EMPTY_COUNTS).to_bytes()
        rows.append({"batch": batch, "cells": counts.to_bytes(), "fold_cells": fold_cells})
    context.write_table("counts", rows)


def build_dev_baseline(context: Context, dev: pa.Table) -> Baseline:
    """Return the in-domain system with the project's decoder settings, to be scored on `dev`."""
    search = SearchOptions(**vars(context.settings.decoder))
    return Baseline(dev, read_aligned_domain(context), "target.lm", search)


def iter_fold_baselines(context: Context) -> Iterator[Baseline]:
    """Yield each fold's baseline lazily, since each contains a copy of most in-domain pairs."""
    domain, folds = read_aligned_domain(context), get_folds(context)
    decoder = context.settings.decoder
    beam, table_limit = min(decoder.beam, FOLD_BEAM), min(decoder.table_limit, FOLD_TARGETS)
    search = SearchOptions(beam, table_limit, decoder.distortion_limit)
    for fold in folds.used_numbers:
        held_out, train = folds.get_held_out(domain, fold), folds.get_training_pairs(domain, fold)
        yield Baseline(held_out, train, f"fold{fold}.lm", search)

"""The selections that `corpick compare` evaluates besides the project's own."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpick.models.phrase_based.counts import PhraseCandidates
from corpick.pipeline.executor.context import Context
from corpick.pipeline.phrase_based.counting import (
    count_phrases,
    find_candidate_phrases,
    label_systems,
)
from corpick.pipeline.phrase_based.judge import PhraseBasedJudge, build_dev_baseline
from corpick.pipeline.phrase_based.systems import get_dev_pairs, read_aligned_domain
from corpick.pipeline.phrase_based.training_sets import set_unit_weights
from corpick.pipeline.pool.alignments import ALIGNMENT_COLUMNS, align_pool_pairs
from corpick.pipeline.pool.fitting import fit_rankers
from corpick.pipeline.pool.limits import compute_budget, scan_allowed_pairs
from corpick.pipeline.pool.pairs import TEXT_COLUMNS
from corpick.pipeline.pool.rankers import PairScorer, rank_greedily
from corpick.pipeline.pool.selected_pairs import scan_aligned_selection
from corpick.ranking.registry import GREEDY_RANKERS, RANKERS, STORED_RANKERS, get_ranker
from corpick.selection.batching import sum_batch_sizes
from corpick.selection.gates import decide_no_worse
from corpick.selection.judge import TrialBatch
from corpick.selection.trials import TrialPolicy, try_batches
from corpick.settings.grid import THESIS_BATCH_COUNT, GridPoint, GridSize
from corpick.settings.schema import can_find_unknown_words
from corpick.settings.values import Limit
from corpick.spark.distributed import Rows, with_columns
from corpick.spark.sampling import inner_join, map_shards
from corpick.spark.stored_rows import StoredRows
from corpick.spark.top_k import is_within_limit, take_top
from corpick.spark.workers import write_artifact
from corpick.store.checksums import try_read_json, verify_files
from corpick.store.delta.parts import PART_NAMES, Part, PartWriter
from corpick.store.stage_results import IngestResult, ScoreResult, SelectResult


class SelectionBuilder:
    """Builds each grid point's pairs. Results that points share are cached in `directory`."""

    def __init__(self, context: Context, directory: Path) -> None:
        self._context, self._directory = context, directory
        self._inventory = context.workspace.store.inventory

    def select_pairs(self, point: GridPoint) -> Rows:
        """Return the pool pairs that `point` selects, word-aligned and with their `weight`."""
        if point.selection == "selected":
            return scan_aligned_selection(self._context)
        if point.selection == "pool":
            return set_unit_weights(self._scan_aligned_pool())
        if point.selection == "thesis_gate":
            batch_ids, batches = self._thesis_gate_result["batches"], self._split_thesis_batches()
            pairs = batches.map(lambda rows: rows.filter(np.isin(rows["group"], batch_ids)))
        else:
            assert point.size is not None
            pairs = self._take_top(point.selection, self._resolve_limit(point.size))
        if "thesis_gate" in (point.selection, point.size):  # the gate has aligned the whole pool
            return set_unit_weights(self._join_aligned_pool(pairs.select("pair_id")))
        return set_unit_weights(align_pool_pairs(self._context, pairs))

    def _resolve_limit(self, size: GridSize) -> Limit:
        """Return `size` as a limit, or the budget if `size` is that of an empty selection."""
        context, pool_pairs = self._context, self._context.get_result(IngestResult).kept
        if size == "selected":
            limit = Limit(words=context.get_result(SelectResult).words)
        elif size == "thesis_gate":
            limit = Limit(self._thesis_gate_result["pairs"])
        elif size == "domain":
            limit = Limit(len(context.raw_domain.train))
        else:
            return size.to_limit(pool_pairs)
        budget = compute_budget(context.settings.select.budget, pool_pairs)
        return limit if limit.pairs and limit.words else budget

    def _take_top(self, method: str, limit: Limit) -> Rows:
        context = self._context
        if method in STORED_RANKERS:
            return take_top(scan_allowed_pairs(context, method), method, limit)
        if method == "oov" and not can_find_unknown_words(context.settings):
            context.progress.show_warning("oov picks nothing without domain.mono or coverage.text.")
        writers, spark = fit_rankers(context, get_ranker(method)), context.cluster.context
        files = {name: write_artifact(spark, name, write) for name, write in writers}
        if ranker := GREEDY_RANKERS.get(method):
            pairs = scan_allowed_pairs(context, "source", "ced")
            pool_size = context.get_result(IngestResult).kept
            max_pairs = int(min(limit.pairs, limit.words))
            ranking = rank_greedily(pairs, pool_size, ranker, files, context.languages, max_pairs)
            return ranking.map(lambda rows: rows.filter(is_within_limit(rows, limit)))
        bound = context.get_result(ScoreResult).first_sample_below
        scorer = PairScorer({"value": RANKERS[method]}, files, bound, context.languages)
        scored_pairs = scan_allowed_pairs(context, *TEXT_COLUMNS).map(scorer.add_scores)
        scores = scored_pairs.select("pair_id", "source_words", "address", "value").cache()
        return take_top(scores, "value", limit)

    def _join_aligned_pool(self, rows: Rows) -> Rows:
        return map_shards(inner_join, self._scan_aligned_pool(), rows)

    def _scan_aligned_pool(self) -> Rows:
        """Return the word-aligned pool, without the pairs that the settings exclude."""
        directory, listing = self._directory / "alignments", self._directory / "alignments.json"
        entries = try_read_json(listing) or ()
        parts = [Part(f"{directory}/{name}", *sizes) for name, *sizes in entries]
        if not parts or verify_files({directory / part.name: part.checksum for part in parts}):
            token = self._inventory.reserve_names(directory, PART_NAMES)
            rows = align_pool_pairs(self._context, scan_allowed_pairs(self._context))
            writer = PartWriter(str(directory), "alignments", token=token)
            parts = rows.map_and_collect(writer.write_part)
            entries = [(part.name, part.size, part.row_count) for part in parts]
            self._inventory.write_json(listing, entries)
        return StoredRows(self._context.cluster, alignments=parts).scan_columns(*ALIGNMENT_COLUMNS)

    def _split_thesis_batches(self) -> Rows:
        """Return the pool by perplexity in equal batches, with the batch number in `group`."""
        rows = scan_allowed_pairs(self._context, "perplexity")
        pair_count = sum(rows.map_and_collect(len))

        def add_batch_number(pairs: pa.Table) -> pa.Table:
            batch_ids = np.ceil(pairs["position"].to_numpy() * THESIS_BATCH_COUNT / pair_count)
            return with_columns(pairs.select(["pair_id"]), group=batch_ids.astype(np.int64))

        return take_top(rows, "perplexity", Limit()).map(add_batch_number)

    @cached_property
    def _thesis_gate_result(self) -> dict[str, Any]:
        """The batches that Algorithm 1 of Banerjee (2013) accepts, and their pair count."""
        if not try_read_json(file := self._directory / "thesis_gate.json"):
            self._inventory.write_json(file, self._run_thesis_gate())
        return json.loads(file.read_bytes())

    def _run_thesis_gate(self) -> dict[str, Any]:
        context, dev = self._context, get_dev_pairs(self._context)
        rows = label_systems([self._join_aligned_pool(self._split_thesis_batches())]).cache()
        bins = THESIS_BATCH_COUNT + 1
        sizes = sum(rows.map_and_collect(lambda part: np.bincount(part["group"], minlength=bins)))
        phrases = find_candidate_phrases(dev["source_tokens"], read_aligned_domain(context), rows)
        (counts,) = count_phrases(rows, phrases)
        batches = [TrialBatch(number, int(np.take(sizes, number)), 0) for number in counts]
        baseline = build_dev_baseline(context, dev)
        judge = PhraseBasedJudge(context, baseline, PhraseCandidates(phrases[0]), counts)
        policy = TrialPolicy(decide_no_worse, Limit(), 0, sum_batch_sizes(batches)[0])
        trials = try_batches(batches, judge, policy)
        accepted_batches = [trial.batch for trial in trials if trial.verdict == "accepted"]
        pair_count, _ = sum_batch_sizes(accepted_batches)
        return {"batches": [batch.number for batch in accepted_batches], "pairs": pair_count}

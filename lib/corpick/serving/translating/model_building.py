"""Building a published run's final system for translating any text, from its store alone."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from corpick.models.normalising.lexicon import Lexicon
from corpick.models.phrase_based.combination import combine_phrase_tables
from corpick.models.phrase_based.counts import ALIGNED_COLUMNS, collect_phrases
from corpick.models.phrase_based.table import Phrases, PhraseTable
from corpick.pipeline.executor.stage import ProgressReporter
from corpick.pipeline.phrase_based import training_sets
from corpick.pipeline.phrase_based.counting import find_top_targets
from corpick.pipeline.pool.alignments import realign_with_domain
from corpick.pipeline.pool.fitting import learn_pool_lexicon
from corpick.serving.translating.casing import learn_casing
from corpick.serving.translating.model_files import store_lexicon, store_model
from corpick.serving.translating.published_pairs import open_cluster, scan_published_alignments
from corpick.serving.translating.stored_model import serialise_phrase_table
from corpick.settings import Project
from corpick.spark.distributed import Cluster, Rows, with_columns
from corpick.spark.stored_rows import StoredRows
from corpick.store.snapshot import Snapshot, open_run
from corpick.store.stage_results import EvaluateResult, IngestResult
from corpick.text.masking import Masker
from corpick.text.tokeniser import count_tokens

PHRASE_PAIRS_PER_PASS = 1_500_000
"""The memory that the driver and each task need grows with this number."""
MAX_CASING_PAIRS = 500_000
_SHUFFLED_BYTES_PER_WORD = 200
_DOMAIN_WEIGHT = 4


def build_lexicon(
    project: Project, run_number: int, progress: ProgressReporter
) -> tuple[Lexicon, str]:
    """Learn, cache and return the lexicon and language of unnormalised run `run_number`."""
    run = open_run(project.store, run_number)
    text = feather.read_table(run.get_file("text.arrow"))
    train, mono = (text.filter(pc.field("use") == use) for use in ("train", "mono"))
    languages, word_count = run.get_summary().languages, run.get_result(IngestResult).words
    masker = Masker(project.settings.normalise.patterns)
    progress.plan_stages({"normalise": 1})
    progress.begin_stage("normalise", "learning the source language's words, once for this run")
    with open_cluster(project, [run]) as cluster:
        stored_rows = StoredRows(cluster, pairs=run.list_parts("pairs"))
        pool = stored_rows.scan_columns("pair_id", "source", "target")
        lexicon = learn_pool_lexicon(pool, word_count, train, mono["source"], languages, masker)
    store_lexicon(project.store, run_number, lexicon)
    return lexicon, languages[0]


def build_model(project: Project, run_number: int, progress: ProgressReporter) -> None:
    """Build and cache the phrase table and the truecasing table of run `run_number`."""
    run = open_run(project.store, run_number)
    domain = feather.read_table(run.get_file("domain.arrow"))
    progress.plan_stages({"survey": 4, "count": 5, "casing": 1})
    message = "building the model, once for this run: finding its phrase pairs"
    progress.begin_stage("survey", message)
    with open_cluster(project, [run]) as cluster:
        tables = _iter_phrase_tables(cluster, run, domain, progress)
        batches = [(serialise_phrase_table(table), table.path_count) for table in tables]
    parts, path_counts = zip(*batches, strict=True)
    progress.begin_stage("casing", "learning where capitals go")
    selected = run.open_table("selected").to_batches(["target"])
    lines = (line for batch in selected for line in batch["target"].to_pylist())
    sample = islice(lines, MAX_CASING_PAIRS)
    casing = learn_casing(domain["target"].to_pylist(), sample, project.languages[1])
    final_lm = run.records["evaluate"].files.get("final.lm")
    metadata = {
        "settings": run.get_summary().settings,
        "language_model": final_lm or run.records["language_model"].files["target.lm"],
        "weights": run.get_result(EvaluateResult).final.weights,
        "paths": path_counts[0],
    }
    store_model(project.store, run_number, pa.concat_batches(parts), casing, metadata)


def _iter_phrase_tables(
    cluster: Cluster, run: Snapshot, domain: pa.Table, progress: ProgressReporter
) -> Iterator[PhraseTable]:
    """Yield the phrase table in parts, each counted in a separate pass over the selection."""
    summary, share = run.get_summary(), run.get_result(EvaluateResult).final.domain_share
    settings, selected = summary.settings["model"], summary.selected
    method = settings["combination"] if selected.pairs else "merge"
    pairs = scan_published_alignments(cluster, run)
    if method == "concatenation":
        pairs = training_sets.set_unit_weights(realign_with_domain(domain, pairs))
    pairs = pairs.cache()
    domain_rows = cluster.parallelise_table(domain.select(ALIGNED_COLUMNS))
    word_count = selected.words + int(count_tokens(domain["source_tokens"]).sum())
    task_count = cluster.count_tasks(_SHUFFLED_BYTES_PER_WORD * word_count)
    groups = training_sets.group_by_weight([training_sets.set_unit_weights(domain_rows), pairs])
    phrases = _prune_phrases(groups, settings["phrase_pairs"], task_count)
    progress.begin_stage("count", f"counting {len(phrases.source):,} phrase pairs")
    separate_domain = None if method == "concatenation" else domain
    total = len(phrases.source)
    offsets = np.linspace(0, total, math.ceil(total / PHRASE_PAIRS_PER_PASS) + 1).astype(int)
    for start, end in pairwise(offsets):
        part = Phrases(phrases.source[start:end], phrases.target[start:end])
        groups = training_sets.group_by_weight([pairs])
        counts = training_sets.count_phrase_parts([part], separate_domain, groups)[0]
        yield combine_phrase_tables(method, counts, share)
        progress.advance_stage(end / total, f"counted {end / total:.0%}")


def _prune_phrases(pairs: Rows, limit: int, task_count: int) -> Phrases:
    """Return the most frequent targets of the source phrases that are likeliest to recur.

    A source phrase's priority is its count, with in-domain pairs (system 0 in `pairs`) weighted 4,
    divided by 4 per extra word. The lowest log2 levels are dropped until at most `limit` remain.
    """

    def add_levels(rows: pa.Table) -> pa.Table:
        source = rows["source"].combine_chunks().dictionary_encode().indices.to_numpy()
        counts = rows["count"].to_numpy() * np.where(rows["system"].to_numpy(), 1, _DOMAIN_WEIGHT)
        log_counts = np.floor(np.log2(np.bincount(source, counts)[source])).astype(np.int64)
        level = log_counts - 2 * count_tokens(rows["source"])
        return with_columns(rows.select(["source", "target"]), level=level)

    rows = find_top_targets(pairs, None, task_count).map(add_levels).cache()
    histograms = rows.map_and_collect(lambda table: Counter(table["level"].to_numpy().tolist()))
    levels, sizes = np.array(sorted(sum(histograms, Counter[int]()).items(), reverse=True)).T
    min_level = int(levels[max(0, np.searchsorted(sizes.cumsum(), limit, "right") - 1)])
    kept_rows = rows.map(lambda table: table.filter(pc.field("level") >= min_level))
    return collect_phrases(kept_rows.collect())

"""The baseline for routing: one model trained on several projects' in-domain and selected pairs."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import feather

from corpick.dedup.decontamination import SIDES
from corpick.experiments.compare.unseen_sentences import drop_leaks
from corpick.models.phrase_based.combination import combine_phrase_tables
from corpick.models.phrase_based.counts import ALIGNED_COLUMNS
from corpick.models.phrase_based.table import MOSES_WEIGHTS
from corpick.pipeline.phrase_based.counting import find_candidate_phrases
from corpick.pipeline.phrase_based.training_sets import count_phrase_parts, group_by_weight
from corpick.serving.routing.multi_domain import MultiDomainSystem
from corpick.serving.translating.casing import learn_casing
from corpick.serving.translating.published_pairs import open_cluster, scan_published_alignments
from corpick.serving.translating.stored_model import StoredModel, serialise_phrase_table
from corpick.spark.distributed import Cluster, Rows
from corpick.spark.sampling import map_shards, mark_duplicates
from corpick.store.snapshot import Snapshot, open_snapshot


def build_all_data_model(domains: MultiDomainSystem, split: str) -> StoredModel:
    """Return a tuned model with the phrase pairs needed for the dev sets and the `split` sets.

    Its language model is the mixture of all the domains' language models.
    """
    runs = [open_snapshot(project.store) for project in domains.projects]
    text = pa.concat_tables([domains.dev, domains.read_mixed_set(split)])["source_tokens"]
    domain = pa.concat_tables(feather.read_table(run.get_file("domain.arrow")) for run in runs)
    domain = drop_leaks(domain, domains.held_out_keys)
    with open_cluster(domains.projects[0], runs) as cluster:
        pairs = group_by_weight([_merge_selections(cluster, runs, domains.held_out_keys)]).cache()
        (parts,) = count_phrase_parts(find_candidate_phrases(text, domain, pairs), domain, pairs)
    rows = serialise_phrase_table(combine_phrase_tables("merge", parts))
    casing = learn_casing(domain["target"].to_pylist(), [], domains.languages[1])
    mixture = domains.multi_path_model.language_model
    model = StoredModel(domains.languages, mixture, rows, casing, np.array(MOSES_WEIGHTS), 1)
    return replace(model, weights=domains.tune_weights(model))


def _merge_selections(cluster: Cluster, runs: list[Snapshot], keys: np.ndarray) -> Rows:
    """Return the union of the aligned selections of `runs`, with each pair's maximum weight."""

    def deduplicate_pairs(*selections: pa.Table) -> pa.Table:
        order = [("weight", "descending"), *((name, "ascending") for name in ALIGNED_COLUMNS)]
        rows = pa.concat_tables(selections).sort_by(order)
        return drop_leaks(rows.filter(~mark_duplicates(rows["pair_id"])), keys)

    selections = (scan_published_alignments(cluster, run, *SIDES) for run in runs)
    return map_shards(deduplicate_pairs, *selections)

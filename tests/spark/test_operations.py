"""Distributed operations, each compared with a local computation."""

import random
import shutil
import sys
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pytest
from pyspark import cloudpickle

import rankings
from corpick.models.phrase_based.counts import (
    PhraseCandidates,
    collect_phrases,
    extract_phrase_pairs,
    keep_top_translations,
)
from corpick.pipeline.phrase_based import counting
from corpick.pipeline.pool.rankers import rank_greedily
from corpick.ranking.registry import GREEDY_RANKERS
from corpick.settings.values import Limit
from corpick.spark import top_k
from corpick.spark.distributed import Cluster, map_groups, with_columns
from corpick.spark.sampling import mark_duplicates
from corpick.spark.workers import write_artifact

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import the tests
rng = random.Random(0)
VOCABULARY = [f"w{number}" for number in range(400)]


def generate_sentence():
    return " ".join(
        rng.choices(VOCABULARY, [1 / (rank + 1) for rank in range(400)], k=rng.randint(1, 9))
    )


ROWS = [
    {
        "pair_id": f"{rng.getrandbits(128):032x}",
        "corpus": rng.randrange(3),
        "score": rng.choice([0.0, rng.gauss(0, 0.01), rng.gauss(0, 1e6)]),
        "ced": rng.gauss(0, 1),
        "source": (source := generate_sentence()),
        "source_words": len(source.split()),
    }
    for _ in range(1200)
]
TEXT, DOMAIN_SOURCES = ([generate_sentence() for _ in range(size)] for size in (300, 50))


@pytest.fixture(scope="module")
def rows(spark):
    table, cluster = pa.Table.from_pylist(ROWS), Cluster(spark)
    first_part, *other_parts = map(cluster.parallelise_table, (table[:0], table[:500], table[500:]))
    yield first_part.union(*other_parts)
    cluster.release_caches()


def test_map_groups_passes_each_inputs_rows_even_for_an_empty_group(rows):
    def describe_group(group, table, other_table):
        return (
            group,
            sorted(table["pair_id"].to_pylist()),
            other_table.column_names,
            len(other_table),
        )

    def get_lengths(table):
        return table["source_words"].to_numpy()

    empty_rows = rows.map(lambda table: table.select(["source_words"])[:0])
    groups = map_groups([rows, empty_rows], get_lengths, 11, describe_group, 4)
    ids = [
        sorted(row["pair_id"] for row in ROWS if row["source_words"] == key) for key in range(11)
    ]
    assert groups.collect() == [(key, ids[key], ["source_words"], 0) for key in range(11)]


def test_mark_duplicates_marks_every_occurrence_after_the_first():
    values = [rng.randrange(30) for _ in range(99)]
    is_duplicate = mark_duplicates(pa.chunked_array([values[:40], values[40:]]))
    assert is_duplicate.tolist() == [value in values[:index] for index, value in enumerate(values)]


@pytest.mark.parametrize(
    ("limit", "group_column"), [(Limit(700), None), (Limit(0), None), (Limit(words=900), "corpus")]
)
def test_take_top_equals_a_full_sort(rows, limit, group_column, monkeypatch):
    monkeypatch.setattr(top_k, "ROWS_PER_RANGE", 200)
    expected = set()
    for group in {row.get(group_column) for row in ROWS}:
        members = (row for row in ROWS if row.get(group_column) == group)
        order = sorted(members, key=lambda row: (row["score"], row["pair_id"]))
        totals = accumulate(row["source_words"] for row in order)
        ranked_rows = zip(
            (row["pair_id"] for row in order), range(1, len(order) + 1), totals, strict=True
        )
        expected |= {row for row in ranked_rows if row[1] <= limit.pairs and row[2] <= limit.words}
    top_rows = top_k.take_top(rows, "score", limit, group_column)
    actual = top_rows.select("pair_id", "position", "words").collect()
    assert {tuple(row.values()) for row in actual.to_pylist()} == expected


@pytest.mark.parametrize("method", ["infrequent", "feature_decay", "cynical"])
def test_sharded_greedy_ranking_approximates_the_exact_order(spark, rows, tmp_path, method):
    sorted_rows = sorted(ROWS, key=lambda row: row["pair_id"])
    pool = [row["source"] for row in sorted_rows]
    files = rankings.fit_ranker(method, tmp_path, TEXT, DOMAIN_SOURCES, pool, order=1, threshold=2)
    exact_ids = {
        sorted_rows[index]["pair_id"] for index in rankings.rank_greedily(method, files, pool)[:50]
    }
    artifacts = {
        name: write_artifact(spark, name, partial(shutil.copy, path))
        for name, path in files.items()
    }
    selected_rows = rank_greedily(
        rows, len(ROWS), GREEDY_RANKERS[method], artifacts, ("en", "de"), shard_size=400
    )
    top_ids = set(selected_rows.collect()["pair_id"][:50].to_pylist())
    assert len(top_ids) == 50 and len(top_ids & exact_ids) >= 45


def add_alignments(pairs):
    """Align each source with itself, and use the pair's corpus as its group."""
    links = [
        bytes(index for index in range(length) for _ in "fe")
        for length in pairs["source_words"].to_pylist()
    ]
    text = {"source_tokens": pairs["source"], "target_tokens": pairs["source"]}
    return with_columns(pairs, **text, links=pa.array(links, pa.binary()), group=pairs["corpus"])


def test_counting_two_systems_together_equals_counting_each_locally(rows):
    def filter_short_pairs(pairs):
        return pairs.filter(pairs["source_words"].to_numpy() < 4)

    corpus, rows = add_alignments(pa.Table.from_pylist(ROWS)), rows.map(add_alignments)
    text, labelled_rows = (
        corpus["source"][:20],
        counting.label_systems([rows, rows.map(filter_short_pairs)]),
    )
    phrases = counting.find_candidate_phrases(text, corpus[:0], labelled_rows, 2)
    for pairs, candidates, counts in zip(
        (corpus, filter_short_pairs(corpus)),
        phrases,
        counting.count_phrases(labelled_rows, phrases),
        strict=True,
    ):
        assert candidates == collect_phrases(
            keep_top_translations(extract_phrase_pairs(text, pairs), counting.TARGETS_PER_SOURCE)
        )
        assert {group: cells.to_bytes() for group, cells in counts.items()} == {
            group: PhraseCandidates(candidates)
            .count_phrases(pairs.filter(np.equal(pairs["group"], group)))
            .to_bytes()
            for group in range(3)
        }

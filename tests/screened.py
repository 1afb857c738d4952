"""Applying a screening rule to a few pairs, without Spark."""

import pyarrow as pa

from corpick.dedup.domain_text import add_token_columns
from corpick.screening.rules import apply_rules
from corpick.screening.samples import DomainData


def build_pair_table(pairs):
    sides = (pa.array([pair[side] for pair in pairs], pa.string()) for side in (0, 1))
    return pa.table(list(sides), ["source", "target"])


def fit_rule(rule, languages=("en", "de"), domain=(), offers=(), mono=()):
    lines = {"source": list(mono), "target": []}
    columns = {side: pa.chunked_array([texts], pa.string()) for side, texts in lines.items()}
    rule.fit(DomainData(languages, build_pair_table(domain), columns), build_pair_table(offers))
    return rule


def build_rule_batch(rule, pairs):
    rows = add_token_columns(build_pair_table(pairs), ("en", "de"))
    names = [name for name in rule.input_columns if name in rows.column_names]
    return pa.record_batch({name: rows[name].combine_chunks() for name in names})


def apply_rule(rule, pairs):
    return rule.breaks(build_rule_batch(rule, pairs)).tolist()


def get_matched_texts(rule, pairs):
    return apply_rules(build_rule_batch(rule, pairs), [rule])["matched"].to_pylist()

"""Finds the pairs that contain a text, and joins each one's rows from all tables."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

import duckdb

from corpick.query.sql import disable_join_reordering, open_database
from corpick.store.snapshot import Snapshot

MAX_ORIGINS = 10
_ROWS_PER_FETCH = 2_000
_SPACE = r"[\pZ\x00-\x1f\x{85}]+"
_ROW_COLUMNS = "file, line, source, target"
_MATCH_SQL = f"""
    CREATE TEMP TABLE matches AS
    SELECT *, coalesce(pair_id, concat_ws(' ', corpus, file, line)) AS pair,
           coalesce(length(if(regexp_matches(source, $pattern), source, target)), 0) AS chars
    FROM (
        SELECT pair_id, corpus, {_ROW_COLUMNS}, NULL AS reason, NULL AS matched FROM pairs
        UNION ALL SELECT pair_id, corpus, {_ROW_COLUMNS}, reason, matched FROM rejected
        UNION ALL SELECT NULL, setting, {_ROW_COLUMNS}, reason, matched FROM domain_rejected
    ) WHERE {{condition}}"""
_SCORE_COLUMNS = {"scores": "source_words, score, ced, perplexity"}
_SELECTION_COLUMNS = {
    "coverage": "position AS coverage_position",
    "offers": "true AS offered, score_position",
    "screened": "reason AS screened, matched AS screened_match",
    "batches": "batch, ranking, weight",
    "selected": "true AS selected",
}
_DUPLICATE_JOIN_SQL = """
    LEFT JOIN (
        SELECT pair_id AS screened_match, source AS twin_source, target AS twin_target
        FROM offers
        WHERE pair_id IN (SELECT matched FROM screened SEMI JOIN matches USING (pair_id))
    ) USING (screened_match)"""


@dataclass(frozen=True)
class PairOrigin:
    corpus: str
    file: str
    line: int
    reason: str | None


@dataclass(frozen=True)
class PairMatch:
    """A pair, or a row that could not be read as one. A field is None if no table has a value."""

    origins: list[PairOrigin]
    """Up to `MAX_ORIGINS` rows that contain the pair, starting with the kept row."""
    omitted_origin_count: int
    corpora: set[str]
    pair_id: str | None
    source: str | None
    target: str | None
    matched: str | None
    """The dev or test sentence of which it is a copy or a near copy."""
    source_words: int | None
    score: float | None
    ced: float | None
    perplexity: float | None
    coverage_position: int | None = None
    offered: bool | None = None
    score_position: int | None = None
    screened: str | None = None
    screened_match: str | None = None
    """The screening rule's match. For a near-duplicate, the id of the retained pair."""
    twin_source: str | None = None
    """`twin_source` and `twin_target` are the text of the retained pair."""
    twin_target: str | None = None
    batch: int | None = None
    ranking: str | None = None
    weight: float | None = None
    selected: bool | None = None


def find_pairs(run: Snapshot, text: str) -> Iterator[PairMatch]:
    """Yield each pair that contains `text` or has it as its id, the shortest sentences first."""
    tables = _SCORE_COLUMNS | (_SELECTION_COLUMNS if run.summary else {})
    with open_database(run) as db:
        disable_join_reordering(db)
        condition, parameters = _build_search_condition(text)
        db.execute(_MATCH_SQL.format(condition=condition), parameters)
        joins = " ".join(
            f"LEFT JOIN (SELECT pair_id, {columns} FROM {table} SEMI JOIN matches USING (pair_id)) "
            "USING (pair_id)"
            for table, columns in tables.items()
        )
        joins += _DUPLICATE_JOIN_SQL if run.summary else ""
        db.execute(f"""
            SELECT * EXCLUDE (chars) FROM matches {joins}
            JOIN (SELECT pair, min(chars) AS min_chars FROM matches GROUP BY pair) USING (pair)
            ORDER BY min_chars, score, pair, reason NULLS FIRST, corpus, line""")
        for _, rows in groupby(_iter_rows(db), itemgetter("pair")):
            yield _merge_rows(rows)


def _build_search_condition(text: str) -> tuple[str, dict[str, str]]:
    """Return SQL and parameters that match `text`, ignoring case, spacing and Unicode form."""
    forms = dict.fromkeys([text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))])
    pattern = "(?i)" + "|".join(_SPACE.join(map(re.escape, form.split())) for form in forms)
    # Text with a tab may be a whole line of a corpus.
    sides = ["concat_ws(chr(9), source, target)"] if "\t" in text else ["source", "target"]
    conditions = ["pair_id = $id", *(f"regexp_matches({side}, $pattern)" for side in sides)]
    return " OR ".join(conditions), {"pattern": pattern, "id": text.strip()}


def _iter_rows(db: duckdb.DuckDBPyConnection) -> Iterator[dict[str, Any]]:
    column_names = [column[0] for column in db.description or ()]
    while rows := db.fetchmany(_ROWS_PER_FETCH):
        yield from (dict(zip(column_names, row, strict=True)) for row in rows)


def _merge_rows(rows: Iterator[dict[str, Any]]) -> PairMatch:
    head = list(islice(rows, MAX_ORIGINS))
    origins = [PairOrigin(row["corpus"], row["file"], row["line"], row["reason"]) for row in head]
    row_counts = Counter(row["corpus"] for row in chain(head, rows))
    fields = {name: value for name, value in head[0].items() if name in PairMatch.__annotations__}
    return PairMatch(origins, row_counts.total() - len(origins), set(row_counts), **fields)

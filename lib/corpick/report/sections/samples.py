"""Sample rows for the page. They are sampled by hash, so the same store gives the same page."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from corpick.query.reasons import explain_rejection
from corpick.report.privacy import PrivacyPolicy
from corpick.screening.personal_data import PRIVATE_REASONS

CANDIDATE_COUNT = 24
"""The rows sampled per group. This exceeds the number shown, to replace private rows."""
_SCANNED_ID_COUNT = 200
"""About this many ids of a large set are searched for its smallest ones."""


@dataclass(frozen=True)
class Sample:
    file: str
    line: int
    source: str | None
    target: str | None
    pair_id: str | None = None
    matched: tuple[str | None, ...] = ()
    """The texts that a rule matched. `match_description` describes them."""
    match_description: str = "the dev or test sentence"


@dataclass(frozen=True)
class DroppedGroup:
    """Rows that were dropped for one cause. `reason` is its name in the tables, if it has one."""

    reason: str | None
    description: str
    count: int
    samples: list[Sample]


def compute_id_bound(sample_size: int, id_count: int) -> str:
    """Return a bound below which about `sample_size` of `id_count` pair ids lie. Ids are hashes."""
    return f"{16**12 * sample_size // id_count:012x}" if id_count > sample_size else "g"


@dataclass(frozen=True)
class RowSampler:
    database: DuckDBPyConnection
    privacy: PrivacyPolicy

    def take_public_rows(self, samples: Iterable[Sample], max_count: int = 3) -> list[Sample]:
        is_public = self.privacy.is_public
        return [row for row in samples if is_public(row.source, row.target, *row.matched)][
            :max_count
        ]

    def group_rejected_rows(self, table: str, key_sql: str = "''") -> dict[str, list[DroppedGroup]]:
        """Return the rows of `rejected` or `domain_rejected`, by `key_sql` and then by reason."""
        # The hash is of file and line, since unreadable rows have no id and duplicates share one.
        query = f"""SELECT {key_sql}, reason, count(*), min_by(
                        (file, line, source, target, matched),
                        md5_number(concat_ws(':', file, line)), {CANDIDATE_COUNT})
                    FROM {table} GROUP BY ALL ORDER BY 1 DESC"""
        groups = defaultdict(list)
        for key, reason, count, rows in self.database.execute(query).fetchall():
            samples = [
                Sample(file, line, source, target, matched=(matched,) if matched else ())
                for file, line, source, target, matched in rows
            ]
            # A row may be private by a kept column alone, which `take_public_rows` does not see.
            samples = [] if reason in PRIVATE_REASONS else self.take_public_rows(samples)
            groups[key].append(DroppedGroup(reason, explain_rejection(reason), count, samples))
        return groups

    def find_smallest_ids(self, count: int, table: str, *excluded_tables: str) -> list[str]:
        """Return the smallest of the `count` ids that are in `table` and in no excluded table."""
        if count <= 0:
            return []
        # The bound keeps the anti-join small.
        select_ids = "SELECT pair_id FROM {} WHERE pair_id < $bound".format
        query = " EXCEPT ".join(map(select_ids, (table, *excluded_tables)))
        parameters = {"bound": compute_id_bound(_SCANNED_ID_COUNT, count)}
        rows = self.database.execute(f"{query} ORDER BY 1 LIMIT {CANDIDATE_COUNT}", parameters)
        return [pair_id for (pair_id,) in rows.fetchall()]

    def fetch_pairs(self, ids: list[str]) -> dict[str, Sample]:
        """Return the pairs with these `ids`, by id, in one pass over the table `pairs`."""
        query = """SELECT file, line, source, target, pair_id FROM pairs
                   WHERE pair_id <= $last AND pair_id IN (SELECT unnest($ids::TEXT[]))"""
        rows = self.database.execute(query, {"last": max(ids, default=""), "ids": ids})
        return {row[-1]: Sample(*row) for row in rows.fetchall()}

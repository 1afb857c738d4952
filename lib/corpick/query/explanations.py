"""The result of `corpick explain` as JSON values, for the Python API."""

from itertools import islice
from typing import Any

from corpick.errors import InputError
from corpick.query.explain import PairMatch, find_pairs
from corpick.query.pair_status import FateExplainer
from corpick.store.snapshot import Snapshot

MAX_SEARCH_LENGTH = 5_000


def validate_search(run: Snapshot, text: str) -> None:
    """Raise InputError unless `run` can be searched for `text`."""
    if not text.strip():
        raise InputError("The text is empty.")
    if text.encode(errors="replace").decode() != text:
        raise InputError("The text is not UTF-8. Check your terminal's encoding.")
    if len(text) > MAX_SEARCH_LENGTH:
        raise InputError(f"The text has over {MAX_SEARCH_LENGTH:,} characters. Use a substring.")
    if "scores" not in run.table_names:
        raise InputError("The store has no scores yet. Make them with `corpick run`.")


def explain_pairs(run: Snapshot, text: str, limit: int | None) -> list[dict[str, Any]]:
    """Return up to `limit` pairs that contain `text`, each with its selection status."""
    validate_search(run, text)
    if limit is not None and limit < 0:
        raise InputError(f"The limit must be at least 0, or None for no limit, not {limit}.")
    explainer, matches = FateExplainer(run), islice(find_pairs(run, text), limit)
    return [_serialise_match(pair, explainer.explain_fate(pair)) for pair in matches]


def _serialise_match(pair: PairMatch, explanation: str) -> dict[str, Any]:
    """Return `pair` as JSON values. The status is parsed from the prefix of `explanation`."""
    status = explanation.partition(":")[0].partition(" as ")[0].partition(" on ")[0]
    origins = [{"corpus": row.corpus, "file": row.file, "line": row.line} for row in pair.origins]
    return {
        "pair_id": pair.pair_id,
        "source": pair.source,
        "target": pair.target,
        "origins": origins,
        "score": pair.score,
        "batch": pair.batch,
        "fate": status,
        "why": explanation,
        "matched": pair.matched or pair.screened_match,
    }

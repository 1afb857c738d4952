"""From the rows read to the pairs selected: each step's dropped rows, with causes and samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from corpick.query.batch_status import BatchFateExplainer
from corpick.query.pair_status import PENDING
from corpick.report.sections.samples import CANDIDATE_COUNT, DroppedGroup, RowSampler, Sample
from corpick.report.sections.trials import TableRow
from corpick.screening.reasons import describe_reason, load_rule_class
from corpick.store.summary import Summary

MAX_SELECTED_SAMPLES = 8
_SCREENED_SQL = f"""SELECT reason, min_by((pair_id, matched), pair_id, {CANDIDATE_COUNT})
                    FROM screened GROUP BY reason"""


@dataclass(frozen=True)
class FunnelStep:
    """A step with `count` input pairs, of which those in `losses` are dropped."""

    name: str
    count: int
    losses: list[DroppedGroup]
    samples: list[Sample] | None = None


def build_funnel(sampler: RowSampler, summary: Summary, trials: list[TableRow]) -> list[FunnelStep]:
    """Return the steps from `Read` to `Selected`. Only the last has `samples` of its own pairs."""
    pool, offered_count = summary.pool, summary.offered.pairs
    selected_count = summary.selected.pairs
    passed_count = offered_count - sum(summary.screened.values())
    counts, ids = _count_unselected(sampler, BatchFateExplainer(summary, trials))
    counts[PENDING] = passed_count - selected_count - counts.total()
    ids[PENDING] = sampler.find_smallest_ids(counts[PENDING], "offers", "screened", "batches")
    ids["selected"] = sampler.find_smallest_ids(selected_count, "selected")
    counts[offer_cause := _explain_not_offered(summary)] = pool.kept - offered_count
    ids[offer_cause] = sampler.find_smallest_ids(counts[offer_cause], "scores", "offers")
    matches = dict(sampler.database.execute(_SCREENED_SQL).fetchall())
    screened_ids = [pair_id for rows in matches.values() for pair_id, _ in rows]
    original_ids = [pair_id for _, pair_id in matches.get("near_duplicate", ()) if pair_id]
    pairs = sampler.fetch_pairs([*chain(*ids.values()), *screened_ids, *original_ids])
    samples = {cause: list(filter(None, map(pairs.get, ids[cause]))) for cause in ids}
    group_by_cause = {
        cause: DroppedGroup(None, cause, count, sampler.take_public_rows(samples[cause]))
        for cause, count in counts.items()
    }
    screened_groups = []
    for reason, count in summary.screened.items():
        rows = sampler.take_public_rows(_attach_matches(reason, matches.get(reason, []), pairs))
        screened_groups.append(DroppedGroup(reason, describe_reason(reason), count, rows))
    selected_samples = sampler.take_public_rows(samples["selected"], MAX_SELECTED_SAMPLES)
    return [
        FunnelStep("Read", pool.read, sampler.group_rejected_rows("rejected").get("", [])),
        FunnelStep("Usable", pool.kept, [group_by_cause.pop(offer_cause)]),
        FunnelStep("Offered by a ranking", offered_count, screened_groups),
        FunnelStep("Passed screening", passed_count, list(group_by_cause.values())),
        FunnelStep("Selected", selected_count, [], selected_samples),
    ]


def sort_by_count(groups: list[DroppedGroup]) -> list[DroppedGroup]:
    """Return the non-empty `groups` in descending order of `count`."""
    nonempty_groups = (group for group in groups if group.count > 0)
    return sorted(nonempty_groups, key=lambda group: (-group.count, group.description))


def _attach_matches(
    reason: str, matches: list[tuple[str, str]], pairs: dict[str, Sample]
) -> Iterator[Sample]:
    """Yield each screened pair with its `matched` text, which is a pair id for a near duplicate."""
    description = load_rule_class(reason).matched_description
    for pair_id, matched in matches:
        texts: tuple[str | None, ...] = (matched,) if matched else ()
        if reason == "near_duplicate":
            texts = (pairs[matched].source, pairs[matched].target) if matched in pairs else ()
        if pair_id in pairs:
            yield replace(pairs[pair_id], matched=texts, match_description=description)


def _explain_not_offered(summary: Summary) -> str:
    select = summary.select_settings
    limits = [f"select.{key}" for key in ("never", "corpus_cap") if getattr(select, key)]
    keys = " or ".join([*limits, "select.min_words"] if select.min_words > 1 else limits)
    return f"not offered: it is too far down every ranking{keys and f', or is barred by {keys}'}"


def _count_unselected(
    sampler: RowSampler, explainer: BatchFateExplainer
) -> tuple[Counter[str], dict[str, list[str]]]:
    """Return the count and the smallest ids of the batched but unselected pairs, by cause."""
    execute = sampler.database.execute
    selected_counts = dict(execute("SELECT batch, count(*) FROM selected GROUP BY 1").fetchall())
    query = f"SELECT batch, count(*), min(pair_id, {CANDIDATE_COUNT}) FROM batches GROUP BY batch"
    counts, ids = Counter[str](), defaultdict[str, list[str]](list)
    for batch, pair_count, smallest_ids in execute(query).fetchall():
        if not (count := pair_count - selected_counts.get(batch, 0)):
            continue
        if batch in selected_counts:
            batch_sql = f"(FROM batches WHERE batch = {batch})"
            smallest_ids = sampler.find_smallest_ids(count, batch_sql, "selected")
        counts[cause := explainer.explain_unselected_pair(batch)] += count
        ids[cause] = sorted(ids[cause] + smallest_ids)[:CANDIDATE_COUNT]
    return counts, ids

"""Stage `screen`: corpus filtering. Lists the offers that break a rule, each with its reason."""

from collections import Counter
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from corpick.dedup.normalised_text import hash_letters
from corpick.pipeline import resources
from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.alignments import ALIGNMENT_COLUMNS, map_with_alignments
from corpick.plugins.plugin import get_instance
from corpick.screening.base import SIDES
from corpick.screening.dissimilar import Dissimilar
from corpick.screening.personal_data import get_privacy_reasons, resolve_personal_data
from corpick.screening.reasons import describe_reason
from corpick.screening.rules import AnyRule, apply_rules, build_rules, fit_rule
from corpick.screening.samples import MAX_SAMPLE_PAIRS, DomainData
from corpick.settings.registry import SWITCHED_RULES
from corpick.settings.schema import ScreenSettings
from corpick.spark.distributed import Rows, map_groups, with_columns
from corpick.spark.sampling import sample_by_id
from corpick.spark.workers import mark_worker_errors
from corpick.store.delta.parts import Part, PartWriter
from corpick.store.stage_results import OfferResult, ScreenResult

ReasonCounts = Counter[tuple[str, str | None]]
"""The number of pairs for each corpus and reason. Those that pass have the reason None."""
ROWS_PER_BATCH = 25_000
MIN_WARNING_COUNT, MAX_WARNINGS = 20, 5
_POSITION_COLUMNS = ("coverage_position", "score_position")
_OUTPUT_COLUMNS = ("pair_id", "corpus", *SIDES)


def run_stage(context: Context) -> ScreenResult:
    """Screen all offers again, so that none remains a near-duplicate of a deleted pair."""
    offer_columns = *_OUTPUT_COLUMNS, *_POSITION_COLUMNS, "always"
    offers = context.open_tables("offers").scan_columns(*offer_columns).filter(~pc.field("always"))
    rules, shards = _fit_rules(context, offers), context.list_parts("alignments")
    pair_rules = [rule for rule in rules if not get_instance(rule).group_sides]
    columns = {name for rule in pair_rules for name in get_instance(rule).input_columns}
    apply = partial(_apply_pair_rules, pair_rules)
    aligned_columns = [name for name in ALIGNMENT_COLUMNS if name in columns]
    pairs = map_with_alignments(context.cluster, shards, offers, aligned_columns, apply)
    for side in reversed(SIDES):
        group_rules = [rule for rule in rules if side in get_instance(rule).group_sides]
        if group_rules or side == "source":  # the last pass also fixes the order of the output
            get_groups = partial(_get_group_indices, side, len(shards))
            apply = partial(_apply_group_rules, group_rules, side)
            pairs = map_groups([Rows(context.cluster, pairs)], get_groups, len(shards), apply)
    write = partial(_write_screened, context.create_writer("screened"), context.settings.screen)
    results = Rows(context.cluster, pairs).map_and_collect(write)
    context.commit_table("screened", (part for part, _ in results if part))
    counts, totals = sum((counts for _, counts in results), ReasonCounts()), Counter[str]()
    for (_, reason), count in counts.items():
        totals.update({reason: count} if reason else {})
    warnings = [message for rule in rules for message in get_instance(rule).get_warnings()]
    for message in warnings + _format_corpus_warnings(counts):
        context.add_warning(message)
    return ScreenResult(dict(sorted(totals.items())))


def _fit_rules(context: Context, offers: Rows) -> list[AnyRule]:
    """Return the rules in order of application. The embedding model is last, as the slowest."""
    rules = build_rules(context.settings.screen)
    if glossary := context.load(resources.load_glossary):
        rules.append(glossary)
    rules += context.load(resources.load_plugin_rules)
    if model := context.load(resources.get_screen_model):
        rules.append(Dissimilar(model, rules))
    text, result = context.raw_domain, context.get_result(OfferResult)
    fraction = MAX_SAMPLE_PAIRS / max(result.pairs - result.always, 1)
    pool = sample_by_id(offers.select("pair_id", *SIDES), fraction).collect().sort_by("pair_id")
    monolingual = {"source": text.raw_text["mono"], "target": text.raw_text["mono_target"]}
    domain = DomainData(context.languages, text.train, monolingual)
    return [fit_rule(rule, domain, pool.select(SIDES)) for rule in rules]


def _apply_pair_rules(rules: list[AnyRule], pairs: pa.Table) -> pa.Table:
    batches = filter(len, pairs.combine_chunks().to_batches(ROWS_PER_BATCH))
    with mark_worker_errors():
        verdicts = [apply_rules(batch, rules) for batch in batches]
    return with_columns(
        pairs.select(_OUTPUT_COLUMNS),
        reason=pa.chunked_array([columns["reason"] for columns in verdicts], pa.string()),
        matched=pa.chunked_array([columns["matched"] for columns in verdicts], pa.string()),
        source_key=hash_letters(pairs["source"]),
        target_key=hash_letters(pairs["target"]),
        position=pc.min_element_wise(*pairs.select(_POSITION_COLUMNS).columns),
    )


def _get_group_indices(side: str, group_count: int, pairs: pa.Table) -> pa.Array:
    return pairs[f"{side}_key"].to_numpy() % group_count


def _apply_group_rules(rules: list[AnyRule], side: str, _: int, pairs: pa.Table) -> pa.Table:
    pairs = pairs.sort_by([("position", "ascending"), ("pair_id", "ascending")])
    keys = pairs[f"{side}_key"], pairs["target_key" if side == "source" else "source_key"]
    group = with_columns(pairs, sentence=pairs[side], sentence_key=keys[0], translation_key=keys[1])
    with mark_worker_errors():
        return with_columns(pairs, **apply_rules(group, rules))


def _write_screened(
    writer: PartWriter, settings: ScreenSettings, pairs: pa.Table
) -> tuple[Part | None, ReasonCounts]:
    counts = Counter(zip(pairs["corpus"].to_pylist(), pairs["reason"].to_pylist(), strict=True))
    pairs = pairs.filter(pairs["reason"].is_valid())
    # The report shows `matched`, which may be private in-domain text. A pair id never is.
    is_public = get_privacy_reasons(resolve_personal_data(settings), pairs["matched"]).is_null()
    is_public = pc.or_(is_public, pc.equal(pairs["reason"], "near_duplicate"))
    pairs = with_columns(pairs, matched=pc.if_else(is_public, pairs["matched"], None))
    return writer.write_part(pairs) if len(pairs) else None, counts


def _format_corpus_warnings(counts: ReasonCounts) -> list[str]:
    """Return warnings for corpora with over half their offers rejected by one rule, worst first."""
    totals, warnings = Counter[str](), []
    for (corpus, _), count in counts.items():
        totals[corpus] += count
    for (corpus, reason), count in counts.items():
        if reason and count >= MIN_WARNING_COUNT and 2 * count > totals[corpus]:
            hint = f" If they are valid, set screen.{reason} = false." * (reason in SWITCHED_RULES)
            message = (
                f"{count:,} of the {totals[corpus]:,} pairs offered from {corpus} are screened out"
                f" as {reason}: {describe_reason(reason)}. Read some in the table screened.{hint}"
            )
            warnings.append((-count, corpus, message))
    return [message for *_, message in sorted(warnings)[:MAX_WARNINGS]]

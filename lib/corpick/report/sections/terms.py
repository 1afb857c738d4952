"""The terms that the in-domain pairs translate consistently, and the selection contradicts most."""

from dataclasses import dataclass

import pyarrow.dataset as ds
from pyarrow import feather

from corpick.report.privacy import PrivacyPolicy
from corpick.report.sections.samples import compute_id_bound
from corpick.screening.domain.consistent_terms import TermConflict, find_term_conflicts
from corpick.screening.samples import sample_pairs
from corpick.store.snapshot import Snapshot

MAX_PAIRS = 30_000
"""A larger selection, or a larger in-domain corpus, is sampled down to about this many pairs."""


@dataclass(frozen=True)
class TermReport:
    conflicts: list[TermConflict]
    is_sampled: bool


def build_term_report(run: Snapshot, privacy: PrivacyPolicy) -> TermReport | None:
    """Return the contradicted terms, or None if there are no in-domain or no selected pairs."""
    summary = run.get_summary()
    if not (summary.selected.pairs and summary.domain.train):
        return None
    in_sample = ds.field("pair_id") < compute_id_bound(MAX_PAIRS, summary.selected.pairs)
    selection = run.open_table("selected").to_table(["source", "target"], in_sample)
    domain = sample_pairs(feather.read_table(run.get_file("domain.arrow")), MAX_PAIRS)
    domain, selection = privacy.filter_public_pairs(domain), privacy.filter_public_pairs(selection)
    conflicts = find_term_conflicts(domain, selection, summary.languages)
    terms = [item for item in conflicts if privacy.is_public_uncased(item.term, item.translation)]
    return TermReport(terms, max(summary.selected.pairs, summary.domain.train) > MAX_PAIRS)

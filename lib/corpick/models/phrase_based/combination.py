"""Translation model adaptation: ways to combine the in-domain pairs and a selection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corpick.models.phrase_based.counts import EMPTY_COUNTS, PhraseCandidates, PhraseCounts
from corpick.models.phrase_based.merging import MergedModel
from corpick.models.phrase_based.table import (
    TRANSLATION_WEIGHTS,
    Phrases,
    PhraseScores,
    PhraseTable,
)

_PHRASE, _LEXICAL = np.s_[:, 0::2], np.s_[:, 1::2]


@dataclass(frozen=True)
class PhraseTableParts:
    """In-domain counts, and the selection's weighted counts, for the same phrase pairs."""

    candidates: PhraseCandidates
    domain: PhraseCounts
    selection: Sequence[tuple[PhraseCounts, float]] = ()

    @cached_property
    def merged_scores(self) -> PhraseScores:
        return self._merge_selection(self.domain).compute_scores()

    @cached_property
    def models(self) -> tuple[MergedModel, MergedModel]:
        """The model of the in-domain pairs alone, and that of the selection alone."""
        return MergedModel(self.candidates, self.domain), self._merge_selection(EMPTY_COUNTS)

    @cached_property
    def tables(self) -> tuple[PhraseScores, PhraseScores]:
        return self.models[0].compute_scores(), self.models[1].compute_scores()

    def build_table(self, translation: np.ndarray, weights: dict[str, float]) -> PhraseTable:
        """Return a table of both parts' phrase pairs, with in-domain reordering where it exists."""
        scores = replace(self.merged_scores, translation=translation.astype(np.float32))
        return PhraseTable(self.candidates.phrases, scores, weights)

    def _merge_selection(self, base_counts: PhraseCounts) -> MergedModel:
        model = MergedModel(self.candidates, base_counts)
        for counts, weight in self.selection:
            model.add_counts(counts, weight)
        return model


def combine_phrase_tables(
    method: str, parts: PhraseTableParts, domain_share: float = 0.5
) -> PhraseTable:
    """Return the table that `method` builds. `domain_share` is the in-domain weight of "linear".

    For concatenation, `parts.domain` counts the joined text and there is no selection.
    """
    if method == "merge" or not parts.selection:
        # Adding counts equals training on both texts with their existing word links.
        return parts.build_table(parts.merged_scores.translation, TRANSLATION_WEIGHTS)
    if method == "linear":
        return _interpolate_linear(parts, domain_share)
    return _METHODS[method](parts)


def _merge_shared_entries(parts: PhraseTableParts) -> PhraseTable:
    """Equations 6.1 and 6.2 of Banerjee (2013): shared entries are merged, and others copied.

    The selection's phrase pairs get lexical weights from the merged word tables. Those that only
    the in-domain table has keep their own.
    """
    domain, selection = parts.tables
    scores = np.where(selection.present[:, None], selection.translation, domain.translation)
    is_shared = domain.present & selection.present
    scores[is_shared] = parts.merged_scores.translation[is_shared]
    joint_weights = parts.models[1].compute_joint_lexical_weights(parts.models[0])
    scores[_LEXICAL][selection.present] = joint_weights[selection.present]
    return parts.build_table(scores, TRANSLATION_WEIGHTS)


def _interpolate_linear(parts: PhraseTableParts, domain_share: float) -> PhraseTable:
    """Mix `parts`. A missing pair is 0, but a table without its conditioning phrase is excluded."""
    total, weight = np.zeros((2, *parts.merged_scores.translation.shape))
    shares = domain_share, 1 - domain_share
    for model, table, share in zip(parts.models, parts.tables, shares, strict=True):
        total += share * table.present[:, None] * np.exp(table.translation, dtype=np.float64)
        weight += share * model.has_phrases().repeat(2, axis=1)
    mixed = np.divide(total, weight, out=np.ones_like(total), where=total > 0)
    return parts.build_table(np.log(mixed), TRANSLATION_WEIGHTS)


def _combine_log_linear(parts: PhraseTableParts) -> PhraseTable:
    """Use both `parts`' scores as features. A pair in only one is copied at half probability."""
    domain, selection = parts.tables
    fallback = np.where(domain.present[:, None], domain.translation, selection.translation)
    fallback[_PHRASE] -= np.log(2)
    is_shared = (domain.present & selection.present)[:, None]
    columns = [np.where(is_shared, table.translation, fallback) for table in parts.tables]
    return parts.build_table(np.hstack(columns), _build_per_table_weights(0.5))


def _combine_as_paths(parts: PhraseTableParts) -> PhraseTable:
    """Multiple decoding paths: each table has its own features, so a shared pair has two rows."""
    rows, paths = np.nonzero(np.column_stack([table.present for table in parts.tables]))
    columns = np.zeros((len(rows), 2, 4), np.float32)
    for path, table in enumerate(parts.tables):
        columns[paths == path, path] = table.translation[rows[paths == path]]
    phrases = Phrases(*(side.take(rows) for side in vars(parts.candidates.phrases).values()))
    reordering = parts.merged_scores.reordering[rows]
    scores = PhraseScores(np.ones(len(rows), bool), columns.reshape(-1, 8), reordering)
    return PhraseTable(phrases, scores, _build_per_table_weights(1), path_count=2)


def _combine_fill_up(parts: PhraseTableParts) -> PhraseTable:
    """Fill-up (Bisazza et al., 2011): add pairs absent in-domain, flagged `from_selection`."""
    domain, selection = parts.tables
    scores = np.where(domain.present[:, None], domain.translation, selection.translation)
    weights = TRANSLATION_WEIGHTS | {"from_selection": 0.0}
    return parts.build_table(np.column_stack([scores, ~domain.present]), weights)


def _build_per_table_weights(scale: float) -> dict[str, float]:
    return {
        f"{name}_{table}": scale * weight
        for table in ("domain", "selection")
        for name, weight in TRANSLATION_WEIGHTS.items()
    }


_METHODS = {
    "thesis_merge": _merge_shared_entries,
    "log_linear": _combine_log_linear,
    "paths": _combine_as_paths,
    "fill_up": _combine_fill_up,
}

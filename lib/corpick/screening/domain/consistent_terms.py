"""Consistent terms: words that the in-domain pairs translate one way, and a selection may not."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.native.strings import to_buffers
from corpick.screening.base import SIDES, Vector
from corpick.screening.domain.terms import get_word_root, stem_word
from corpick.screening.matching import has_match
from corpick.screening.samples import sample_pairs
from corpick.text.tokeniser import UNSPACED_LETTER, tokenise

MAX_PAIRS = 150_000
"""The maximum sample size, for the in-domain corpus and for the selection."""
MIN_DOMAIN_PAIRS, MIN_CONSISTENT_SHARE = 8, 0.85
"""A term is consistent if this many in-domain sources have it, and this share of their targets have
its usual translation."""
MIN_STANDALONE_PAIRS, MIN_STANDALONE_SHARE = 4, 0.75
"""The same two thresholds, for the sources that have the term outside its most frequent bigram."""
MIN_CONFLICTS, MIN_AGREEMENT_DROP = 5, 0.3
"""A term is contradicted if this many selected pairs lack that translation, and the share that has
it is lower than in-domain by this much."""
MIN_LINK_SHARE = 0.25
"""A target word with a lower share of its links to the term mostly translates another word."""
MAX_TRANSLATION_SHARE = 0.2
"""A translation in more than this share of the in-domain pairs is an article or the like."""


@dataclass(frozen=True)
class TermConflict:
    """A contradicted term. Counts are of the pairs that have it, and that translate it alike."""

    term: str
    translation: str
    """The in-domain translation. It and the term are in lower case."""
    domain_pairs: int
    domain_agreeing: int
    selected_pairs: int
    selected_agreeing: int
    example: tuple[str, str]
    """A selected pair that lacks the translation."""

    @property
    def agreement_drop(self) -> float:
        domain_share = self.domain_agreeing / self.domain_pairs
        return domain_share - self.selected_agreeing / self.selected_pairs


def find_term_conflicts(
    domain: pa.Table, selection: pa.Table, languages: tuple[str, str], limit: int = 10
) -> list[TermConflict]:
    """Return up to `limit` consistent terms that `selection` contradicts, the worst first.

    `domain` has `source`, `target`, their `_tokens` and `links`. `selection` needs only the text.
    """
    if not (len(domain) and len(selection)):
        return []
    domain = sample_pairs(domain, MAX_PAIRS)
    selection = sample_pairs(selection.select(SIDES), MAX_PAIRS)
    domain_index = _TermIndex(domain["source_tokens"], domain["target"])
    tokens = pa.chunked_array([tokenise(selection["source"], languages[0])])
    selection_index, conflicts = _TermIndex(tokens, selection["target"]), []
    for term, translation in _iter_top_translations(domain):
        root, domain_rows = get_word_root(translation, languages[1]), domain_index.find_rows(term)
        total, matches = len(domain_rows), domain_index.has_translation(domain_rows, root).sum()
        if total < MIN_DOMAIN_PAIRS or matches < MIN_CONSISTENT_SHARE * total:
            continue
        rows = selection_index.find_rows(term)
        failing_rows = rows[~selection_index.has_translation(rows, root)]
        min_count = max(MIN_CONFLICTS, MIN_AGREEMENT_DROP * len(rows))
        if len(failing_rows) < min_count or not domain_index.is_specific_translation(term, root):
            continue
        # This search is slow, so it runs only where it can change the verdict.
        failing_rows = failing_rows[~selection_index.has_split_translation(failing_rows, root)]
        if len(failing_rows) >= min_count:
            counts = total, int(matches), len(rows), len(rows) - len(failing_rows)
            example = _choose_example(selection.take(failing_rows))
            conflicts.append(TermConflict(term, translation, *counts, example))
    conflict_by_stem: dict[str, TermConflict] = {}
    for conflict in sorted(conflicts, key=_compute_sort_key):
        if conflict.agreement_drop >= MIN_AGREEMENT_DROP:  # one entry covers "node" and "nodes"
            conflict_by_stem.setdefault(stem_word(conflict.term, languages[0]), conflict)
    return list(conflict_by_stem.values())[:limit]


def _compute_sort_key(conflict: TermConflict) -> tuple[float, str]:
    """Return a key by squared agreement drop times the lower of `conflict`'s pair counts."""
    pair_count = min(conflict.domain_pairs, conflict.selected_pairs)
    return -(conflict.agreement_drop**2) * pair_count, conflict.term


class _TermIndex:
    def __init__(self, source_tokens: pa.ChunkedArray, target: pa.ChunkedArray) -> None:
        words, rows = _flatten_tokens(source_tokens)
        self._word_ids = {word: index for index, word in enumerate(words.dictionary.to_pylist())}
        keys = np.unique(words.indices.to_numpy().astype(np.int64) * len(target) + rows)
        self._words, self._rows = np.divmod(keys, len(target))
        self._source = source_tokens
        self._target = pc.utf8_lower(target).combine_chunks()

    def find_rows(self, term: str) -> Vector:
        word_id = self._word_ids.get(term, -1)
        return self._rows[slice(*np.searchsorted(self._words, [word_id, word_id + 1]))]

    def is_specific_translation(self, term: str, root: str) -> bool:
        """Return whether `root` is a content word that translates `term` outside its top bigram.

        "context" is "Kontextmenü" only in "context menu".
        """
        size = len(self._target)
        sample = np.arange(0, size, size // 2000 + 1)
        if size > 200 and self.has_translation(sample, root).mean() > MAX_TRANSLATION_SHARE:
            return False
        rows = self.find_rows(term)
        bigrams = [
            {bigram for bigram in pairwise(line.split()) if term in bigram and _are_words(bigram)}
            for line in self._source.take(rows).to_pylist()
        ]
        counts = Counter(chain.from_iterable(bigrams))
        top_bigram = max(sorted(counts), key=counts.__getitem__, default=None)
        mask = self.has_translation(rows[[top_bigram not in line for line in bigrams]], root)
        return len(mask) >= MIN_STANDALONE_PAIRS and bool(mask.mean() >= MIN_STANDALONE_SHARE)

    def has_translation(self, rows: Vector, root: str) -> Vector:
        """Return whether the targets in `rows` contain `root`, in a word or a compound."""
        return np.asarray(pc.match_substring(self._target.take(rows), root), np.bool_)

    def has_split_translation(self, rows: Vector, root: str) -> Vector:
        """Return whether the targets in `rows` have `root` in two parts, as in "wählen Sie aus"."""
        splits = [(root[:index], root[index:]) for index in range(2, len(root) - 2)]
        pattern = "|".join(rf"(?:^|\PL){verb}.* {prefix}(?:\PL|$)" for prefix, verb in splits)
        return has_match(self._target.take(rows), pattern) if splits else np.zeros(len(rows), bool)


def _iter_top_translations(domain: pa.Table) -> Iterator[tuple[str, str]]:
    """Yield each frequently linked source word, with the target word most often linked to it."""
    data, offsets = to_buffers(domain["links"].cast(pa.binary()).combine_chunks().view(pa.string()))
    positions = data[offsets[0] : offsets[-1]].reshape(-1, 2)
    rows, linked_words = np.repeat(np.arange(len(domain)), np.diff(offsets) // 2), {}
    for index, side in enumerate(SIDES):
        words, token_rows = _flatten_tokens(domain[f"{side}_tokens"])
        offsets = np.searchsorted(token_rows, rows) + positions[:, index]
        linked_words[side] = words.dictionary.take(words.indices.to_numpy()[offsets])
    links = pa.table(linked_words).group_by(SIDES, use_threads=False).aggregate([([], "count_all")])
    pattern = rf"^(?:[\pL\pM]{{3,}}|{UNSPACED_LETTER}+)$"
    links = links.filter(has_match(links["source"], pattern) & has_match(links["target"], pattern))
    totals = links.group_by("target", use_threads=False).aggregate([("count_all", "sum")])
    links = links.join(totals, "target", use_threads=False)
    links = links.filter(pc.field("count_all") >= MIN_DOMAIN_PAIRS // 2)
    sorted_links = links.sort_by([("count_all", "ascending"), ("target", "descending")])
    for term, link in {row["source"]: row for row in sorted_links.to_pylist()}.items():
        if link["count_all"] >= MIN_LINK_SHARE * link["count_all_sum"]:
            yield term, link["target"]


def _are_words(tokens: tuple[str, ...]) -> bool:
    return all(token[0].isalpha() for token in tokens)


def _flatten_tokens(lines: pa.ChunkedArray) -> tuple[pa.DictionaryArray, Vector]:
    """Return the dictionary-encoded tokens of `lines`, and each token's line index."""
    tokens = pc.split_pattern(lines.combine_chunks(), " ")
    return pc.list_flatten(tokens).dictionary_encode(), pc.list_parent_indices(tokens).to_numpy()


def _choose_example(pairs: pa.Table) -> tuple[str, str]:
    """Return the pair whose source length is closest to 40 characters."""
    distance = pc.abs(pc.subtract(pc.utf8_length(pairs["source"]), 40))
    order = [(name, "ascending") for name in ("distance", *SIDES)]
    table = pairs.append_column("distance", distance)
    row = table.take(pc.select_k_unstable(table, 1, order)).to_pylist()[0]
    return row["source"], row["target"]

"""Normalising lines: each step proposes changes, and the domain's language model chooses."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain

from corpick.models.normalising import punctuation
from corpick.models.normalising.capitals import filter_by_case, restore_case
from corpick.models.normalising.lexicon import Lexicon, WordStatistics
from corpick.models.normalising.line import EditableLine
from corpick.models.normalising.proposals import CERTAIN_COST, Correction, CorrectionProposer
from corpick.native.strings import from_texts
from corpick.settings.schema import NormaliseSettings
from corpick.text.masking import MaskedText, Masker
from corpick.text.tokeniser import tokenise
from corpick.text.unicode import lowercase_text

_CONTEXT_PARTS = 4
"""How many parts of the line, on either side, a proposal is scored with. That is two words."""
_MIN_MARGIN = 1.0
_UNSEEN = WordStatistics()
_MAX_CACHED_WORDS = 200_000
_MIN_COUNT_AT_START, _MIN_COUNT_ELSEWHERE = 50, 10_000
""""a.b" is split if the word b was seen this often: when it starts a sentence, and otherwise."""

type PendingCorrection = tuple[EditableLine, int, list[Correction]]


class Normaliser:
    """Normalises each line independently. No step changes a maskable value, such as a URL."""

    def __init__(self, lexicon: Lexicon, language: str, settings: NormaliseSettings) -> None:
        self.lexicon, self.language, self.steps = lexicon, language, settings.steps
        self.masker = Masker(settings.patterns)
        self._proposer = CorrectionProposer(lexicon, language, settings)
        self._cached_words: set[str] = set()
        self._proposals: dict[str, list[Correction]] = {}

    def normalise_texts(self, texts: Sequence[str]) -> list[MaskedText]:
        return [line.apply_steps(self.steps) for line in self.edit_lines(texts)]

    def edit_lines(self, texts: Sequence[str]) -> list[EditableLine]:
        """Return `texts` as masked lines, with the changes of all enabled steps recorded."""
        lines = list(map(EditableLine.from_masked, self.masker.mask_lines(texts)))
        self._cache_proposals({word for line in lines for word in line.parts[1::2]})
        if pending := [item for line in lines for item in self._apply_certain_changes(line)]:
            self._apply_best_proposals(pending)
        is_irregular = punctuation.IRREGULAR_PUNCTUATION.search
        irregular_lines = [line for line in lines if is_irregular(line.original.text)]
        if "split" in self.steps:
            self._insert_missing_spaces(irregular_lines)
        for line in irregular_lines if "punctuation" in self.steps else ():
            for index in range(2, len(line.parts), 2):
                marks = punctuation.collapse_punctuation(line.parts[index])
                line.replace_part(index, "punctuation", marks)
        return lines

    def _cache_proposals(self, words: set[str]) -> None:
        if len(self._cached_words) > _MAX_CACHED_WORDS:
            self._cached_words, self._proposals = set(), {}
        keys = {word: self._normalise_word(word) for word in words - self._cached_words}
        proposals = self._proposer.propose_corrections(set(keys.values()))
        self._cached_words.update(keys)
        for word, key in keys.items():
            if proposals[key]:
                self._proposals[word] = proposals[key]
            elif "’" in word and "apostrophes" in self.steps:
                text = word.replace("’", "'")
                self._proposals[word] = [Correction("apostrophes", text, CERTAIN_COST)]

    def _apply_certain_changes(self, line: EditableLine) -> Iterator[PendingCorrection]:
        """Apply the `CERTAIN_COST` corrections to `line`, and yield the rest for LM scoring."""
        parts = line.parts
        word_indices = range(1, len(parts), 2)
        for index in [index for index in word_indices if parts[index] in self._proposals]:
            word, proposals = parts[index], self._proposals[parts[index]]
            if proposals[0].step == "apostrophes" and proposals[0].cost == CERTAIN_COST:
                line.replace_part(index, "apostrophes", proposals[0].text)
            elif not punctuation.is_in_identifier(parts, index):
                is_user_word = self._normalise_word(word) in self._proposer.user_abbreviations
                if not (is_user_word or word.islower()):
                    is_first = punctuation.is_sentence_start(parts, index)
                    proposals = filter_by_case(word, proposals, is_first)
                if proposals and proposals[0].cost == CERTAIN_COST:
                    self._apply_correction(line, index, proposals[0])
                elif proposals and (word[1:] or punctuation.is_standalone_letter(parts, index)):
                    yield line, index, proposals

    def _apply_best_proposals(self, pending: list[PendingCorrection]) -> None:
        """Apply each `pending` word's best proposal, if its LM score gain exceeds its cost.

        A spelling correction must also exceed the next best proposal by `_MIN_MARGIN`.
        """
        texts = []
        for line, index, proposals in pending:
            left = "".join(line.parts[max(0, index - _CONTEXT_PARTS) : index])
            right = "".join(line.parts[index + 1 : index + 1 + _CONTEXT_PARTS])
            words = line.parts[index], *(proposal.text for proposal in proposals)
            texts += [left + word + right for word in words]
        scores = iter(self.lexicon.score_lines(tokenise(from_texts(texts), self.language)).tolist())
        for line, index, proposals in pending:
            base_score = next(scores)
            gains = ((next(scores) - base_score - option.cost, option) for option in proposals)
            *ranked, (gain, best) = sorted(gains)
            is_ambiguous = best.needs_margin and ranked and gain - ranked[-1][0] < _MIN_MARGIN
            if gain > 0 and not is_ambiguous:
                self._apply_correction(line, index, best)

    def _apply_correction(self, line: EditableLine, index: int, correction: Correction) -> None:
        is_first = punctuation.is_sentence_start(line.parts, index)
        text = restore_case(correction, line.parts[index], is_first, self.language)
        line.replace_part(index, correction.step, text)

    def _insert_missing_spaces(self, lines: list[EditableLine]) -> None:
        fused = [
            (line, index, list(map(self._normalise_word, line.parts[index - 1 : index + 2])))
            for line in lines
            for index in punctuation.find_missing_spaces(line.parts)
        ]
        forms = ((left, right, left + mark + right) for _, _, (left, mark, right) in fused)
        statistics = self.lexicon.look_up_words(chain.from_iterable(forms))
        for line, index, (left, mark, right) in fused:
            is_known = all(statistics.get(word, _UNSEEN).is_known for word in (left, right))
            is_user_word = self._proposer.user_abbreviations.keys() & {left, right}
            if is_user_word or not is_known or left + mark + right in statistics:
                continue
            is_start = line.parts[index - 1].islower() and line.parts[index + 1][0].isupper()
            min_count = _MIN_COUNT_AT_START if is_start else _MIN_COUNT_ELSEWHERE
            if mark != "." or statistics[right].total_count >= min_count:
                line.replace_part(index, "split", f"{mark} ")

    def _normalise_word(self, word: str) -> str:
        text = lowercase_text(word, self.language)
        return text if text.isascii() else unicodedata.normalize("NFC", text).replace("’", "'")

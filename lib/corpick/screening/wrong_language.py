"""Pairs with a side in the wrong language, by Compact Language Detector 2."""

import re
from itertools import filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.screening.base import SIDES, Pairs, Rule, Vector
from corpick.screening.mismatch.placeholders import PLACEHOLDER
from corpick.screening.samples import DomainData
from corpick.screening.words import encode_words, is_in_vocabulary
from corpick.text import language_detection as detector
from corpick.text.tokeniser import UNSPACED_LETTER

_MIN_BYTES, _MIN_WORDS = 15, 3
"""A shorter text is not checked."""
_UNHINTED = ("en", "zh")
"""The detector gets no hint for these: with the hint "en", it labels French as English."""
_CONFUSABLE_LANGUAGES = ({"af", "nl"}, {"bg", "mk", "sr"})
"""Languages that the detector confuses in single sentences, even with a hint."""
_HAN_LANGUAGES = ("zh", "ja")
_MAX_KANA_SHARE = 0.25
"""The share of a Chinese sentence's letters that may be kana, as it may cite a Japanese name."""
_MAX_QUOTED_HAN_SHARE = 0.05
"""A sentence with at most this share of ideographs may be in another language, and cite a name."""
_MAX_KANJI_WITHOUT_KANA = 12
"""A Japanese heading may have this many kanji and no kana. A longer such text is Chinese."""
_UNSPACED = re.compile(UNSPACED_LETTER)
_KANA = re.compile("[ぁ-ヺ]")
_HANGUL = re.compile("[가-힣]")
_WORD = re.compile(r"[^\s!-&(-@\[-`{-~«»„“”]+")
"""No spaces, digits or common punctuation. Word characters would leave out Indic vowel signs."""

MAX_FOREIGN_SHARE = 0.25
"""If the detector labels more of a language's sample as foreign, it cannot check that language."""
MIN_EXAMPLES, _CALIBRATION_LINES = 20, 1_000
MIN_KNOWN_SHARE = 0.6
"""A side passes if this share of its letters is in words of its language's sample. Half the share
suffices for a label of at most _MAX_LABEL_WORDS words, where the detector is least reliable."""
_MAX_LABEL_WORDS = 4


class WrongLanguage(Rule):
    """The detector is unreliable on short text, so the sample's vocabulary can override it."""

    description = "a side is in another language"

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        self._checkers = [_LanguageChecker(domain, pool, *sides) for sides in (SIDES, SIDES[::-1])]

    def score(self, pairs: Pairs) -> Vector:
        (source_checker, target_checker), texts = self._checkers, pairs.to_pydict()
        flags = source_checker.flag_wrong_language(texts["source"], texts["target"])
        return flags | target_checker.flag_wrong_language(texts["target"], texts["source"])

    def get_warnings(self) -> list[str]:
        reasons = (checker.skip_reason for checker in self._checkers)
        return [f"{reason}, so that side is not checked." for reason in reasons if reason]


class _LanguageChecker:
    def __init__(self, domain: DomainData, pool: pa.Table, side: str, other_side: str) -> None:
        language, other_language = domain.languages[:: 1 if side == "source" else -1]
        self._code = code = detector.get_detector_code(language)
        confusable = next((group for group in _CONFUSABLE_LANGUAGES if code in group), set[str]())
        self._accepted = (confusable - {detector.get_detector_code(other_language)}) | {code}
        self.skip_reason = self._find_skip_reason(domain, pool, side, language)
        if self.skip_reason:
            return
        pool = pool.filter(~self._flag_foreign(pool[side].to_pylist()))
        pairs = pa.concat_tables([domain.pair_sample, pool])
        words = encode_words(pairs[side])
        copies, non_copies = words.count_copies(encode_words(pairs[other_side]))
        monolingual_words = encode_words(domain.sample_mono_text(side)).vocabulary
        lexicon = pa.chunked_array(
            [words.vocabulary.filter(non_copies > copies), monolingual_words]
        )
        self._vocabulary = frozenset(pc.utf8_lower(lexicon).to_pylist())

    def _find_skip_reason(self, domain: DomainData, pool: Pairs, side: str, language: str) -> str:
        """Return why the detector cannot check this side, or "" if it can."""
        if not detector.is_detectable(language):
            return f"The language {language} cannot be identified"
        sample, origin = domain.sample_sentences(side), "domain"
        if len(sample) < MIN_EXAMPLES:
            sample, origin = pool[side], "pool"
        lines = sorted(filterfalse(_is_short, sample.to_pylist()))
        flags = self._flag_foreign(lines[:: len(lines) // _CALIBRATION_LINES + 1])
        if len(flags) < MIN_EXAMPLES or flags.mean() <= MAX_FOREIGN_SHARE:
            return ""
        return (
            f"The language detector does not label {flags.mean():.0%} of the {origin}'s {side} "
            f"sentences as {language}. It may not support that language in this script"
        )

    def flag_wrong_language(self, texts: list[str], other_texts: list[str]) -> Vector:
        """Flag the `texts` in a foreign language, ignoring words shared with `other_texts`."""
        flags = np.zeros(len(texts), np.bool_) if self.skip_reason else self._flag_foreign(texts)
        for row in np.flatnonzero(flags):
            words = _get_unshared_words(texts[row], other_texts[row])
            matches = [word for word in words if is_in_vocabulary(word.lower(), self._vocabulary)]
            min_share = MIN_KNOWN_SHARE if len(words) > _MAX_LABEL_WORDS else MIN_KNOWN_SHARE / 2
            is_unknown = sum(map(len, matches)) < min_share * sum(map(len, words))
            flags[row] = is_unknown and self._is_foreign(" ".join(words))
        return flags

    def _flag_foreign(self, texts: list[str]) -> Vector:
        return np.array(list(map(self._is_foreign, texts)), np.bool_)

    def _is_foreign(self, text: str) -> bool:
        """Return whether the detector, hinted with `_code`, finds only other codes in `text`."""
        if _is_short(text):
            return False
        if self._code in _HAN_LANGUAGES and (han_count := len(_UNSPACED.findall(text))):
            if _is_other_han_language(text, self._code) or len(_HANGUL.findall(text)) > han_count:
                return True
            if han_count > _MAX_QUOTED_HAN_SHARE * sum(map(str.isalpha, text)):
                return False
        codes = detector.detect_languages(text, None if self._code in _UNHINTED else self._code)
        if codes[0] in (self._code, detector.UNKNOWN_LANGUAGE):
            return False
        return self._accepted.isdisjoint(map(detector.get_detector_code, codes))


def _is_other_han_language(text: str, code: str) -> bool:
    """Return whether `text` contradicts `code` by its kana, as Latin names bias the detector."""
    letter_count, kana_count = len(_UNSPACED.findall(text)), len(_KANA.findall(text))
    if code == "zh":
        return kana_count > _MAX_KANA_SHARE * letter_count
    return not kana_count and letter_count > _MAX_KANJI_WITHOUT_KANA


def _is_short(text: str) -> bool:
    """Return whether `text` has too few bytes or, unless in a 3-byte script, too few words."""
    byte_count = len(text.encode())
    has_few_words = text.count(" ") + 1 < _MIN_WORDS and byte_count <= 2 * len(text)
    return byte_count < _MIN_BYTES or has_few_words


def _get_unshared_words(text: str, other_text: str) -> list[str]:
    other_words = set(_WORD.findall(other_text.lower()))
    words = _WORD.findall(PLACEHOLDER.sub(" ", text))
    return [word for word in words if word.lower() not in other_words]

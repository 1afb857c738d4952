"""Recasing and detokenising the decoder's output, with the source sentence as a guide."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from corpick.serving.translating.casing import WORD
from corpick.text.masking import MASK_TOKENS
from corpick.text.tokeniser import MASK_TOKEN, UNSPACED_LETTER, detokenise
from corpick.text.unicode import capitalise_word, lowercase_text

MAX_COPY_LENGTH = 200
"""Maximum length, in characters, of a span that is copied verbatim from the source."""
_LEADING_PUNCTUATION, _TRAILING_PUNCTUATION = "([{\"'“„«", ")]}\"'”“».,;:!?"
_SENTENCE_ENDS = frozenset(".!?")
_INITIAL = re.compile(r"[^\W\d]")
"""A single letter, whose full stop ends no sentence, as in "z. B."."""
_WORDLIKE = {MASK_TOKENS[kind] for kind in MASK_TOKENS.keys() - {"tag", "emoticon"}}
_LATER_SENTENCE = re.compile(r"(?:[.!?]\s+|[。！？])([^\W\d])")
_BREAK = re.compile(rf"(?:[\s\u3000-\u303f\uff00-\uff65]|{UNSPACED_LETTER})+")


def find_verbatim_spans(source: str) -> list[str]:
    """Return the unspaced spans of `source` that may be several tokens, such as URLs."""
    words = (word.lstrip(_LEADING_PUNCTUATION) for word in _BREAK.split(source))
    spans = dict.fromkeys(word.rstrip(_TRAILING_PUNCTUATION) for word in words)
    candidates = (span for span in spans if 1 < len(span) <= MAX_COPY_LENGTH and not span.isalnum())
    return [span for span in candidates if MASK_TOKEN.sub("", span).isprintable()]


class Detokeniser:
    """Renders the translations of one source sentence.

    `verbatim_spans` maps the tokens of each result of `find_verbatim_spans` to its source text.
    """

    def __init__(
        self,
        source: str,
        verbatim_spans: Mapping[str, str],
        casing: Mapping[str, str],
        language: str,
        source_language: str = "",
    ) -> None:
        self._verbatim_spans, self._casing, self._language = verbatim_spans, casing, language
        words, codes = WORD.findall(source), (language, source_language)
        self._source_casing = {lowercase_text(word, code): word for word in words for code in codes}
        self._span_lengths: dict[str, set[int]] = defaultdict(set)
        for first_token, *tail_tokens in (tokens.split(" ") for tokens in verbatim_spans):
            self._span_lengths[first_token].add(1 + len(tail_tokens))
        self._capitalises_first = not next(filter(str.isalnum, source), "a").islower()
        self._capitalises_later = not all(map(str.islower, _LATER_SENTENCE.findall(source)))

    def render_translation(self, translation: str) -> str:
        pieces: list[str] = []
        needs_capital = self._capitalises_first
        for piece, is_verbatim in self._iter_spans(translation.split(" ")):
            if needs_capital and not is_verbatim and piece.islower():
                piece = capitalise_word(piece, self._language)
            if piece in _SENTENCE_ENDS:
                is_initial = piece == "." and bool(pieces) and _INITIAL.fullmatch(pieces[-1])
                needs_capital = self._capitalises_later and not is_initial
            elif piece in _WORDLIKE or any(map(str.isalnum, piece)):
                needs_capital = False
            pieces.append(piece)
        return detokenise([" ".join(pieces)], self._language)[0]

    def _iter_spans(self, tokens: list[str]) -> Iterator[tuple[str, bool]]:
        """Yield each output span, and whether it is copied verbatim from the source."""
        index = 0
        while index < len(tokens):
            lengths = sorted(self._span_lengths.get(tokens[index], ()), reverse=True)
            spans = (" ".join(tokens[index : index + length]) for length in lengths if length > 1)
            if span := next((span for span in spans if span in self._verbatim_spans), None):
                yield self._verbatim_spans[span], True
                index += span.count(" ") + 1
            else:
                yield WORD.sub(self._recase_word, tokens[index]), False
                index += 1

    def _recase_word(self, match: re.Match[str]) -> str:
        """Return the truecased word, or its source form if unknown or mixed-case ("iPhone")."""
        word = match[0]
        source_form = self._source_casing.get(word, word)
        return source_form if source_form[1:] != word[1:] else self._casing.get(word, source_form)

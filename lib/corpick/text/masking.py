"""Masking and restoring URLs, tags and other values that must not be translated.

Each value is replaced by a mask token for its kind: one character, which is a token of its own.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.native.strings import Column, from_texts, to_buffers, to_strings
from corpick.text.mask_patterns import MASK_PATTERNS
from corpick.text.tokeniser import MASK_TOKEN, tokenise

MASK_TOKENS = {kind: chr(0xFDD0 + index) for index, kind in enumerate(["own", *MASK_PATTERNS])}
"""Stored models contain these characters, so a new kind must be added last."""
KIND_BY_MASK_TOKEN = {token: kind for kind, token in MASK_TOKENS.items()}
_QUOTES = set("'\"`‘’‚“”„")
_DELIMITER = "\ufdef"
_UNNUMBERED = re.compile(
    r"%[-+#0']*[\d*]*(?:\.[\d*]+)?(?:[hlLqjzt]{0,2}[A-Za-z](?![A-Za-z_])|@|<PRI\w+>)"
    r"|\{(?:[:!][^{}]*)?\}"
)
"""A printf or `str.format` placeholder that has no argument number or name."""
_MAX_CHUNK_LENGTH = 2000
_CHUNK = re.compile(
    rf"{MASK_TOKEN.pattern}|[^\ufdd0-\ufdef]{{1,{_MAX_CHUNK_LENGTH}}}(?!\S)"
    rf"|[^\ufdd0-\ufdef]{{1,{_MAX_CHUNK_LENGTH}}}"
)
"""Splits a long line into chunks: finding all RE2 matches is linear only in text of bounded
length."""


@dataclass(frozen=True)
class MaskedText:
    text: str
    values: Sequence[str] = ()

    def unmask_text(self) -> str:
        """Return the original text."""
        values = iter(self.values)
        return MASK_TOKEN.sub(lambda _: next(values), self.text) if self.values else self.text

    def unmask_translation(self, translation: str, order: Iterable[int]) -> str:
        """Return `translation` with the values restored. `order` has each mask token's value."""
        contexts, (text, *segments) = MASK_TOKEN.split(self.text), MASK_TOKEN.split(translation)
        kinds, pieces = MASK_TOKEN.findall(self.text), [text]
        tags = [index for index, kind in enumerate(kinds) if kind == MASK_TOKENS["tag"]]
        order = _restore_argument_order(list(order), kinds, self.values)
        for index, segment in zip(
            _fix_tag_nesting(order, tags, self.values), segments, strict=True
        ):
            value = self.values[index]
            if kinds[index] == MASK_TOKENS["tag"]:
                is_closing = value[1] == "/"
                if _is_tag_attached(contexts[index][-1:], index == 0, is_inner=is_closing):
                    pieces[-1] = pieces[-1].rstrip(" ")
                is_last = index + 1 == len(kinds)
                if _is_tag_attached(contexts[index + 1][:1], is_last, is_inner=not is_closing):
                    segment = segment.lstrip(" ")
            elif kinds[index] == MASK_TOKENS["placeholder"]:
                if _is_same_neighbour(contexts[index][-1:], pieces[-1].rstrip(" ")[-1:]):
                    pieces[-1] = pieces[-1].rstrip(" ")
                if _is_same_neighbour(contexts[index + 1][:1], segment.lstrip(" ")[:1]):
                    segment = segment.lstrip(" ")
            pieces += value, segment
        return "".join(pieces)


def _restore_argument_order(order: list[int], kinds: list[str], values: Sequence[str]) -> list[int]:
    """Return `order`, with unnumbered placeholders in source order if their sequence differs.

    A format function fills them by position, so `%d … %s` cannot translate `%s … %d`.
    """
    specifiers = {
        index: matches
        for index, value in enumerate(values)
        if kinds[index] == MASK_TOKENS["placeholder"]
        and (matches := _UNNUMBERED.findall(value.replace("%%", "")))
    }
    if [specifiers[index] for index in order if index in specifiers] == [*specifiers.values()]:
        return order
    source_indices = iter(specifiers)
    return [next(source_indices) if index in specifiers else index for index in order]


def _fix_tag_nesting(order: list[int], tags: list[int], values: Sequence[str]) -> list[int]:
    """Return `order`, with the indices `tags` in source order if their nesting would differ."""
    tag_indices = set(tags)
    translated_tags = [index for index in order if index in tag_indices]
    if _match_closing_tags(translated_tags, values) == _match_closing_tags(tags, values):
        return order
    source_order = iter(tags)
    return [next(source_order) if index in tag_indices else index for index in order]


def _match_closing_tags(tags: list[int], values: Sequence[str]) -> dict[int, int | None]:
    """Map the index of each closing tag to that of the innermost open tag, or to None."""
    open_tags: list[int] = []
    opener_by_closer = {}
    for index in tags:
        if values[index][1] == "/":
            opener_by_closer[index] = open_tags.pop() if open_tags else None
        elif not values[index].endswith("/>"):
            open_tags.append(index)
    return opener_by_closer


def _is_same_neighbour(source_char: str, target_char: str) -> bool:
    """Return whether `source_char` is not blank and equals `target_char`, or both are quotes."""
    return bool(source_char.strip()) and (
        source_char == target_char or {source_char, target_char} <= _QUOTES
    )


def _is_tag_attached(neighbour: str, is_outermost: bool, is_inner: bool) -> bool:
    """Return whether a tag gets no space on the side where the source has `neighbour`."""
    if not neighbour:
        return not is_outermost
    return neighbour.isalnum() or (is_inner and not neighbour.isspace())


class Masker:
    """Masks values, trying the user's patterns before the built-in ones.

    A mask token that the text already contains is masked like any other value.
    """

    def __init__(
        self, user_patterns: Sequence[str] = (), kinds: Mapping[str, str] = MASK_PATTERNS
    ) -> None:
        for pattern in user_patterns:
            _validate_pattern(pattern)
        self._patterns = {
            "own": "|".join(f"(?:{pattern})" for pattern in (MASK_TOKEN.pattern, *user_patterns)),
            **kinds,
        }
        self._combined_pattern = "|".join(f"(?:{pattern})" for pattern in self._patterns.values())

    def mask_lines(self, lines: Sequence[str]) -> list[MaskedText]:
        """Return each of `lines` with its values replaced by mask tokens."""
        pieces = [_CHUNK.findall(line) if _needs_chunking(line) else [line] for line in lines]
        chunks = [piece for line in pieces for piece in line]
        delimited = pc.replace_substring_regex(
            from_texts(chunks), self._combined_pattern, rf"{_DELIMITER}\0{_DELIMITER}"
        )
        chunk_parts = [
            ["", piece, ""] if piece == _DELIMITER else text.split(_DELIMITER)
            for piece, text in zip(chunks, delimited.to_pylist(), strict=True)
        ]
        token_by_value = self._assign_mask_tokens(
            {value for parts in chunk_parts for value in parts[1::2]}
        )
        part_iter = iter(chunk_parts)
        return [_join_chunks([next(part_iter) for _ in line], token_by_value) for line in pieces]

    def mask_and_tokenise(self, lines: Column, language: str) -> pa.Array:
        """Mask and tokenise `lines`. Only lines that contain a value are processed in Python."""
        lines = to_strings(to_buffers(lines))
        has_value = pc.match_substring_regex(lines, self._combined_pattern)
        masked = from_texts(
            [line.text for line in self.mask_lines(lines.filter(has_value).to_pylist())]
        )
        return tokenise(pc.replace_with_mask(lines, has_value, masked), language)

    def _assign_mask_tokens(self, values: set[str]) -> dict[str, str]:
        tokens, unassigned = {"": ""}, list(values - {""})
        for kind, pattern in self._patterns.items():
            if unassigned:
                matches = pc.match_substring_regex(
                    from_texts(unassigned), f"^(?:{pattern})$"
                ).to_pylist()
                tokens |= {
                    value: MASK_TOKENS[kind]
                    for value, is_match in zip(unassigned, matches, strict=True)
                    if is_match
                }
                unassigned = [value for value in unassigned if value not in tokens]
        return tokens | dict.fromkeys(unassigned, MASK_TOKENS["own"])


def _needs_chunking(line: str) -> bool:
    return len(line) > _MAX_CHUNK_LENGTH or not (line.isascii() or MASK_TOKEN.search(line) is None)


def _join_chunks(pieces: list[list[str]], token_by_value: dict[str, str]) -> MaskedText:
    """Join a line's `pieces`, each of which alternates between text and values."""
    if len(pieces) == len(pieces[0]) == 1:
        return MaskedText(pieces[0][0])
    text = (
        token_by_value[part] if index % 2 else part
        for parts in pieces
        for index, part in enumerate(parts)
    )
    return MaskedText("".join(text), [value for parts in pieces for value in parts[1::2] if value])


def _validate_pattern(pattern: str) -> None:
    try:
        for form in (pattern, f"(?:{pattern})"):
            (matches_empty,) = pc.match_substring_regex(from_texts([""]), form).to_pylist()
    except pa.ArrowInvalid as error:
        raise InputError(
            f"normalise.patterns: {pattern}: {error}. The syntax is RE2's, which has no "
            "look-around and no back-reference."
        ) from None
    if matches_empty or r"\C" in pattern.replace("\\\\", ""):
        raise InputError(f"normalise.patterns: {pattern} must match at least one whole character.")

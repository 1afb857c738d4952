"""Conversations in fine-tuning data, where a user's turn is the source of the answer."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from corpick.text.language_names import parse_language_label
from corpick.text.unicode import find_common_prefix

MIN_PROMPT_SOURCES = 3
"""The number of distinct user turns that a prompt template can be inferred from."""

_MAX_REQUEST_CHARACTERS = 2000
_TURN_LIST_KEYS = ("messages", "conversations", "conversation", "contents", "prompt", "completion")
_USER_ROLES, _ASSISTANT_ROLES = ("user", "human"), ("assistant", "gpt", "model")
_INSTRUCTION = re.compile(r"(?i)\s*(?:please )?translate\b[^:\n]{0,120}(?::[ \t]*\n*|\n+|\Z)")
_NAME = r"((?:simplified |traditional )?\w{4,}(?: \(\w+\))?)"
_LANGUAGE_PATTERNS = {
    "source_language": rf"(?i)\b(?:from {_NAME}|translat\w* (?:(?:th\w+|following) )*{_NAME})",
    "target_language": rf"(?i)\b(?:in)?to {_NAME}",
}
_LABEL = re.compile(rf"(?i){_NAME}:\s*")
_PROMPT_PREFIX = re.compile(r"(?s).*(?::\s|[：\n])\s*")


class PromptTemplate(NamedTuple):
    """The text that a prompt puts before and after the source sentence."""

    prefix: str = ""
    suffix: str = ""


def list_turn_pairs(rows: Iterable[dict[str, Any]]) -> list[tuple[str, str]]:
    """Return the (user turn, assistant turn) pairs of those `rows` that are conversations."""
    return [
        (exchange["source"], exchange["target"])
        for row in rows
        for exchange in extract_exchanges(row, PromptTemplate())
        if exchange is not row and exchange["source"]
    ]


def infer_prompt_template(turn_pairs: list[tuple[str, str]]) -> PromptTemplate:
    """Return the prefix and suffix (lines or a label) common to the user turns of `turn_pairs`."""
    sources, targets = map(_find_common_affixes, zip(*turn_pairs, strict=True))
    # If the answers share an affix too, as in "Error: " and "Fehler: ", it is translated text.
    prefix = "" if targets.prefix else sources.prefix
    return PromptTemplate(prefix, "" if targets.suffix else sources.suffix)


def _find_common_affixes(texts: tuple[str, ...]) -> PromptTemplate:
    prefix = _PROMPT_PREFIX.match(find_common_prefix(list(texts)))
    suffix = find_common_prefix([text[::-1] for text in texts])[::-1]
    return PromptTemplate(prefix[0] if prefix else "", "".join(suffix.partition("\n")[1:]))


def extract_exchanges(row: dict[str, Any], prompt: PromptTemplate) -> list[dict[str, Any]]:
    """Return `row` with `source` and `target` for each exchange, or unchanged if it is no chat."""
    if {"source", "target"} <= row.keys() or not (turns := _extract_turns(row)):
        return [row]
    exchanges = list(_iter_exchanges(turns, prompt)) or [{"source": "", "target": ""}]
    return [row | exchange for exchange in exchanges]


def _extract_turns(row: dict[str, Any]) -> list[tuple[str, str]]:
    """Return the role and text of each turn in `row`. Alpaca has one exchange, in three fields."""
    if isinstance(request := row.get("instruction"), str) and _parse_languages(request):
        text, answer = _extract_text(row.get("input")), _extract_text(row.get("output"))
        if answer:
            return [("system", request), ("user", text or request), ("assistant", answer)]
    arrays = [row[key] for key in _TURN_LIST_KEYS if key in row and isinstance(row[key], list)]
    return [_parse_turn(turn) for turns in arrays for turn in turns if isinstance(turn, dict)]


def _iter_exchanges(
    turns: list[tuple[str, str]], prompt: PromptTemplate
) -> Iterator[dict[str, str]]:
    system_prompt = " ".join(text for role, text in turns if role in ("system", "developer"))
    languages = _parse_languages(system_prompt)
    for (role, turn), (next_role, answer) in pairwise([*turns, ("", "")]):
        if role in _USER_ROLES:
            text, request_tags = _strip_instruction(turn)
            text, label_tags = _strip_language_labels(text, has_instruction=bool(request_tags))
            source = text.removeprefix(prompt.prefix).removesuffix(prompt.suffix)
            target = answer if next_role in _ASSISTANT_ROLES else ""
            languages = request_tags | label_tags or _parse_languages(" ".join(prompt)) or languages
            yield {"source": source, "target": target, **languages}


def _strip_instruction(turn: str) -> tuple[str, dict[str, str]]:
    """Return `turn` without a request such as "Translate into German:", and its languages."""
    request = _INSTRUCTION.match(turn)
    if request and turn[request.end() :] and (languages := _parse_languages(request[0])):
        return turn[request.end() :], languages
    text, _, last_line = turn.rstrip().rpartition("\n")
    if text and _INSTRUCTION.fullmatch(last_line) and (languages := _parse_languages(last_line)):
        return text.rstrip(), languages
    return turn, {}


def _strip_language_labels(turn: str, has_instruction: bool) -> tuple[str, dict[str, str]]:
    """Return `turn` without a leading "English:" and a last line "German:", and their languages."""
    text, _, last_line = turn.rstrip().rpartition("\n")
    languages = {}
    if text and (label := _LABEL.fullmatch(last_line)) and parse_language_label(label[1]):
        turn, languages = text.rstrip(), {"target_language": label[1]}
    label = _LABEL.match(turn) if languages or has_instruction else None
    if label and parse_language_label(label[1]):
        return turn[label.end() :], {"source_language": label[1], **languages}
    return turn, languages


def _parse_languages(request: str) -> dict[str, str]:
    request, languages = request[:_MAX_REQUEST_CHARACTERS], {}
    if "translat" in request.lower():
        for key, pattern in _LANGUAGE_PATTERNS.items():
            names = (match[match.lastindex or 0] for match in re.finditer(pattern, request))
            if name := next(filter(parse_language_label, names), None):
                languages[key] = name
    return languages


def _parse_turn(turn: dict[str, Any]) -> tuple[str, str]:
    content = turn.get("content", turn.get("value", turn.get("parts")))
    return str(turn.get("role", turn.get("from"))).strip().lower(), _extract_text(content)


def _extract_text(content: Any) -> str:
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""

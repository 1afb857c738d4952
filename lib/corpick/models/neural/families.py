"""Selecting the translation direction for each model family."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from corpick.errors import InputError
from corpick.models.neural.trainer import TokenIds
from corpick.text.language_names import compute_tag_distance, get_language_code, is_same_language

_T5_TASK = re.compile(r"translation_(\w+)_to_(\w+)")
_NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")


@dataclass(frozen=True)
class Direction:
    """Source and target prefixes. The repr is part of `FineTuner.signature`, a cache key."""

    learning_rate: float
    source: TokenIds = field(default_factory=list)
    target: TokenIds = field(default_factory=list)


def resolve_direction(config: Any, tokeniser: Any, source: str, target: str) -> Direction:
    """Return the model's `Direction` for two language codes, or raise InputError."""
    name = config.name_or_path
    families = {"t5": _configure_t5, "marian": _configure_marian, "m2m_100": _configure_m2m}
    if config.model_type not in families:
        raise InputError(
            f"neural.model: {name} is a {config.model_type} model, and corpick fine-tunes T5, "
            "Marian, NLLB and M2M models. Set neural.command to train any other."
        )
    direction = families[config.model_type](config, tokeniser, source, target)
    if isinstance(direction, str):  # the reason that the languages are unsupported
        raise InputError(
            f"neural.model: {name} does not translate {source} to {target}: {direction}. "
            "Choose a model for these languages."
        )
    return direction


def _configure_t5(config: Any, tokeniser: Any, source: str, target: str) -> Direction | str:
    """Return T5's `Direction` or a failure reason. Its weights and learning rate are 10x larger."""
    tasks = getattr(config, "task_specific_params", None) or {}
    matches = filter(None, map(_T5_TASK.fullmatch, tasks))
    prefixes = {match.groups(): tasks[match[0]]["prefix"] for match in matches}
    for pair, prefix in prefixes.items():
        if all(map(is_same_language, pair, (source, target), strict=True)):
            return Direction(5e-4, tokeniser.encode(prefix.strip(), add_special_tokens=False))
    supported = ", ".join(" to ".join(pair) for pair in prefixes) or "no translation task"
    return f"`task_specific_params` in its config.json has {supported}"


def _configure_marian(config: Any, tokeniser: Any, source: str, target: str) -> Direction | str:
    """Return Marian's `Direction` or a failure reason. A language group cannot be validated."""
    declared = tokeniser.source_lang, tokeniser.target_lang
    for actual, expected in zip(declared, (source, target), strict=True):
        if actual and get_language_code(actual) and not is_same_language(actual, expected):
            return f"it translates {declared[0]} to {declared[1]}"
    codes = [word[2:-2] for word in tokeniser.get_vocab() if re.fullmatch(">>.+<<", word)]
    if not codes:
        return Direction(5e-5)
    if code := _find_language_code(target, codes):
        return Direction(5e-5, tokeniser.convert_tokens_to_ids([f">>{code}<<"]))
    return f"it has no token such as >>{codes[0]}<< for {target}"


def _configure_m2m(config: Any, tokeniser: Any, source: str, target: str) -> Direction | str:
    ids = getattr(tokeniser, "lang_code_to_id", None) or {
        word: index for word, index in tokeniser.get_vocab().items() if _NLLB_CODE.fullmatch(word)
    }
    codes = []
    for language in source, target:
        if (code := _find_language_code(language, list(ids))) is None:
            return f"it has no code for {language}"
        codes.append(code)
    tokeniser.src_lang, tokeniser.tgt_lang = codes  # M2M's tokeniser needs both
    return Direction(5e-5, *([ids[code]] for code in codes))


def _find_language_code(language: str, codes: Sequence[str]) -> str | None:
    """Return the closest of `codes` that has the language and script of `language`, if any."""
    distances = {code: compute_tag_distance(code, language) for code in codes}
    matches = [(distance, code) for code, distance in distances.items() if distance is not None]
    return min(matches)[1] if matches else None

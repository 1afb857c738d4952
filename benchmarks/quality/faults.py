"""Corruptions of a clean pair. Each returns the corrupted pair, or None if it does not apply."""

import re
from collections.abc import Callable
from html import escape
from itertools import islice
from random import Random

from benchmarks.workload import Pair

type Fault = Callable[[str, str, Random], Pair | None]
_SENTENCE_END = re.compile(r"(?<=[a-zäöüé]{3}[.!?]) (?=[A-ZÄÖÜ])|(?<=。)(?=.)")


def _split_words(text: str) -> list[str]:
    """Each word keeps its trailing whitespace. An ideograph counts as one word."""
    return re.findall(r"[\u3400-\u9fff]\s*|[^\s\u3400-\u9fff]+\s*", text)


def _corrupt_target(corrupt: Callable[[str, Random], str]) -> Fault:
    def apply_fault(source: str, target: str, rng: Random) -> Pair | None:
        corrupted = corrupt(target, rng).strip()
        return (source, corrupted) if corrupted != target else None

    return apply_fault


def _corrupt_both_sides(corrupt: Callable[[str], str]) -> Fault:
    def apply_fault(source: str, target: str, _: Random) -> Pair | None:
        corrupted = corrupt(source), corrupt(target)
        return corrupted if corrupted != (source, target) else None

    return apply_fault


def _replace_number(source: str, target: str, rng: Random) -> Pair | None:
    shared = sorted(set(re.findall(r"\d+", source)) & set(re.findall(r"\d+", target)))
    if not shared:
        return None
    old = rng.choice(shared)
    new = str(int(old) + rng.randint(1, 30))
    return source, re.sub(rf"(?<!\d){old}(?!\d)", new, target)


def _build_name_fault(pairs: list[Pair]) -> Fault:
    """A name is a capitalised word that both sides have, and that no source has in lower case."""
    vocabulary = {word for source, _ in pairs for word in re.findall(r"\w+", source)}

    def find_shared_names(source: str, target: str) -> list[str]:
        words = re.findall(r"(?<=[a-z] )[A-Z][a-z]{3,}\b", source)
        copied = (word for word in words if re.findall(rf"(?a)\w*{word}\w*", target) == [word])
        return [word for word in copied if word.lower() not in vocabulary]

    names = sorted({name for pair in pairs for name in find_shared_names(*pair)})

    def apply_fault(source: str, target: str, rng: Random) -> Pair | None:
        if (shared_names := find_shared_names(source, target)) and (
            new := rng.choice(names)
        ) not in source:
            return source, target.replace(rng.choice(shared_names), new)
        return None

    return apply_fault


def _drop_sentence(source: str, target: str, rng: Random) -> Pair | None:
    sentences = _SENTENCE_END.split(target)
    if not 1 < len(sentences) == len(_SENTENCE_END.split(source)):
        return None
    del sentences[rng.randrange(len(sentences))]
    return source, " ".join(sentences)


def _build_omission_fault(pairs: list[Pair]) -> Fault:
    """Joins two sources but keeps one target, since many corpora have no two-sentence pairs."""
    full_sentences = [pair for pair in pairs if pair[0].endswith(".")]

    def apply_fault(source: str, target: str, rng: Random) -> Pair | None:
        sources = (
            rng.sample([source, rng.choice(full_sentences)[0]], 2) if source.endswith(".") else None
        )
        return (" ".join(sources), target) if sources else None

    return apply_fault


def _build_padding_fault(pairs: list[Pair]) -> Fault:
    return _corrupt_target(lambda text, rng: f"{text} {rng.choice(pairs)[1]}")


def _build_insertion_fault(source_insertion: str, target_insertion: str) -> Fault:
    """The fault inserts the given text after the second word of each side."""

    def insert_text(text: str, insertion: str) -> str:
        return "".join([*_split_words(text)[:2], f"{insertion} ", *_split_words(text)[2:]]).strip()

    return lambda source, target, _: (
        insert_text(source, source_insertion),
        insert_text(target, target_insertion),
    )


def _repeat_phrase(text: str, rng: Random) -> str:
    words, size = _split_words(f"{text} "), rng.randint(2, 4)
    start = rng.randrange(max(len(words) - size, 1))
    return "".join(
        words[:start] + words[start : start + size] * rng.randint(3, 5) + words[start + size :]
    )


def _separate_punctuation(text: str) -> str:
    return " ".join(re.sub(r"""([,.?!:;](?= |$)|[()"，。])""", r" \1 ", text).split())


_FAULTS: dict[str, Fault] = {
    "wrong_numbers": _replace_number,
    "wrong_placeholders": _build_insertion_fault("%s", "{0}"),
    "wrong_urls": _build_insertion_fault(
        "https://example.org/prices", "https://example.org/contact"
    ),
    "cut_in_half": _corrupt_target(
        lambda text, _: "".join(_split_words(text)[: len(_split_words(text)) // 2])
    ),
    "dropped_sentence": _drop_sentence,
    "looping": _corrupt_target(_repeat_phrase),
    "mojibake": _corrupt_target(lambda text, _: text.encode().decode("cp1252", "ignore")),
    "lost_characters": _corrupt_target(
        lambda text, _: re.sub(r"[^\0-\x7f]", "\ufffd", text, count=2)
    ),
    "soft_hyphens": _corrupt_target(
        lambda text, _: re.sub(r"([a-z]{4})([a-z]{4})", "\\1\xad\\2", text)
    ),
    "escapes": _corrupt_both_sides(lambda text: escape(text).replace("&#x27;", "&apos;")),
    "markup": _corrupt_both_sides(lambda text: f"<p>{text}</p>"),
    "subwords": _corrupt_both_sides(lambda text: re.sub(r"([a-z]{4})([a-z]{4})", r"\1@@ \2", text)),
    "tokenised": _corrupt_both_sides(_separate_punctuation),
}


def generate_faulty_pairs(pairs: list[Pair], count: int, rng: Random) -> dict[str, list[Pair]]:
    """Return up to `count` corrupted pairs for each kind of fault."""
    faults = _FAULTS | {
        "wrong_names": _build_name_fault(pairs),
        "padded": _build_padding_fault(pairs),
        "one_of_two_sentences": _build_omission_fault(pairs),
    }
    corrupted = {}
    for kind, fault in faults.items():
        candidates = (fault(*pair, rng) for pair in rng.sample(pairs, len(pairs)))
        corrupted[kind] = list(islice(filter(None, candidates), count))
    return corrupted

"""The effect of near copies of test pairs in the pool on BLEU, and the cost of detecting them."""

import html
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmarks.workload import ALL_CONTROLS, SYSTEMS, Job, Pair, read_pool, to_pairs, write_lines
from corpick.dedup.decontamination import SIDES, HeldOutIndex
from corpick.spark.distributed import with_columns
from corpick.text.hashing import compute_leak_keys

POOL_PAIRS, INJECTED_PAIRS = 19_000, 240
type Change = Callable[[str, str, random.Random], list[str]]
"""Maps a sentence, and an unrelated one in the same language, to the lines to inject."""


def _build_replacement(pattern: str, choices: str, max_count: int) -> Change:
    def replace_matches(text: str, _: str, rng: random.Random) -> list[str]:
        return [re.sub(pattern, lambda _: rng.choice(choices.split()), text, count=max_count)]

    return replace_matches


def _build_word_edit(edit: Callable[[list[str], str], list[str]], width: int = 1) -> Change:
    """`edit` receives `width` words from a random index, and a word of the unrelated sentence."""

    def edit_words(text: str, other: str, rng: random.Random) -> list[str]:
        words = text.split()
        index = rng.randrange(max(1, len(words) - width + 1))
        words[index : index + width] = edit(words[index : index + width], rng.choice(other.split()))
        return [" ".join(words)]

    return edit_words


def _split_in_half(text: str) -> list[str]:
    words = text.split()
    return [" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])]


_NAME, _NAMES = r"(?<=\w )[A-Z]\w+", "Okafor Lindqvist Tanaka Rossi Lima"
_change_word = _build_word_edit(lambda _, new: [new])
CHANGES: dict[str, Change] = {
    "joined before": lambda text, other, _: [f"{text} {other}"],
    "joined after": lambda text, other, _: [f"{other} {text}"],
    "joined and changed": lambda text, other, rng: [f"{other} {_change_word(text, other, rng)[0]}"],
    "split": lambda text, *_: _split_in_half(text),
    "numbers changed": _build_replacement(r"\d+", "7 58 1994", 0),
    "a name changed": _build_replacement(_NAME, _NAMES, 1),
    "three names changed": _build_replacement(_NAME, _NAMES, 3),
    "a word changed": _change_word,
    "a word added": _build_word_edit(lambda old, new: [*old, new]),
    "a word dropped": _build_word_edit(lambda *_: []),
    "words swapped": _build_word_edit(lambda old, _: old[::-1], 2),
    "list number": lambda text, _, rng: [f"{rng.choice(['3.', '(12)', 'b)', '4.1'])} {text}"],
    "tags": lambda text, *_: ['<p class="x"><b>{}</b> {}</p>'.format(*_split_in_half(text))],
    "entities": lambda text, *_: [
        html.escape(text).encode("ascii", "xmlcharrefreplace").decode() + " 1"
    ],
    "tokenised": lambda text, *_: [" ".join(re.findall(r"\w+|\S", f"{text} also".lower()))],
}


def generate_near_copies(kind: str, pair: Pair, other: Pair, rng: random.Random) -> list[Pair]:
    sources, targets = (CHANGES[kind](*texts, rng) for texts in zip(pair, other, strict=True))
    return list(zip(sources, targets, strict=True))


def measure_leaks(task: Path, pool: list[Path], directory: Path, held_out: str) -> None:
    rng, full_pool = random.Random(0), read_pool(pool)
    sample = to_pairs(full_pool.take(sorted(rng.sample(range(len(full_pool)), POOL_PAIRS))))
    jobs = {
        name: Job(directory / name, task, [directory / name / "pool.tsv"], held_out)
        for name in ("clean", "planted", "unrelated")
    }
    domain = jobs["clean"].domain
    assert domain.test
    test, unrelated_pairs = (
        to_pairs(domain.test),
        [pair for pair in sample if len(pair[0].split()) > 3],
    )
    print_leak_rate(domain.held_out, full_pool)
    print_detection_rates(domain.held_out, test, unrelated_pairs)
    injected = []
    for index, pair in enumerate(rng.sample(test, INJECTED_PAIRS)):
        other = rng.choice(unrelated_pairs)
        copies = generate_near_copies(list(CHANGES)[index % len(CHANGES)], pair, other, rng)
        one_sided = index % (len(CHANGES) + 1) == 0
        injected += [(source, other[1]) for source, _ in copies] if one_sided else copies
    clean = _run_on_pool(jobs["clean"], sample)
    _print_score_changes(
        f"{len(injected)} near copies", clean, _run_on_pool(jobs["planted"], sample + injected)
    )
    # Any new pair changes the language model, and therefore the tuned weights.
    unrelated = sample + to_pairs(full_pool.take(rng.sample(range(len(full_pool)), 10)))
    _print_score_changes("10 unrelated pairs", clean, _run_on_pool(jobs["unrelated"], unrelated))


def _run_on_pool(job: Job, pool: list[Pair]) -> dict[str, Any]:
    write_lines(job.pool[0], map("\t".join, pool))
    job.run_corpick("run", ALL_CONTROLS)
    return job.read_summary()


def print_leak_rate(held_out: HeldOutIndex, pool: pa.Table) -> None:
    pool = with_columns(pool, **{f"{side}_key": compute_leak_keys(pool[side]) for side in SIDES})
    start = time.process_time()  # the stage `read` precomputes these keys
    leak_count = len(held_out.find_pair_leaks(pool).drop_null())
    seconds = time.process_time() - start
    print(
        f"  {leak_count:,} of {len(pool):,} pairs are leaks ({leak_count / len(pool):.3%}), "
        f"{seconds:.1f} s"
    )


def print_detection_rates(
    held_out: HeldOutIndex, test: Sequence[Pair], unrelated_pairs: Sequence[Pair]
) -> None:
    """Print the detection rate of each kind of change, over the test pairs that it alters."""
    rng = random.Random(1)
    for kind in CHANGES:
        copies = [
            copy
            for pair in test
            for copy in generate_near_copies(kind, pair, rng.choice(unrelated_pairs), rng)
            if copy != pair
        ]
        rows = pa.table(list(zip(*copies, strict=True)) or [[], []], ["source", "target"])
        pair_recall = len(held_out.find_pair_leaks(rows).drop_null()) / len(copies)
        source_recall = len(held_out.find_line_leaks(rows["source"]).drop_null()) / len(copies)
        print(
            f"  {kind:20}{pair_recall:7.1%} of {len(copies):5,} found; "
            f"by the source alone {source_recall:.1%}"
        )


def _print_score_changes(added: str, before: dict[str, Any], after: dict[str, Any]) -> None:
    reasons = Counter(after["pool"]["reasons"])
    reasons.subtract(before["pool"]["reasons"])
    print(f"  with {added}, of which these are rejected: {dict(+reasons)}")
    for label, old, new in (
        ("dev", before["dev"], after["dev"]),
        ("test", before["test"], after["test"]),
        ("novel test", before["test"]["novel"], after["test"]["novel"]),
    ):
        changes = (
            f"{name} {old[name]['bleu']:.2f} ({new[name]['bleu'] - old[name]['bleu']:+.2f})"
            for name in SYSTEMS
            if name in old and name in new
        )
        print(f"    {label} BLEU, and its change: {', '.join(changes)}", flush=True)

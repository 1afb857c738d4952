"""The decoder compared with Moses2: translation time excluding loading, and mean model score."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import measure
from benchmarks.measure import Cost
from benchmarks.workload import read_lines, write_lines
from corpick.models.ngram.backoff import LanguageModel
from corpick.models.phrase_based import moses as moses_files
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.table import MOSES_WEIGHTS, Hypotheses, Phrases, PhraseScores

PEER_SEARCH = SearchOptions(beam=400)
BEAMS = 50, 100, 200, 400, 800
WEIGHTS = np.array(MOSES_WEIGHTS)
REPEATS = 5
PRINTED_PRECISION = 1e-3
"""Maximum error of a mean of Moses's total scores, which it prints to six digits."""


def compare_decoders(
    moses2: Path,
    language_model: LanguageModel,
    phrases: Phrases,
    scores: PhraseScores,
    sentences: pa.Array,
    scratch: Path,
) -> None:
    """Compare Moses2 with the narrowest of `BEAMS` that scores as well, under default weights."""
    moses_files.write_language_model(language_model, scratch)
    moses_files.write_tables(phrases, scores, scratch)
    ini = moses_files.format_moses_ini(
        scratch, len(language_model.orders), MOSES_WEIGHTS, PEER_SEARCH
    )
    (scratch / "moses.ini").write_text(ini, encoding="utf-8")
    peer_totals, peer_cost, loading = time_moses(moses2, sentences, scratch)

    create_decoder = partial(PhraseDecoder, language_model, phrases, sentences)
    for beam in BEAMS:
        decoder, setup = measure.time_call(partial(create_decoder, SearchOptions(beam), 1))
        best, one_thread = time_translation(decoder, scores)
        del decoder
        totals = best.features @ WEIGHTS
        print(
            f"beam {beam:4}: {one_thread.cpu_seconds:.2f} s CPU, "
            f"mean model score {totals.mean():.3f}"
        )
        if totals.mean() >= peer_totals.mean() - PRINTED_PRECISION:
            break
    threaded, two_threads = time_translation(create_decoder(SearchOptions(beam), 2), scores)

    title = f"decode {len(sentences):,} sentences, one thread, beam {beam}"
    measure.print_comparison(title, one_thread, f"Moses2, pop limit {PEER_SEARCH.beam}", peer_cost)
    print(
        f"  left out: corpick's set-up, {setup.wall_seconds:.2f} s; Moses2's loading, "
        f"{loading:.2f} s"
    )
    print(f"  {'corpick, two threads':24}{two_threads}")
    print(
        f"  two threads are {one_thread.wall_seconds / two_threads.wall_seconds:.2f} times "
        "as fast as one"
    )
    measure.require_equivalence(
        threaded.text == best.text, "two threads give the same translations as one"
    )
    check_totals(totals, peer_totals)


def time_translation(decoder: PhraseDecoder, scores: PhraseScores) -> tuple[Hypotheses, Cost]:
    """Return the median of `REPEATS` calls, since one call is too short to time reliably."""
    calls = [measure.time_call(lambda: decoder.translate(scores, WEIGHTS)) for _ in range(REPEATS)]
    return sorted(calls, key=lambda call: call[1].wall_seconds)[REPEATS // 2]


def time_moses(
    moses2: Path, sentences: pa.Array, directory: Path
) -> tuple[np.ndarray, Cost, float]:
    """Return Moses2's total scores, its cost excluding loading, and the loading seconds."""
    write_lines(directory / "source", moses_files.escape_symbols(sentences).to_pylist())
    # An n-best list would give the totals too, but keeping one slows Moses2 down.
    options = "-f", directory / "moses.ini", "-threads", 1, "-output-hypo-score", "true"
    command = measure.join_command(moses2, *options)
    loading_cost = measure.time_command(f"{command} < /dev/null")
    total_cost = measure.time_command(f"{command} < source > best", cwd=directory)
    totals = np.array([float(line.split()[0]) for line in read_lines(directory / "best")])
    return totals, total_cost - loading_cost, loading_cost.wall_seconds


def check_totals(totals: np.ndarray, peer_totals: np.ndarray) -> None:
    measure.require_equivalence(
        len(totals) == len(peer_totals), f"both sides translated {len(totals):,} sentences"
    )
    is_equal = np.isclose(totals, peer_totals, rtol=1e-5, atol=PRINTED_PRECISION)
    better_count, worse_count = (
        (totals > peer_totals)[~is_equal].sum(),
        (totals < peer_totals)[~is_equal].sum(),
    )
    measure.require_equivalence(
        is_equal.mean() > 0.5,
        f"one model: the same total on {is_equal.sum()}, a better on {better_count}, "
        f"a worse on {worse_count}",
    )
    measure.require_equivalence(
        totals.mean() >= peer_totals.mean() - PRINTED_PRECISION,
        f"mean model score {totals.mean():.3f} is at least Moses2's {peer_totals.mean():.3f}",
    )

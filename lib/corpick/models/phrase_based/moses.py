"""A model as the text files that Moses loads."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.metrics.formulas import FloatArray
from corpick.models.ngram.arpa import write_arpa
from corpick.models.ngram.backoff import END_ID, LanguageModel
from corpick.models.phrase_based.decoder import SearchOptions
from corpick.models.phrase_based.table import FEATURES, Phrases, PhraseScores
from corpick.native.strings import to_buffers

MODEL_FILES = "phrase-table", "reordering-table", "lm.arpa", "moses.ini"
PHRASE_TABLE_FILE, REORDERING_FILE, ARPA_FILE, INI_FILE = MODEL_FILES
SEPARATOR = " ||| "
FEATURE_OFFSETS = {
    "LM0": FEATURES.index("language_model"),
    "Distortion0": FEATURES.index("distortion"),
    "WordPenalty0": FEATURES.index("word_penalty"),
    "PhrasePenalty0": FEATURES.index("phrase_penalty"),
    "UnknownWordPenalty0": FEATURES.index("unknown_word"),
    "LexicalReordering0": FEATURES.index("previous_monotone"),
    "TranslationModel0": FEATURES.index("inverse_phrase"),
}
ESCAPES = {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;"}
_ROWS_PER_BLOCK = 100_000
_MIN_LOG_SCORE = -80
"""The lowest log score written, whose exponential is still a normal float."""


def escape_symbols(lines: pa.Array) -> pa.Array:
    """Return `lines` with Moses's reserved characters replaced by `ESCAPES`."""
    for character, entity in ESCAPES.items():
        lines = pc.replace_substring(lines, character, entity)
    return lines


def shift_log_probabilities(
    model: LanguageModel, weights: FloatArray
) -> tuple[LanguageModel, FloatArray]:
    """Return an equivalent `model` and `weights` with no positive log probability, for KenLM.

    A product of models can have one. So every word's log probability is lowered by the same amount,
    and the word penalty compensates.
    """
    excess = max(order.log_probability.max(initial=0) for order in model.orders)
    orders = (
        ngrams._replace(log_probability=ngrams.log_probability - excess) for ngrams in model.orders
    )
    weights = weights.copy()
    compensation = weights[FEATURE_OFFSETS["LM0"]] * excess * np.log(10)
    weights[FEATURE_OFFSETS["WordPenalty0"]] -= compensation
    return replace(model, orders=tuple(orders)), weights


def write_language_model(language_model: LanguageModel, directory: Path) -> None:
    """Write the model's ARPA file to `directory`, escaping the characters that Moses reserves."""
    words = language_model.vocabulary
    vocabulary = pa.concat_arrays([words[: END_ID + 1], escape_symbols(words[END_ID + 1 :])])
    write_arpa(LanguageModel(vocabulary, language_model.orders), directory / ARPA_FILE)


def write_tables(phrases: Phrases, scores: PhraseScores, directory: Path) -> None:
    """Write the phrase table and the reordering table of the present pairs to `directory`."""
    present = np.flatnonzero(scores.present)
    files = {PHRASE_TABLE_FILE: scores.translation, REORDERING_FILE: scores.reordering}
    for name, log_scores in files.items():
        with (directory / name).open("wb") as file:
            for start in range(0, len(present), _ROWS_PER_BLOCK):
                rows = present[start : start + _ROWS_PER_BLOCK]
                sides = [side.take(rows) for side in (phrases.source, phrases.target)]
                file.write(_format_rows(sides, log_scores[rows]))


def _format_rows(sides: list[pa.Array], log_scores: NDArray[np.float32]) -> memoryview:
    columns = (pa.array(np.exp(column.clip(_MIN_LOG_SCORE))) for column in log_scores.T)
    scores = pc.binary_join_element_wise(*(column.cast(pa.string()) for column in columns), " ")
    escaped = (escape_symbols(side.cast(pa.string())) for side in sides)
    lines = pc.binary_join_element_wise(*escaped, scores, SEPARATOR)
    data, offsets = to_buffers(pc.binary_join_element_wise(lines, "", "\n"))
    return data[offsets[0] : offsets[-1]].data


def format_features(values: Sequence[float]) -> list[str]:
    """Format the weights or feature `values` with Moses's names, as in `Distortion0= 0.3`."""
    groups = np.split(np.asarray(values), list(FEATURE_OFFSETS.values())[1:])
    texts = (" ".join(f"{value:.7g}" for value in group) for group in groups)
    return [f"{name}= {text}" for name, text in zip(FEATURE_OFFSETS, texts, strict=True)]


def format_n_best_line(sentence: int, text: str, features: Sequence[float], score: float) -> str:
    """Return a Moses n-best line. Adjacent bars in `text` are spaced, to avoid a separator."""
    fields = str(sentence), re.sub(r"\|(?=\|)", "| ", text), " ".join(format_features(features))
    return SEPARATOR.join([*fields, f"{score:.7g}\n"])


def format_moses_ini(
    directory: Path, order: int, weights: Sequence[float], search: SearchOptions
) -> str:
    """Return a cube-pruning `moses.ini` for the files in `directory`. `order` is the LM's."""
    factors = "input-factor=0 output-factor=0"
    score_count = len(weights) - FEATURE_OFFSETS["TranslationModel0"]
    lines = [
        "[input-factors]\n0",
        "[mapping]\n0 T 0",
        "[search-algorithm]\n1",
        f"[cube-pruning-pop-limit]\n{search.beam}",
        f"[distortion-limit]\n{search.distortion_limit}",
        "[feature]\nUnknownWordPenalty\nWordPenalty\nPhrasePenalty\nDistortion",
        f"PhraseDictionaryMemory name=TranslationModel0 num-features={score_count} "
        f"path={directory / PHRASE_TABLE_FILE} {factors} table-limit={search.table_limit}",
        "LexicalReordering name=LexicalReordering0 num-features=6 "
        f"type=wbe-msd-bidirectional-fe-allff {factors} path={directory / REORDERING_FILE}",
        f"KENLM name=LM0 factor=0 path={directory / ARPA_FILE} order={order}",
        "[weight]",
        *format_features(weights),
    ]
    return "\n".join(lines) + "\n"

"""Reading Moses's text tables and n-best lists into corpick's arrays."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from corpick.models.phrase_based.moses import FEATURE_OFFSETS, SEPARATOR
from corpick.models.phrase_based.table import FEATURES, Hypotheses, Phrases, PhraseScores


def read_tables(
    phrase_table: Iterable[str], reordering_table: Iterable[str]
) -> tuple[Phrases, PhraseScores]:
    """Read the lines of two tables that list the same pairs in the same order."""
    pairs = [line.split(SEPARATOR) for line in phrase_table]
    orientations = [line.split(SEPARATOR) for line in reordering_table]
    if [row[:2] for row in pairs] != [row[:2] for row in orientations]:
        raise ValueError("The phrase table and the reordering table list different pairs.")
    translation, reordering = (
        np.log(np.loadtxt([row[2] for row in rows], ndmin=2)).astype(np.float32)
        for rows in (pairs, orientations)
    )
    phrases = Phrases(pa.array(row[0] for row in pairs), pa.array(row[1] for row in pairs))
    return phrases, PhraseScores(np.ones(len(pairs), bool), translation, reordering)


def read_n_best(lines: Iterable[str]) -> tuple[Hypotheses, np.ndarray]:
    """Return an n-best list and its total scores. The unknown-word feature is unlisted, so 0."""
    rows = [line.split(SEPARATOR) for line in lines]
    features = np.zeros((len(rows), len(FEATURES)), np.float32)
    for values, row in zip(features, rows, strict=True):
        for name, values_text in re.findall(r"(\w+)=((?: [-+.e\d]+)+)", row[2]):
            numbers = values_text.split()
            values[FEATURE_OFFSETS[name] :][: len(numbers)] = numbers
    sentence = np.array([row[0] for row in rows], np.int32)
    totals = np.array([row[3] for row in rows], np.float64)
    return Hypotheses(sentence, [row[1].strip(" ") for row in rows], features), totals

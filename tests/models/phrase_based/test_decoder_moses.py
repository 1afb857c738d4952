"""The decoder against Moses2's own output for a real model."""

import numpy as np
import pyarrow as pa
import pytest

from arpa import read_arpa
from benchmarks.moses_files import read_n_best, read_tables
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.table import FEATURES, MOSES_WEIGHTS
from shared_data import SHARED_DIRECTORY, read_moses_lines, requires_shared_data

pytestmark = requires_shared_data
WEIGHTS = np.array(MOSES_WEIGHTS)


@pytest.fixture(scope="module")
def hypotheses():
    model = read_arpa(SHARED_DIRECTORY / "reference/moses/lm.arpa.gz")
    phrases, scores = read_tables(
        read_moses_lines("phrase-table"), read_moses_lines("reordering-table")
    )
    decoder = PhraseDecoder(
        model, phrases, pa.array(read_moses_lines("dev.en")), SearchOptions(beam=1000), 2
    )
    return decoder.translate(scores, WEIGHTS)


def test_totals_are_those_of_moses(hypotheses):
    _, totals = read_n_best(read_moses_lines("dev.best"))
    assert np.isclose(hypotheses.features @ WEIGHTS, totals, rtol=1e-5, atol=1e-3).sum() >= 297


def test_features_are_those_of_moses(hypotheses):
    expected, _ = read_n_best(read_moses_lines("dev.best"))
    is_compared = np.array(FEATURES) != "unknown_word"
    is_close = np.isclose(hypotheses.features, expected.features, rtol=1e-5, atol=1e-3)[
        :, is_compared
    ].all(axis=1)
    assert is_close.sum() >= 297
    # Two texts can have the same features, such as copied words in another order.
    assert (np.array(hypotheses.text) == np.array(expected.text)).sum() >= 295

import gzip

import numpy as np
import pyarrow as pa
import pytest

from arpa import read_arpa
from corpick.models.ngram.arpa import write_arpa
from corpick.models.ngram.kneser_ney import estimate_model


@pytest.mark.parametrize("count", [0, 3000])
@pytest.mark.parametrize("order", [1, 4])
def test_round_trip_is_exact(order, count, generate_lines, tmp_path, tabulate_model):
    lines = generate_lines(0, count) + ["\\end\\ \\2-grams: ||| -1.5 a\xa0b"] * bool(count)
    model = estimate_model(pa.array(lines, pa.string()), order)
    write_arpa(model, tmp_path / "lm.gz")
    assert gzip.decompress((tmp_path / "lm.gz").read_bytes()).startswith(b"\\data\\\n")
    loaded = read_arpa(tmp_path / "lm.gz")
    assert tabulate_model(loaded) == tabulate_model(model)
    assert np.array_equal(loaded.orders[-1].context, model.orders[-1].context)

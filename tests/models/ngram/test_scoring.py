import kenlm
import numpy as np
import pyarrow as pa
import pytest

from corpick.errors import InputError
from corpick.models.ngram.arpa import write_arpa
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.scoring import compute_cross_entropy


@pytest.fixture
def arpa_path(generate_lines, tmp_path):
    write_arpa(estimate_model(pa.array(generate_lines(0, 200)), 3), tmp_path / "lm.arpa")
    return tmp_path / "lm.arpa"


def test_cross_entropy_is_the_logarithm_of_kenlm_perplexity(arpa_path, generate_lines):
    lines = ["", " wö1  wö2 ", *generate_lines(1, 100, words=60)]
    column = pa.chunked_array([pa.array(["skipped", *lines[:40]])[1:], lines[40:]])
    model = kenlm.Model(str(arpa_path))
    expected = np.log2([model.perplexity(line) for line in lines])
    np.testing.assert_allclose(compute_cross_entropy(str(arpa_path), column), expected)


def test_model_is_loaded_once_without_output(arpa_path, capfd):
    expected = compute_cross_entropy(str(arpa_path), pa.array(["wö1"]))
    arpa_path.unlink()
    assert compute_cross_entropy(str(arpa_path), pa.array(["wö1"])) == expected
    assert capfd.readouterr() == ("", "")


def test_empty_input_gives_no_scores(arpa_path):
    assert compute_cross_entropy(str(arpa_path), pa.array([], pa.string())).shape == (0,)


def test_a_missing_model_is_named_in_the_error(tmp_path):
    with pytest.raises(InputError, match="absent"):
        compute_cross_entropy(str(tmp_path / "absent"), pa.array(["a"]))

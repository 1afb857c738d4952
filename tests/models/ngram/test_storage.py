import pyarrow as pa
import pytest

from corpick.errors import InputError
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.mixture import interpolate_models
from corpick.models.ngram.storage import load_model, save_model


@pytest.mark.parametrize("count", [0, 200])
def test_round_trip_copies_nothing(count, generate_lines, tmp_path, tabulate_model):
    model = estimate_model(pa.array(generate_lines(0, count), pa.string()), 4)
    save_model(model, tmp_path / "model")
    allocated = pa.total_allocated_bytes()
    loaded = load_model(tmp_path / "model")
    assert pa.total_allocated_bytes() <= allocated
    assert not loaded.orders[0].word.flags.owndata
    assert tabulate_model(loaded) == tabulate_model(model)
    assert tabulate_model(interpolate_models([loaded], [1])) == tabulate_model(
        interpolate_models([model], [1])
    )


def test_a_truncated_file_is_named_in_the_error(tmp_path):
    path = tmp_path / "model"
    save_model(estimate_model(pa.array(["a b"]), 3), path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="model is not a saved"):
        load_model(path)

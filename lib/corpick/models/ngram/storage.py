"""A model as one Arrow IPC file, which loads by mapping it into memory.

The file has one row. Each of its cells is a list that stores one whole array of the model.
"""

from pathlib import Path

import pyarrow as pa

from corpick.errors import InputError
from corpick.models.ngram.backoff import LanguageModel, Ngrams
from corpick.native.mapped import load_rows, save_rows
from corpick.native.strings import to_numbers


def save_model(model: LanguageModel, path: Path) -> None:
    """Write `model` to `path`, for `load_model`."""
    arrays = {"vocabulary": model.vocabulary}
    for order, ngrams in enumerate(model.orders, 1):
        arrays |= {f"{name}.{order}": pa.array(array) for name, array in ngrams._asdict().items()}
    cells = [pa.LargeListArray.from_arrays([0, len(array)], array) for array in arrays.values()]
    save_rows(pa.record_batch(cells, list(arrays)), path)


def load_model(path: Path) -> LanguageModel:
    """Memory-map the model at `path`. The file must not change while the model is in use."""
    try:
        row = load_rows(path)
        orders = [
            Ngrams(*(to_numbers(row[f"{name}.{order}"].values) for name in Ngrams._fields))
            for order in range(1, row.num_columns // len(Ngrams._fields) + 1)
        ]
        return LanguageModel(row["vocabulary"].values, tuple(orders))
    except (OSError, KeyError, ValueError) as error:
        raise InputError(
            f"{path} is not a saved language model ({error}). Estimate the model again."
        ) from error

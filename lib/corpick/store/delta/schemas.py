"""The columns of every Delta table. docs/tables.md documents them."""

from functools import cache

import pyarrow as pa

_ARROW_TYPE_NAMES = {"int": "int32", "long": "int64", "boolean": "bool"}
_ORIGIN = "corpus string, file string, line long"
_TEXT = "source string, target string"

SCHEMAS = {
    "origins": (
        f"pair_id string, {_ORIGIN}, {_TEXT}, reason string, "
        "source_words int, target_words int, source_key long, target_key long"
    ),
    "extras": "file string, cells binary",
    "pairs": f"pair_id string, {_ORIGIN}, {_TEXT}, source_words int, target_words int, refresh int",
    "rejected": f"pair_id string, {_ORIGIN}, {_TEXT}, reason string, matched string",
    "scores": (
        "pair_id string, corpus string, source_words int, "
        "score double, perplexity double, ced double"
    ),
    "domain_rejected": (
        f"setting string, file string, line long, {_TEXT}, reason string, matched string"
    ),
    "unknown_words": (
        "held_out string, position long, step string, words long, "
        "maskable long, fused long, misspelt long, valid long, untranslatable long"
    ),
    "coverage": "pair_id string, position long, words long",
    "offers": (
        f"pair_id string, {_ORIGIN}, {_TEXT}, source_words int, target_words int, score double, "
        "coverage_position long, score_position long, always boolean, refresh int, round int"
    ),
    "alignments": (
        "pair_id string, source_words int, source_tokens string, target_tokens string, "
        "links binary, forward float, backward float"
    ),
    "screened": f"pair_id string, corpus string, {_TEXT}, reason string, matched string",
    "batches": (
        "pair_id string, source_words int, batch int, ranking string, position long, "
        "priority double, weight double"
    ),
    "counts": "batch int, cells binary, fold_cells binary",
    "trials": (
        "trial int, dev_set int, batch int, ranking string, pairs long, words long, "
        "lowest_score double, highest_score double, weight double, metric string, quality double, "
        "gain double, standard_error double, verdict string, accepted boolean, "
        "seconds double, sentences int"
    ),
    "curve": (
        "point int, batch int, selected boolean, pairs long, words long, metric string, "
        "quality double"
    ),
    "ordering": "pair_id string, position long",
    "selected": (
        f"pair_id string, {_ORIGIN}, {_TEXT}, source_words int, score double, batch int, "
        "ranking string, position long, weight double, place long"
    ),
}


def get_column_types(table: str) -> dict[str, str]:
    """Return Spark's type name for each column of `table`, in order."""
    return dict(column.split() for column in SCHEMAS[table].split(", "))


@cache
def get_schema(table: str) -> pa.Schema:
    """Return the Arrow schema of the table named `table`."""
    types = get_column_types(table).items()
    return pa.schema({name: _ARROW_TYPE_NAMES.get(alias, alias) for name, alias in types})

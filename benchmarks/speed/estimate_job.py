"""corpick's side of the `estimate` benchmark. It is a separate program to keep its imports few."""

import sys
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from corpick.models.ngram.arpa import write_arpa
from corpick.models.ngram.kneser_ney import estimate_model


def main() -> None:
    text_file, arpa_file, order, thread_count = sys.argv[1:]
    pa.set_memory_pool(pa.system_memory_pool())
    lines = csv.read_csv(
        text_file,
        csv.ReadOptions(column_names=["line"], use_threads=False),
        csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"line": pa.large_string()}),
    ).combine_chunks()["line"]
    pa.default_memory_pool().release_unused()
    write_arpa(estimate_model(lines, int(order), threads=int(thread_count)), Path(arpa_file))


if __name__ == "__main__":
    main()

"""The ARPA text format, which KenLM and Moses read. A name ending in `.gz` means compressed."""

from pathlib import Path

import pyarrow as pa

from corpick.models.ngram.backoff import LanguageModel

ENTRIES_PER_WRITE = 4096


def write_arpa(model: LanguageModel, path: Path) -> None:
    """Write `model` to `path`, with enough digits that its floats round-trip exactly."""
    native = model.to_native()
    sizes = [len(ngrams.word) for ngrams in model.orders]
    header = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
    with pa.output_stream(path) as file:
        file.write(f"\\data\\\n{header}".encode())
        for level, size in enumerate(sizes):
            file.write(f"\n\\{level + 1}-grams:\n".encode())
            for start in range(0, size, ENTRIES_PER_WRITE):
                end = min(start + ENTRIES_PER_WRITE, size)
                file.write(native.format_arpa_entries(level, start, end))
        file.write(b"\n\\end\\\n")

"""Building small word-aligned corpora from (source, target, links) rows."""

import pyarrow as pa


def build_aligned_corpus(rows):
    source, target, links = zip(*rows, strict=True)
    packed_links = [bytes(map(int, line.replace("-", " ").split())) for line in links]
    return pa.table({"source_tokens": source, "target_tokens": target, "links": packed_links})

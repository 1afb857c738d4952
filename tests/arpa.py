"""Reading a complete, unpruned ARPA file."""

import gzip
import re

import numpy as np
import pyarrow as pa

from corpick.models.ngram.backoff import LanguageModel, Ngrams, build_vocabulary


def read_arpa(path):
    body = gzip.decompress(path.read_bytes()).rpartition(b"\n\\end\\")[0]
    blocks = re.split(rb"\n\\\d+-grams:", body)[1:]
    sections = [[line.split() for line in block.split(b"\n") if line] for block in blocks]
    vocabulary = build_vocabulary(pa.array([entry[1].decode() for entry in sections[0]]))
    id_by_word = {word.encode(): index for index, word in enumerate(vocabulary.to_pylist())}
    index_by_ngram, ngram_tables = {(): 0}, []
    for order, entries in enumerate(sections, 1):
        entries.sort(
            key=lambda entry: (index_by_ngram[tuple(entry[1:order])], id_by_word[entry[order]])
        )
        columns = (
            np.array([index_by_ngram[tuple(entry[1:order])] for entry in entries], np.uint32),
            np.array([id_by_word[entry[order]] for entry in entries], np.uint32),
            np.array([float(entry[0]) for entry in entries], np.float32),
            np.array([float([*entry, 0][order + 1]) for entry in entries], np.float32),
        )
        ngram_tables.append(Ngrams(*columns))
        index_by_ngram = {tuple(entry[1 : order + 1]): index for index, entry in enumerate(entries)}
    return LanguageModel(vocabulary, tuple(ngram_tables))

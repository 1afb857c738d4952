import pytest

from corpick.io.discovery.files import CorpusFile
from corpick.io.reading import read_pairs
from reading import LANGUAGES, collect_rows


@pytest.fixture
def write_corpus(tmp_path):
    """Return a function that writes `contents` (a TSV's data, or data by file name) as a corpus."""

    def write_files(contents, encoding="utf-8", columns=None, **options):
        files = contents if isinstance(contents, dict) else {"c.tsv": contents}
        for name, data in files.items():
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        paths = tuple(str(tmp_path / name) for name in files)
        return CorpusFile(paths, "c", encoding, columns, **options)

    return write_files


@pytest.fixture
def read_corpus(write_corpus):
    """Return a function that writes a corpus and returns (line, source, target, reason) rows."""

    def read_rows(contents, languages=LANGUAGES, **options):
        return collect_rows(read_pairs(write_corpus(contents, **options), languages))

    return read_rows

"""The table of corpus formats, and the format and languages that a file's name implies."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from corpick.errors import InputError
from corpick.io.compression import DECOMPRESSORS
from corpick.text.language_names import get_language_code, is_language_pair


@dataclass(frozen=True)
class FileFormat:
    name: str
    extensions: str
    reader: str | None = None
    """A module of `corpick.io.readers`. A format without one is listed only to be refused."""
    has_columns: bool = False
    is_language_tagged: bool = False
    """Whether every file states its languages, so that `column_order` does not apply."""
    is_skippable: bool = False
    """Whether an archive's member in this format can be skipped, as no pairs are lost with it."""


TEXT = FileFormat("text", ".tsv .tab .txt", "tsv", has_columns=True)
SGML = FileFormat("SGML", ".sgm .sgml", "sgml")
PARQUET = FileFormat("Parquet", ".parquet .pq", "parquet", has_columns=True)
PO = FileFormat("PO", ".po .pot", "po")
QT = FileFormat("Qt Linguist", ".ts", "qt")
ARCHIVE = FileFormat("archive", ".zip .tar .tgz .tbz .tbz2 .txz .tzst")
FORMATS = (
    TEXT,
    SGML,
    PARQUET,
    FileFormat("CSV", ".csv", "csv", has_columns=True),
    FileFormat("JSON", ".jsonl .ndjson .json", "jsonl", has_columns=True),
    FileFormat("Excel", ".xlsx .xlsm", "excel", has_columns=True),
    FileFormat("TMX", ".tmx", "tmx", is_language_tagged=True),
    FileFormat("XLIFF", ".xlf .xliff .sdlxliff .mxliff .mqxliff .txlf", "xliff"),
    FileFormat("TBX", ".tbx", "tbx", is_language_tagged=True),
    PO,
    QT,
    FileFormat("WMT XML", ".xml", "wmt", is_language_tagged=True),
    ARCHIVE,
    FileFormat("7z or RAR", ".7z .rar"),
    FileFormat("LZ4 or compress", ".lz4 .lzma .z"),
    FileFormat("compiled gettext or Qt", ".mo .gmo .qm", is_skippable=True),
    FileFormat("Trados or memoQ", ".sdltm .sdltb .sdlppx .sdlrpx .ttx .mqxlz .mqout .mqback"),
    FileFormat("Wordfast TXML", ".txml"),
    FileFormat("OpenDocument or binary Excel", ".xls .xlsb .ods .numbers"),
    FileFormat(
        "document", ".docx .doc .odt .pdf .rtf .pptx .epub .html .htm .idml", is_skippable=True
    ),
    FileFormat("subtitle", ".srt .vtt .ass", is_skippable=True),
    FileFormat(
        "software resource",
        ".properties .strings .xcstrings .resx .ftl .yaml .yml .toml",
        is_skippable=True,
    ),
    FileFormat("Arrow, Avro, ORC or pickle", ".arrow .feather .avro .orc .pkl .pickle"),
    FileFormat("database", ".db .sqlite .sqlite3 .mdb"),
)
"""A file with any other extension is parsed as text."""

_FORMAT_BY_EXTENSION = {suffix: entry for entry in FORMATS for suffix in entry.extensions.split()}
_FORMAT_SIGNATURES = {
    "XML or HTML": re.compile(r"<\?xml\s|<!DOCTYPE\s|<(?:tmx|xliff|html|martif|TS)[\s>]", re.I),
    "JSON": re.compile(r'\[?\s*\{\s*"[^"]*"\s*:.*[]},]$|[{[]$'),
    "PO": re.compile(r'msgid "'),
    "RTF": re.compile(r"\{\\rtf|<RTF Preamble>|<TrU>"),
    "subtitles": re.compile(r"WEBVTT|\d\d:\d\d:\d\d[,.]\d+ --> "),
    "a Git LFS pointer": re.compile(r"version https://git-lfs"),
}


@dataclass(frozen=True)
class ParsedFileName:
    stem: str
    language: str | None
    format: FileFormat
    stem_with_languages: str
    """The file's stem, including its language extensions."""


def parse_file_name(path: str) -> ParsedFileName:
    """Return the name of `path`, parsed from its end: compression, format, then languages."""
    name = PurePath(path)
    if name.suffix.lower() in DECOMPRESSORS.keys() - _FORMAT_BY_EXTENSION.keys():
        name = name.with_suffix("")
    if file_format := _FORMAT_BY_EXTENSION.get(name.suffix.lower()):
        name = name.with_suffix("")
    language, full_stem = get_language_code(name.suffix[1:]), name.name
    while get_language_code(name.suffix[1:]):
        name = name.with_suffix("")
    return ParsedFileName(name.name, language, file_format or TEXT, full_stem)


def get_side_format(file_format: FileFormat) -> FileFormat:
    """Return the format of one file of two-file text, where `.ts` is the language Tsonga."""
    return TEXT if file_format == QT else file_format


def parse_name_languages(path: str) -> tuple[str, str] | None:
    """Return the language pair in the name of `path`, as in `WikiMatrix.de-en.tsv`, or None."""
    for part in reversed(PurePath(path).name.split(".")):
        source, _, target = part.partition("-")
        is_lower = part.islower() and source != target  # Accepts `en-et`, though ET is a region.
        if is_language_pair(part) or (is_lower and all(map(get_language_code, (source, target)))):
            return source, target
    return None


def require_tabular_text(path: str, lines: list[str]) -> None:
    """Raise if `lines`, the first lines of `path`, match the signature of a non-tabular format."""
    texts = (line.strip() for line in lines if not line.startswith("#") and not line.isdigit())
    first_line = next(filter(None, texts), "")
    for name, signature in _FORMAT_SIGNATURES.items():
        if "\t" not in first_line and signature.match(first_line[:10_000]):
            raise InputError(
                f"{path} is {name}, and not the table that its extension implies. If "
                "corpick reads its format, give it that format's extension."
            )

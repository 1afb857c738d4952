import gzip
import random
import tracemalloc

import pytest

from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.parsing import lines
from corpick.io.reading import read_pairs, read_text
from reading import COMPRESSORS, LANGUAGES, collect_rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_lines_round_trip_across_block_boundaries(read_corpus, monkeypatch, encoding, line_end):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 97)
    rng = random.Random(1)

    def generate_sentence(max_length):
        return (
            "".join(rng.choices('ab "\\ü語😀\r\x85\u2028\ufffd', k=rng.randrange(max_length))) + "."
        )

    pairs = [(generate_sentence(10), generate_sentence(40)) for _ in range(300)]
    expected = [(line, *pair, None) for line, pair in enumerate(pairs, 1)]
    assert read_corpus(line_end.join(map("\t".join, pairs)).encode(encoding)) == expected
    source, target = (line_end.join(side).encode(encoding) for side in zip(*pairs, strict=True))
    assert read_corpus({"c.en": source, "c.de": target}) == expected


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_a_truncated_compressed_file_raises_an_error(read_corpus, extension):
    name = f"c.tsv.{extension}"
    compressed_data = COMPRESSORS[extension](b"".join(b"a%d\tb\n" % index for index in range(500)))
    assert [row[1] for row in read_corpus({name: compressed_data * 2})] == [
        f"a{index}" for index in range(500)
    ] * 2
    for corrupted_data in (
        compressed_data[:-1],
        compressed_data[: len(compressed_data) // 2],
        compressed_data[:3],
        b"plain\ttext, unpacked\n",
    ):
        with pytest.raises(InputError, match=f"{name} is cut off"):
            read_corpus({name: corrupted_data})


def test_rejected_rows_keep_their_line_and_text(read_corpus):
    assert read_corpus(b"a\tb\nlonely\nx\ty\tz\n\n\t\xc2\xa0\nb\xffad\tok\nc\td\t\t\n") == [
        (1, "a", "b", None),
        (2, "lonely", "", "wrong_columns"),
        (3, "x", "y\tz", "wrong_columns"),
        (4, "", "", "empty_side"),
        (5, "", "\xa0", "empty_side"),
        (6, "b\ufffdad", "ok", "undecodable"),
        (7, "c", "d", None),
    ]


def test_an_empty_file_has_no_rows(read_corpus):
    assert read_corpus("") == read_corpus("en\tde\n") == read_corpus({"c.en": "", "c.de": ""}) == []


def test_a_line_may_reach_the_limit_but_not_exceed_it(read_corpus):
    longest_line = "a" * (lines.MAX_LINE_BYTES - 2) + "\tb"
    rows = read_corpus(f"{longest_line}\r\n{longest_line}\r\n{longest_line}b\r\nc\td\r\n")
    assert [row[3] for row in rows] == [None, None, "too_long", None]


def test_a_huge_line_is_rejected_in_bounded_memory(write_corpus):
    file = write_corpus(
        {"c.tsv.gz": gzip.compress(("語" * 1_000_000).encode(), 1) * 30 + gzip.compress(b"\na\tb")}
    )
    tracemalloc.start()
    rows = collect_rows(read_pairs(file, ("en", "de")))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert rows == [(1, "語" * 333, "", "too_long"), (2, "a", "b", None)]
    assert peak_bytes < 30_000_000


def test_a_byte_order_mark_overrides_the_encoding_setting(read_corpus):
    expected = [(1, "door", "Tür", None)]
    assert read_corpus("door\tTür".encode("cp1252"), encoding="cp1252") == expected
    assert read_corpus("door\tTür".encode("utf-8-sig"), encoding="cp1252") == expected
    assert read_corpus("door\tTür".encode("utf-16-be"), encoding="utf-16-be") == expected


@pytest.mark.parametrize("valid_lines", [b"yes\tja\n" * 1000, "door\tTür\n".encode() * 10])
def test_isolated_invalid_bytes_reject_only_their_rows(read_corpus, valid_lines):
    rows = read_corpus(valid_lines + b"cut\toff \xc3\n" * 3 + b"no\tnein")
    assert [row[3] for row in rows[-5:]] == [None, *["undecodable"] * 3, None]


def test_a_lone_surrogate_in_utf16_rejects_only_its_row(read_corpus):
    data = "a\tb\nc\td\ud800\ne\tf\n".encode("utf-16", "surrogatepass")
    assert [row[3] for row in read_corpus(data)] == [None, "undecodable", None]


@pytest.mark.parametrize(
    "header",
    [
        "de\ten",
        " DE_at \ten-US",
        "German (Austria)\tEnglish",
        "Deutsch\tEnglisch",
        "Target\tSource",
        "target_text\tsource_text",
        "Source (de)\tTarget (en)",
    ],
)
def test_a_header_determines_the_columns(read_corpus, header):
    assert read_corpus(f"{header}\nja\tyes\n") == [(2, "yes", "ja", None)]


def test_a_header_may_follow_a_title_and_name_other_columns(read_corpus):
    assert read_corpus("Export\n\nid\tde\tfr\ten\n7\tja\toui\tyes\n") == [
        (1, "Export", "", "wrong_columns"),
        (2, "", "", "empty_side"),
        (4, "yes", "ja", None),
    ]


@pytest.mark.parametrize(("name", "separator"), [("c.tsv", "\t"), ("c.csv", ",")])
def test_a_pair_of_language_names_among_other_pairs_is_not_a_header(read_corpus, name, separator):
    rows = read_corpus(
        {name: "Open|Öffnen\nSave|Sichern\nEnglish|Deutsch\nyes|ja".replace("|", separator)}
    )
    assert [row[3] for row in rows] == [None] * 4


@pytest.mark.parametrize(("name", "separator"), [("c.tsv", "\t"), ("c.csv", ",")])
def test_a_title_of_two_cells_is_not_a_pair(read_corpus, name, separator):
    assert read_corpus({name: "Export|May\nen|de\nyes|ja".replace("|", separator)}) == [
        (1, "Export", "May", "above_header"),
        (3, "yes", "ja", None),
    ]


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("id\tIndonesian\tEnglish", "id"),
        ("No\tNorwegian\tEnglish", "no"),
        ("key\tid\ten", "id"),
        ("key\tCatalan\tEnglish", "ca"),
        ("key\tGerman [de]\tEnglish [en]", "de"),
        ("key\tGerman translation\tEnglish original", "de"),
        ("key\ttranslated_text\tsource_text", "de"),
        ("key\tTarget language\tSource language", "de"),
    ],
)
def test_header_labels_may_have_affixes_and_collide_with_id_columns(read_corpus, header, target):
    assert read_corpus(f"{header}\n7\tja\tyes", ("en", target)) == [(2, "yes", "ja", None)]


@pytest.mark.parametrize("header", ["source_en\ttarget_fr", "Source (French)\tTarget (Spanish)"])
def test_a_header_of_other_languages_is_refused(read_corpus, header):
    with pytest.raises(InputError, match="does not give one column to en and one to de"):
        read_corpus(f"{header}\nyes\toui")


@pytest.mark.parametrize("extension", ["gz", "bz2", "xz", "zst"])
def test_a_compressed_file_of_zero_bytes_raises_an_error(read_corpus, extension):
    with pytest.raises(InputError, match="cut off"):
        read_corpus({f"c.tsv.{extension}": ""})


def test_region_subtags_disambiguate_columns_of_one_language(read_corpus):
    assert (
        read_corpus("de-DE\tde_AT\ten\nJanuar\tJänner\tJanuary", ("en", "de-AT"))[0][2] == "Jänner"
    )
    assert read_corpus("en-GB\ten-US\nlift\televator", ("en-US", "en-GB"))[0][2] == "lift"


@pytest.mark.parametrize(
    "row", ["it\tes", "English\tEnglisch", "Source\tQuelle", "source code\ttarget"]
)
def test_a_pair_is_not_parsed_as_a_header(read_corpus, row):
    assert read_corpus(row) == [(1, *row.split("\t"), None)]


def test_rows_shifted_by_a_tab_are_rejected_with_the_columns_setting(read_corpus):
    rows = read_corpus("1\tja\tyes\n2\tnein\tno\n3\tso\tla la\tso-so\n4\tgut\n", columns=(3, 2))
    assert rows[:2] == [(1, "yes", "ja", None), (2, "no", "nein", None)]
    assert [row[3] for row in rows[2:]] == ["wrong_columns"] * 2


def test_the_columns_setting_overrides_the_header(read_corpus):
    assert read_corpus("source\ttarget\nja\tyes", columns=(2, 1)) == [(2, "yes", "ja", None)]


@pytest.mark.parametrize(
    ("contents", "settings", "message"),
    [
        (b"yes\tja\n" * 95 + b"door\tT\xfcr\n" * 5, {}, "c.tsv:96.*`encoding`"),
        ("yes\tja\n".encode("utf-16-le"), {}, "NUL.*`encoding`"),
        ("yes\tja\n", {"encoding": "klingon"}, "klingon.*`encoding`"),
        ("yes\tja\n", {"encoding": "utf-16"}, "utf-16.*`encoding`"),
        ("yes;ja\nno;nein\n", {}, "no tab, but semicolons"),
        ("yes\nno\n", {}, "one language"),
        ("yes\tja\rno\tnein\r", {}, "carriage return"),
        ("yes\tja\rno\tnein\n", {}, "carriage return"),
        ({"c.en": "yes\rno\r", "c.de": "ja\rnein\r"}, {}, "carriage return"),
        ("yes\tja\toui\nnever\tnie\tjamais\n", {}, "Most have 3.*columns ="),
        ("yes\tja\n", {"columns": (1, 3)}, r"Most have 2.*\[1, 3\]"),
        ('"a "yes""\t"ja"\n' * 4, {}, "without quoting"),
        ("en\tfr\nyes\toui\n", {}, r"header \(en, fr\)"),
        ("en\tde-DE\tde-AT\n", {}, "`columns`"),
        ({"c.de": "ja", "c.en": "yes"}, {}, "source file first"),
        ({"c.en": "", "c.de": "ja"}, {}, "c.en has 0 lines but .*c.de has 1"),
        ({"c.en": "yes\n" * 600_000, "c.de": "ja\n"}, {}, "has 600000 lines but .* has 1"),
        ({"c.ODS": "PK"}, {}, "does not read OpenDocument"),
        ({"c.en.tmx": "<a>", "c.de.tmx": "<a>"}, {}, "plain text"),
        ({"c.en.sgm": "<a>", "c.de": "a"}, {}, "both SGML"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_invalid_file_raises_an_error_that_names_the_cause(
    read_corpus, contents, settings, message
):
    with pytest.raises(InputError, match=message):
        read_corpus(contents, **settings)


def test_column_counts_are_validated_over_the_whole_first_block(read_corpus):
    valid_lines, malformed_lines = "yes\tja\n" * 2000, "no separator\n" * 2000
    assert len(read_corpus(malformed_lines + valid_lines)) == 4000
    with pytest.raises(InputError, match="10,000 of the first 12,000 rows"):
        read_corpus(valid_lines + malformed_lines * 5)


def test_a_missing_file_raises_an_error_that_names_it(tmp_path):
    file = CorpusFile((str(tmp_path / "gone.tsv"),), "gone", "utf-8", None)
    with pytest.raises(InputError, match=r"gone\.tsv cannot be read: No such file"):
        list(read_text(file, LANGUAGES, "source"))


def test_monolingual_text_is_one_file_read_line_by_line(write_corpus):
    file = write_corpus({"c.en": b"a\tb\r\n \nc\xff\nd"})
    assert collect_rows(read_text(file, LANGUAGES, "source")) == [
        (1, "a\tb", None),
        (2, " ", "empty_side"),
        (3, "c\ufffd", "undecodable"),
        (4, "d", None),
    ]
    with pytest.raises(InputError, match="one file"):
        list(read_text(write_corpus({"c.en": "yes", "c.de": "ja"}), LANGUAGES, "source"))

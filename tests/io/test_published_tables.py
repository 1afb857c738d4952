"""Table layouts of published corpora and client files."""

import csv
import gzip
import io
import json
import random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from corpick.errors import InputError
from corpick.io.discovery.files import resolve_entries
from corpick.io.parsing import json_array, lines
from corpick.io.reading import read_pairs
from corpick.settings import Entry
from reading import LANGUAGES, collect_rows, generate_random_pairs, get_usable_pairs, read_column

YES, NO = ("yes, sir", "ja, Herr"), ("no way", "auf keinen Fall")


def build_workbook(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def format_delimited(rows, separator, **options):
    csv.writer(text := io.StringIO(), delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def serialise_table(extension, rows):
    objects = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if extension == "parquet":
        pq.write_table(pa.Table.from_pylist(objects), data := io.BytesIO())
        return data.getvalue()
    return {
        "tsv": lambda: format_delimited(rows, "\t"),
        "csv": lambda: format_delimited(rows, ";"),
        "xlsx": lambda: build_workbook(rows),
        "json": lambda: json.dumps(objects, indent=1),
        "jsonl": lambda: "\n".join(map(json.dumps, objects)),
    }[extension]()


FORMATS = ["tsv", "csv", "xlsx", "json", "jsonl", "parquet"]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    "header", ["source_language target_language source target", "srcLang tgtLang text translation"]
)
def test_language_columns_select_and_orient_rows(read_corpus, write_corpus, extension, header):
    rows = [
        [*header.split(), "qe"],
        ["en-US", "deu_Latn", *YES, "1"],
        ["en", "fr", "yes", "oui", "2"],
        ["German", "English", *NO[::-1], "3"],
    ]
    files = {f"c.{extension}": serialise_table(extension, rows)}
    actual = read_corpus(files)
    assert [row[1:] for row in actual] == [
        (*YES, None),
        ("yes", "oui", "other_language"),
        (*NO, None),
    ]
    assert read_corpus(files, columns=(4, 3)) == [
        actual[0],
        (actual[1][0], "oui", "yes", "other_language"),
        actual[2],
    ]
    assert get_usable_pairs(read_corpus(files, ("fr", "en"))) == [("oui", "yes")]
    values = collect_rows(read_column(write_corpus(files), LANGUAGES, "qe"))
    assert values == [(row[0], score) for row, score in zip(actual, "123", strict=True)]
    with pytest.raises(InputError, match=r"nothing here is in en and es\. Its rows state"):
        read_corpus(files, ("en", "es"))


@pytest.mark.parametrize(
    ("name", "project_tag", "other_tag"),
    [("lp", "en-de", "en-et"), ("tgt_lang", "de", "fr"), ("locale", "de_DE", "fr_FR")],
)
def test_one_column_may_specify_the_languages(read_corpus, name, project_tag, other_tag):
    rows = [[name, "src", "tgt"], [project_tag, *YES], [other_tag, "yes", "oui"], ["", *NO]]
    for extension in ("tsv", "jsonl"):
        assert get_usable_pairs(
            read_corpus({f"c.{extension}": serialise_table(extension, rows)})
        ) == [YES, NO]


def test_a_column_with_a_language_name_needs_no_language_code(read_corpus):
    assert get_usable_pairs(
        read_corpus(serialise_table("tsv", [["source_lang", "en", "de"], ["fr", *YES]]))
    ) == [YES]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("WikiMatrix.de-en.tsv", "1.06\t{1}\t{0}"),
        ("WikiMatrix.de-en.langid.tsv", "1.06\t{1}\t{0}\tde\ten"),
        ("en-de.txt", "https://a.org/en\thttp://a.org/de\t{0}\t{1}\t0.7\t9f3a01bc\twide00006"),
        ("c.tsv", "en\t{0}\tde\t{1}"),
        ("c.csv", "17;{0};{1};2024-01-31"),
    ],
)
def test_without_a_header_the_two_columns_of_text_are_the_sides(read_corpus, name, row):
    assert get_usable_pairs(
        read_corpus({name: "\n".join(row.format(*pair) for pair in (YES, NO))})
    ) == [YES, NO]


def test_an_unknown_header_is_not_parsed_as_a_pair(read_corpus):
    with pytest.raises(InputError, match="columns ="):
        read_corpus("score\tleft\tright\n" + "0.5\tyes\tja\n0.4\tno way\tnein\n" * 9)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_tsv_with_csv_quoting_is_unquoted(read_corpus, quoting):
    expected = generate_random_pairs(1, extra_characters="\n\t")
    assert (
        get_usable_pairs(read_corpus(format_delimited(expected, "\t", quoting=quoting))) == expected
    )


def test_a_multiline_cell_in_unquoted_tsv_gives_one_row(read_corpus, monkeypatch):
    rng = random.Random(1)
    pair_by_line = {
        '"Go," he said\t"Geh", sagte er': ('"Go," he said', '"Geh", sagte er'),
        '"Start of speech\t"Anfang': ('"Start of speech', '"Anfang'),
        '"one\n\ntwo"\t"eins\n""zwei"""': ("one\n\ntwo", 'eins\n"zwei"'),
        'one\t"eins\nzwei"': ("one", "eins\nzwei"),
    }
    sampled_lines = [next(iter(pair_by_line))] * 3 + rng.choices(list(pair_by_line), k=200)
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 97)
    assert [row[1:] for row in read_corpus("\n".join(sampled_lines))] == [
        (*pair_by_line[line], None) for line in sampled_lines
    ]


def test_the_quotes_setting_overrides_inference(read_corpus):
    assert get_usable_pairs(read_corpus('"a"\t"b"\n' * 4, quotes="text")) == [('"a"', '"b"')] * 4
    assert get_usable_pairs(read_corpus('"a"\tb', quotes="csv")) == [("a", "b")]


def test_all_sheets_are_read_and_notes_are_rejected(read_corpus):
    sheet_rows = [
        ["Memory"],
        [],
        [None, "German", "English"],
        [None, *YES[::-1]],
        [None, 3, "three"],
    ]
    sheet_rows += [[None, "#N/A", "lost"], [None, "a_x000D_b", "=A1"]]
    data = build_workbook(
        [["Author", "Anna"]], sheet_rows, [["en", "fr"], ["yes", "oui"]], [LANGUAGES, NO]
    )
    for files in {"c.xlsx": data}, {"c.xlsx.gz": gzip.compress(data)}:
        rows = read_corpus(files)
        assert get_usable_pairs(rows) == [YES, ("three", "3"), NO]
        assert len(rows) == 9 and rows[0][3] == "wrong_columns" and rows[5][2] == "a\rb"
    assert read_corpus({"c.xlsx": build_workbook([YES, ["lone"]])}) == [
        (1, *YES, None),
        (2, "lone", "", "empty_side"),
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_read_across_blocks(read_corpus, monkeypatch, indent):
    monkeypatch.setattr(json_array, "BLOCK_CHARACTERS", 53)
    expected = generate_random_pairs(2)
    text = json.dumps([dict(zip(LANGUAGES, pair, strict=True)) for pair in expected], indent=indent)
    rows = read_corpus({"c.json": text})
    assert get_usable_pairs(rows) == expected
    assert [row[0] for row in rows] == list(range(2, 1202, 4) if indent else range(1, 301))
    assert (
        get_usable_pairs(read_corpus({"c.json": json.dumps(expected, indent=indent)})) == expected
    )


def test_each_user_turn_is_paired_with_its_answer(read_corpus):
    def format_chat(*turns, key="messages", role="role", content="content"):
        return json.dumps({key: [{role: speaker, content: text} for speaker, text in turns]})

    rows = [
        format_chat(
            ("system", "Be brief."), ("user", "a"), ("assistant", [{"type": "text", "text": "A"}])
        ),
        format_chat(
            ("human", "b"), ("gpt", "B"), key="conversations", role="from", content="value"
        ),
        format_chat(("user", "Translate from English to German:\nc"), ("assistant", "C")),
        format_chat(("system", "Translate into French."), ("user", "d"), ("assistant", "D")),
        format_chat(("user", "Translate this page: e"), ("assistant", "E"), ("user", "f")),
    ]
    assert [row[1:] for row in read_corpus({"c.jsonl": "\n".join(rows)})] == [
        ("a", "A", None),
        ("b", "B", None),
        ("c", "C", None),
        ("d", "D", "other_language"),
        ("Translate this page: e", "E", None),
        ("f", "", "empty_side"),
    ]


def test_a_delta_table_is_read_by_its_own_schema(tmp_path):
    def read_rows(columns=None, name=None):
        [file] = resolve_entries([Entry(("t",), columns=columns)], tmp_path)
        batches = read_column(file, LANGUAGES, name) if name else read_pairs(file, LANGUAGES)
        return {row[1:] for row in collect_rows(batches)}

    initial_rows = pa.table({"tgt_lang": ["de", "fr"], "src": ["yes", "yes"], "tgt": ["ja", "oui"]})
    write_deltalake(tmp_path / "t", initial_rows, partition_by="tgt_lang")
    assert read_rows((2, 3)) == {("yes", "ja", None), ("yes", "oui", "other_language")}
    appended_rows = pa.table(
        {"tgt_lang": ["de"], "src": ["no"], "tgt": ["nee"], "edited": ["nein"]}
    )
    write_deltalake(tmp_path / "t", appended_rows, mode="append", schema_mode="merge")
    expected = {("yes", "ja", None), ("yes", "oui", "other_language"), ("no", "nee", None)}
    assert read_rows() == expected
    assert read_rows(("src", "edited")) == {("yes", "", "empty_side"), ("no", "nein", None)}
    assert read_rows(name="edited") == {(None,), ("nein",)}
    assert read_rows(name="tgt_lang") == {("de",), ("fr",)}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"c.sdltm": "a"}, "does not read Trados"),
        ({"c.srt": "a"}, "does not read subtitle"),
        ({"c.dat": b"SQLite format 3\0"}, "is an SQLite database"),
        ({"c.tsv": gzip.compress(b"a\tb")}, "is a gzip file"),
        ({"c.csv": "<!DOCTYPE html>\n<p>Not found"}, "is XML or HTML"),
        ({"c.txt": '{"en": "a", "de": "b"}'}, "is JSON"),
        ({"c.txt": '# note\nmsgid "a"\nmsgstr "b"'}, "is PO"),
        ({"c.xml": "<resources><string/></resources>"}, "does not read this kind of XML"),
        ({"c.xlsx": "a\tb"}, "not what its extension says"),
        ({"c.xlsx": build_workbook([["en", "fr"], ["a", "b"]])}, r"c.xlsx\[Sheet1\]:1: the header"),
        ({"c.json": '[{"en": "a", "de": "b"}\n{}]'}, "c.json:2: .*a comma"),
        ({"c.json": '[{"en": "' + "a" * 10_000_001 + '"}]'}, "past the limit"),
        ({"c.json": b"[%s]" % b", ".join([b'{"en": "\xfc", "de": "\xf6"}'] * 3)}, "`encoding`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_invalid_file_raises_an_error_that_names_the_cause(read_corpus, contents, message):
    with pytest.raises(InputError, match=message):
        read_corpus(contents)


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    "header",
    [
        "src tgt input output",
        "source target source_text target_text",
        "sl tl source target",
        "from to text translation",
        "lang1 lang2 sentence1 sentence2",
    ],
)
def test_ambiguously_named_columns_of_codes_are_language_columns(read_corpus, extension, header):
    rows = [header.split(), ["en", "de", *YES], ["en", "fr", "yes", "oui"], ["de", "en", *NO[::-1]]]
    assert get_usable_pairs(read_corpus({f"c.{extension}": serialise_table(extension, rows)})) == [
        YES,
        NO,
    ]


@pytest.mark.parametrize("extension", FORMATS)
def test_ambiguously_named_columns_without_codes_are_text(read_corpus, extension):
    rows = [["src", "tgt", "input", "output", "to"], [*YES, "a b", "c d", "Bob"]]
    assert get_usable_pairs(read_corpus({f"c.{extension}": serialise_table(extension, rows)})) == [
        YES
    ]


@pytest.mark.parametrize("columns", [None, (1, 2)])
@pytest.mark.parametrize(
    "codes",
    [
        ("eng_Latn\tdeu_Latn", "eng_Latn\tfra_Latn", "deu_Latn\teng_Latn"),
        ("en_US\tde_DE", "en_US\tfr_FR", "de_AT\ten_GB"),
        ("en-de", "en-et", "de-en"),
        ("eng_Latn-deu_Latn", "eng_Latn-fra_Latn", "deu_Latn-eng_Latn"),
    ],
)
def test_language_codes_select_rows_without_a_header(read_corpus, codes, columns):
    rows = zip((YES, ("yes please", "jah palun"), NO[::-1]), codes, strict=True)
    text = "\n".join("\t".join((*pair, code)) for pair, code in rows)
    assert get_usable_pairs(read_corpus(text, columns=columns)) == [YES, NO]


def test_a_row_with_codes_after_a_title_is_not_a_header(read_corpus):
    assert get_usable_pairs(
        read_corpus("Export\n\nen\tde\tyes, sir\tja, Herr\nen\tfr\tno way\tmais non")
    ) == [YES]


def test_a_single_column_of_another_language_code_may_be_a_label(read_corpus):
    text = "\n".join("\t".join((*pair, "it")) for pair in (YES, NO))
    assert get_usable_pairs(read_corpus(text, columns=(1, 2))) == [YES, NO]


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("Chinese (PRC)\tChinese (Taiwan)\tEnglish", "zh-Hant"),
        ("Portuguese (Portugal) [pt-PT]\tPortuguese (Brazil) [pt-BR]\tEnglish [en]", "pt-BR"),
        ("Note\tBrazilian Portuguese\tEnglish Source", "pt"),
        ("Note\tTarget: nb-NO\tSource: en-US", "nb"),
    ],
)
def test_headers_may_contain_language_and_region_names(read_corpus, header, target):
    assert get_usable_pairs(read_corpus(f"{header}\na\tb\tc", ("en", target))) == [("c", "b")]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(("name", "target"), [("zh-CN", "zh-Hant"), ("srp_Cyrl", "sr-Latn")])
def test_a_column_in_another_script_is_refused(read_corpus, extension, name, target):
    with pytest.raises(InputError, match="Check the source and target languages"):
        read_corpus(
            {f"c.{extension}": serialise_table(extension, [["en", name], YES])}, ("en", target)
        )


PAIRS = [YES, NO, ("Note: maybe", "Hinweis: vielleicht")]


def format_conversations(sides):
    turns = (
        [{"role": "user", "content": source}, {"role": "model", "content": target}]
        for source, target in sides
    )
    return {"c.json": json.dumps([{"messages": messages} for messages in turns])}


@pytest.mark.parametrize(
    ("prompt", "count"),
    [
        ("Translate the following English text into German.\nEnglish: {}\nGerman:", 1),
        ("English: {}\nGerman: ", 1),
        ("{}\n\nTranslate the above into German.", 1),
        ("Übersetze ins Deutsche: {}", 3),
        ("You are a translator.\n### Source:\n{}\n### Answer:\n", 3),
        ("Translate into German.\nText: {}\nTranslation:", 3),
    ],
)
def test_the_prompt_is_stripped_from_the_source(read_corpus, prompt, count):
    expected = PAIRS[:count]
    assert (
        get_usable_pairs(
            read_corpus(
                format_conversations((prompt.format(source), target) for source, target in expected)
            )
        )
        == expected
    )


def test_a_label_that_the_answers_translate_is_preserved(read_corpus):
    expected = [(f"Error: {source}", f"Fehler: {target}") for source, target in PAIRS]
    assert get_usable_pairs(read_corpus(format_conversations(expected))) == expected


def test_alpaca_and_gemini_conversations_give_pairs(read_corpus):
    turns = zip(("user", "model"), NO, strict=True)
    rows = [
        {"instruction": "Translate into German.", "input": YES[0], "output": YES[1]},
        {"instruction": "Translate into French.", "input": "yes", "output": "oui"},
        {"instruction": "Translate into German: well", "input": "", "output": "nun"},
        {"contents": [{"role": role, "parts": [{"text": text}]} for role, text in turns]},
    ]
    assert get_usable_pairs(read_corpus({"c.json": json.dumps(rows)})) == [YES, ("well", "nun"), NO]


@pytest.mark.parametrize("count", [1, 50_000])
def test_an_array_inside_an_object_raises_a_specific_error(read_corpus, count):
    with pytest.raises(InputError, match="inside an object"):
        read_corpus({"c.json": json.dumps({"data": [{"en": "yes", "de": "ja"}] * count})})

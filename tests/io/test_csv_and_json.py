import gzip

import pytest

from corpick.errors import InputError
from corpick.io.reading import read_text
from reading import LANGUAGES, collect_rows

PAIRS = [("Yes, sir", "Ja, Herr"), ("no", "nein")]


@pytest.mark.parametrize(
    "text",
    [
        '"Yes, sir","Ja, Herr"\nno,nein',
        "Yes, sir;Ja, Herr\r\nno;nein\r\n",
        "Yes, sir|Ja, Herr\r\r\nno|nein\r\r\n",
        'sep=;\n"Yes, sir";Ja, Herr\nno;nein',
        'en, de\n"Yes, sir", "Ja, Herr"\nno, nein',
        "Glossary, 2024;;\n;;\nID;German;English;\n1;Ja, Herr;Yes, sir;\n2;nein;no;\n;;\n",
        "source_id\tTranslation\tSource\n1\tJa, Herr\tYes, sir\n2\tnein\tno",
        "text_de;text_en\nJa, Herr;Yes, sir\nnein;no",
        "Translation;English\nJa, Herr;Yes, sir\nnein;no",
    ],
)
def test_csv_dialects_and_headers_are_inferred(read_corpus, text):
    assert [row[1:3] for row in read_corpus({"c.CSV": text}) if not row[3]] == PAIRS


def test_broken_csv_quoting_rejects_one_line_and_keeps_line_numbers(read_corpus):
    text = 'a,"two\nlines"\n"open,b\nc,d\n"e",f\ng,h,i\nj\rk,l\n"cut,off\nm,n'
    assert read_corpus({"c.csv": text}) == [
        (1, "a", "two\nlines", None),
        (3, '"open,b', "", "malformed"),
        (4, "c", "d", None),
        (5, "e", "f", None),
        (6, "g", "h,i", "wrong_columns"),
        (7, "j\rk", "l", None),
        (8, '"cut,off', "", "malformed"),
        (9, "m", "n", None),
    ]


def test_an_unclosed_quote_does_not_consume_later_rows(read_corpus):
    rows = read_corpus({"c.csv": '"open,b\n' + "c,d\n" * 1500 + 'e",f\n'})
    assert [row[3] for row in rows] == ["malformed"] + [None] * 1501


@pytest.mark.parametrize(
    "line",
    [
        '{"translation": {"de": "ja", "fr": "oui", "en": "yes"}}',
        '{"source": "Europarl", "EN-US": "yes", "de_DE": "ja", "id": 7}',
        '{"src": {"text": "yes", "lang": "en"}, "trg": {"text": "ja", "lang": "de"}}',
        '{"source_id": 3, "source_lang": "en", "source": "yes", "target": "ja", "tags": [1]}',
        '["yes", "ja"]',
    ],
)
def test_json_field_names_determine_the_sides(read_corpus, line):
    assert read_corpus({"c.jsonl": line}) == [(1, "yes", "ja", None)]


def test_invalid_json_lines_are_rejected_individually(read_corpus):
    lines = {
        '{"en": "one", "de": 1.50}': None,
        "": "empty_side",
        '{"en": "a", "de": null}': "empty_side",
        '{"en": "a"}': "empty_side",
        '{"en": ["a"], "de": "b"}': "wrong_columns",
        '{"other": "a"}': "wrong_columns",
        '{"en": "cut': "malformed",
        "[" * 100_000: "malformed",
        '{"a":' * 101 + "1" + "}" * 101: "malformed",
        '{"en": "half \\ud83d", "de": "b"}': "undecodable",
        f'{{"en": "{"a" * 1_000_000}", "de": "b"}}': "too_long",
    }
    rows = read_corpus({"c.jsonl": "\n".join(lines)})
    assert [row[3] for row in rows] == list(lines.values())
    assert rows[0] == (1, "one", "1.50", None)


@pytest.mark.parametrize("columns", [("Input", "output"), (3, 1)])
def test_columns_are_selected_by_name_or_number(read_corpus, columns):
    text = '{"output": "ja", "id": 1, "input": "yes"}\n{"input": "no", "output": "nein"}'
    assert [row[1] for row in read_corpus({"c.jsonl": text}, columns=columns)] == ["yes", "no"]
    for name, text in {
        "c.csv": "output;id;input\nja;1;yes",
        "c.tsv": "output\t\tinput\nja\t\tyes",
    }.items():
        assert read_corpus({name: text}, columns=columns)[-1] == (2, "yes", "ja", None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", 'text\n"Yes, sir"'),
        ("c.csv", '"Yes, sir"'),
        ("c.jsonl", '{"id": 1, "text": "Yes, sir"}'),
    ],
)
def test_monolingual_text_is_read_from_a_table(write_corpus, name, text):
    rows = collect_rows(read_text(write_corpus({name: text}), LANGUAGES, "source"))
    assert [row[1:] for row in rows] == [("Yes, sir", None)]


@pytest.mark.parametrize(
    ("contents", "settings", "message"),
    [
        ({"c.csv": "a,b;c\nd,e;f"}, {}, "could be its separator.*en,de"),
        ({"c.csv": "yes,ja,oui\nnever,nie,jamais"}, {}, "c.csv:1: .*Most have 3"),
        ({"c.csv": "yes\nno"}, {}, "Separate the sides"),
        ({"c.csv": "Title;\nen;fr\nyes;oui"}, {}, r"c.csv:2: the header \(en, fr\)"),
        ({"c.csv": "a,b\nc,d"}, {"columns": ("x", "y")}, "`columns` x and y"),
        ({"c.csv": b"door,T\xfcr\nkey,Schl\xfcssel"}, {}, "`encoding`"),
        ({"c.json": '[\n{"en": "a", "de": "b"},\n{"en": "c", "de'}, {}, "c.json:3: .*cut off"),
        ({"c.json": '{\n"a": "b"\n}'}, {}, "not JSON Lines"),
        ({"c.jsonl": '{"translation": {"en": "a", "ro": "b"}}'}, {}, "translation.ro.*columns"),
        ({"c.jsonl": '{"source": "web", "text": "a", "translation": "b"}'}, {}, "columns"),
        ({"c.jsonl.gz": gzip.compress(b" " * 10**6) * 100}, {}, "over 500 times"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_invalid_file_raises_an_error_that_names_the_cause(
    read_corpus, contents, settings, message
):
    with pytest.raises(InputError, match=message):
        read_corpus(contents, **settings)


@pytest.mark.parametrize("name", ["c.csv", "c.jsonl", "c.po"])
def test_an_empty_file_has_no_rows(read_corpus, name):
    assert read_corpus({name: ""}) == []

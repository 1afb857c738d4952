"""PO files are parsed as gettext parses them."""

import gettext
import random
import shutil
import subprocess

import pytest

from corpick.errors import InputError
from corpick.io.discovery.files import resolve_entries
from corpick.io.reading import read_pairs, read_text
from corpick.settings import Entry
from reading import LANGUAGES, collect_rows


def format_catalogue(language, entries, extra_headers="", charset="UTF-8"):
    fields = f"Content-Type: text/plain; charset={charset}\\nLanguage: {language}\\n{extra_headers}"
    header = f'msgid ""\nmsgstr "{fields}"\n'
    return header + "".join(f'\nmsgid "{key}"\nmsgstr "{text}"\n' for key, text in entries.items())


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
@pytest.mark.parametrize("charset", ["UTF-8", "ISO-8859-1"])
def test_random_layouts_and_escapes_match_msgfmt_output(read_corpus, tmp_path, charset):
    rng = random.Random(1)
    escapes = ["".join(f"\\{byte:o}" for byte in "ö".encode(charset)), r"\x41 ", r"\101", r"\a"]
    pieces = [*"ab #ü[", *escapes, r"\"", r"\\", r"\t", "msgid", "\\\n"]

    def generate_space():
        return rng.choice(["", " ", "\n", "\t\n\n  "])

    def generate_strings():
        parts = ("".join(rng.choices(pieces, k=3)) for _ in range(rng.randint(1, 3)))
        return "".join(f'{generate_space()}"{part}x"' for part in parts) + generate_space()

    entries = (
        f'msgid{generate_space()}"{index} "{generate_strings()}msgstr{generate_strings()}'
        + rng.choice([" ", '# a "remark\n'])
        for index in range(200)
    )
    rows = read_corpus(
        {"c.po": (format_catalogue("de", {}, "", charset) + "".join(entries)).encode(charset)}
    )
    subprocess.run(["msgfmt", "-o", "c.mo", "c.po"], cwd=tmp_path, check=True, capture_output=True)
    with (tmp_path / "c.mo").open("rb") as file:
        compiled_catalogue = gettext.GNUTranslations(file)._catalog
    assert {row[1]: row[2] for row in rows} == {
        key: compiled_catalogue[key] for key in compiled_catalogue if key
    }
    assert len(rows) == 200


@pytest.mark.parametrize(
    ("formula", "forms", "expected"),
    [
        ("n==0 ? 0 : n==1 ? 1 : 2", "ABC", "one:B many:A many:C"),
        ("(n != 1)", "AB", "one:A many:B"),
        ("n==1", "AB", "one:B many:A"),
        ("0", "A", "one:A many:A"),
        ("EXPRESSION", "AB", "one:A many:B"),
    ],
)
def test_plural_forms_header_selects_the_singular(read_corpus, formula, forms, expected):
    text = format_catalogue("de", {}, f"Plural-Forms: nplurals={len(forms)}; plural={formula};")
    text += 'msgid "one" msgid_plural "many"'
    text += "".join(f' msgstr [ {index} ] "{form}"' for index, form in enumerate(forms))
    assert " ".join(f"{row[1]}:{row[2]}" for row in read_corpus({"c.po": text})) == expected


def test_an_entry_may_span_100000_lines(read_corpus):
    assert read_corpus({"c.po": 'msgid "a"\nmsgstr ""\n' + '"b"\n' * 100_000}) == [
        (1, "a", "b" * 100_000, None)
    ]


def test_the_drafts_setting_accepts_fuzzy_entries(read_corpus):
    assert read_corpus({"c.po": '#, fuzzy\nmsgid "a" msgstr "b"'}, drafts=True) == [
        (2, "a", "b", None)
    ]


ENGLISH = format_catalogue("en", {"menu.open": "Open", "SAVE_AS": "Save as", "only.here": "Quit"})
GERMAN = format_catalogue(
    "de", {"SAVE_AS": "Sichern als", "only.there": "Neu", "menu.open": "Öffnen"}
)


def test_catalogues_of_keys_are_joined_by_key(read_corpus, write_corpus):
    assert [row[1:] for row in read_corpus({"en.po": ENGLISH, "de.po": GERMAN})] == [
        ("Open", "Öffnen", None),
        ("Save as", "Sichern als", None),
        ("Quit", "", "empty_side"),
        ("", "Neu", "empty_side"),
    ]
    with pytest.raises(InputError, match="source language's catalogue first"):
        read_corpus({"a.po": GERMAN, "b.po": ENGLISH})
    with pytest.raises(InputError, match=r"de.po:4: its msgids are keys.*en.po.*columns"):
        read_corpus({"de.po": GERMAN})
    assert read_corpus({"de.po": GERMAN}, columns=(1, 2))[0][1] == "SAVE_AS"
    assert (
        collect_rows(read_text(write_corpus({"en.po": ENGLISH}), LANGUAGES, "source"))[0][1]
        == "Open"
    )


@pytest.mark.parametrize("name", ["{}.po", "app.{}.po", "{}/LC_MESSAGES/app.po"])
def test_catalogues_of_keys_in_a_directory_are_paired_by_name(tmp_path, name):
    for language, text in {"en": ENGLISH, "de": GERMAN, "fr": GERMAN}.items():
        (path := tmp_path / "pool" / name.format(language)).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(text)
    [file] = resolve_entries([Entry(("pool",))], tmp_path)
    assert collect_rows(read_pairs(file, LANGUAGES))[0][1:3] == ("Open", "Öffnen")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('msgid "a"\nmsgid "b"', "c.po:2: .*msgid cannot stand here"),
        ('msgid "a"\nmsgstr', "c.po:2: .*no text"),
        ('\nmsgid "a"', "c.po:2: .*ends before"),
        ('msgid "a" msgid_plural "b"\nmsgstr[1] "c"', r"c.po:2: .*msgstr\[0\]"),
        (
            format_catalogue("de", {}, "Plural-Forms: plural=n+;")
            + 'msgid "a" msgid_plural "b" msgstr[0] ""',
            "Plural-Forms",
        ),
    ],
)
def test_syntax_errors_name_the_line_and_the_cause(read_corpus, text, message):
    with pytest.raises(InputError, match=message):
        read_corpus({"c.po": text})


@pytest.mark.parametrize("keys", ["#30001 #30002", "a8Xk2p Zq/1Lm", "MenuOpen MenuClose"])
def test_numbers_and_hashes_are_keys_too(read_corpus, keys):
    entries = dict(zip(keys.split(), ("Öffnen", "Schließen"), strict=True))
    with pytest.raises(InputError, match="its msgids are keys"):
        read_corpus({"de.po": format_catalogue("de", entries)})

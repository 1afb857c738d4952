"""Files that other tools wrote, each checked against a parse of the whole file."""

import json
import re
from xml.etree import ElementTree

import polib
import pytest

from corpick.io.discovery.files import resolve_entries
from corpick.io.reading import read_pairs
from corpick.settings import Entry
from reading import collect_rows
from shared_data import SHARED_DIRECTORY, requires_shared_data

pytestmark = requires_shared_data

FORMATS_DIRECTORY = SHARED_DIRECTORY / "data/formats"
INLINE_CODE_TAGS = {"bpt", "ept", "ph", "it", "ut"}


def strip_whitespace(pairs):
    stripped_pairs = (tuple("".join(text.split()) for text in pair) for pair in pairs)
    return [pair for pair in stripped_pairs if all(pair)]


def read_usable_pairs(languages, *names):
    [file] = resolve_entries([Entry(names)], FORMATS_DIRECTORY)
    return strip_whitespace(
        row[1:3] for row in collect_rows(read_pairs(file, languages)) if not row[3]
    )


def extract_text(element):
    if element is None or element.tag.rpartition("}")[2] in INLINE_CODE_TAGS:
        return ""
    return (element.text or "") + "".join(
        extract_text(child) + (child.tail or "") for child in element
    )


@pytest.mark.parametrize(
    ("name", "languages"),
    [
        ("many-languages", ("en-us", "en-gb")),
        ("omegat-en-ca", ("en", "ca")),
        ("utf16-inline-rtf", ("en", "fr")),
        ("utf16-inline-tags", ("fr", "en")),
        ("utf16-plain", ("en", "fr")),
        ("utf8-bom", ("en-us", "fr")),
        ("utf8-inline-tags", ("en", "be")),
    ],
)
def test_tmx_matches_elementtree(name, languages):
    def get_side(unit, language):
        for variant in unit.iter("tuv"):
            tag = variant.get("{http://www.w3.org/XML/1998/namespace}lang")
            if tag.lower().startswith(language):
                return extract_text(variant.find("seg"))
        return ""

    units = ElementTree.parse(FORMATS_DIRECTORY / f"tmx-{name}.tmx").iter("tu")
    expected = strip_whitespace(
        [get_side(unit, language) for language in languages] for unit in units
    )
    assert read_usable_pairs(languages, f"tmx-{name}.tmx") == expected != []


@pytest.mark.parametrize(
    ("name", "target", "unit"),
    [
        ("xliff12-sap-en-zh.xlf", "zh", "trans-unit"),
        ("xliff12-small.xliff", "de", "trans-unit"),
        ("xliff20-inline.xliff", "de", "segment"),
        ("xliff20-omegat.xlf", "fr", "segment"),
        ("xliff20-small.xliff", "de", "segment"),
    ],
)
def test_xliff_matches_elementtree(name, target, unit):
    units = ElementTree.parse(FORMATS_DIRECTORY / name).iterfind(f".//{{*}}{unit}")
    pairs = (
        [extract_text(element.find(f"{{*}}{side}")) for side in ("source", "target")]
        for element in units
    )
    # A unit that is segmented into several sentences yields one pair per sentence.
    actual, expected = read_usable_pairs(("en", target), name), strip_whitespace(pairs)
    for side in (0, 1):
        assert "".join(pair[side] for pair in actual) == "".join(pair[side] for pair in expected)
    assert len(actual) >= len(expected) > 0


@pytest.mark.parametrize("name", ["godot-editor.de.po", "godot-extractable.de.po"])
def test_po_matches_polib(name):
    expected = []
    for entry in polib.pofile(FORMATS_DIRECTORY / name).translated_entries():
        forms = entry.msgstr_plural.values() or [entry.msgstr]
        expected += zip((entry.msgid, entry.msgid_plural), forms, strict=False)
    assert read_usable_pairs(("en", "de"), name) == strip_whitespace(expected)


def test_two_files_are_aligned_by_line():
    names = "moses-europarl.en", "moses-europarl.de"
    sides = ((FORMATS_DIRECTORY / name).read_text().split("\n") for name in names)
    assert read_usable_pairs(("en", "de"), *names) == strip_whitespace(zip(*sides, strict=True))


def test_json_lines_match_json_loads():
    rows = map(
        json.loads, (FORMATS_DIRECTORY / "translation-en-ro.jsonl").read_bytes().splitlines()
    )
    expected = strip_whitespace(
        (row["translation"]["ro"], row["translation"]["en"]) for row in rows
    )
    assert read_usable_pairs(("ro", "en"), "translation-en-ro.jsonl") == expected


def test_wmt_sgml_matches_its_seg_elements():
    names = "wmt-src.fr.sgm", "wmt-ref.en.sgm"
    sides = (
        re.findall(r"<seg[^>]*>(.*)</seg>", (FORMATS_DIRECTORY / name).read_text())
        for name in names
    )
    assert read_usable_pairs(("fr", "en"), *names) == strip_whitespace(zip(*sides, strict=True))


def test_wmt_xml_matches_elementtree():
    expected, target = [], None
    for document in ElementTree.parse(FORMATS_DIRECTORY / "wmt-src-ref.xml").iterfind(
        ".//doc[ref]"
    ):
        source, reference = document.find("src"), document.find("ref")
        assert source.get("lang") == "en"
        target = reference.get("lang")
        sides = (map(extract_text, side.iter("seg")) for side in (source, reference))
        expected += zip(*sides, strict=True)
    assert read_usable_pairs(("en", target), "wmt-src-ref.xml") == strip_whitespace(expected)

"""XLIFF, TMX, TBX, Qt and Wordfast as translators' tools write them."""

import base64
import tracemalloc

import pytest

from corpick.errors import InputError
from corpick.io.parsing import markup
from corpick.io.reading import read_text
from corpick.io.sample_checks import check_first_rows
from reading import LANGUAGES, collect_rows, drop_line_numbers

SDL = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
MEMOQ, PHRASE = 'xmlns:mq="MQXliff"', 'xmlns:m="http://www.memsource.com/mxlf/2.0"'


def build_xliff_1(units, root="", header=""):
    start = f'<xliff {root}><file source-language="en" target-language="de">'
    return {"c.xlf": f"{start}<header>{header}</header><body>{units}</body></file></xliff>"}


def build_xliff_2(units):
    return {"c.xlf": f'<xliff srcLang="en" trgLang="de"><file>{units}</file></xliff>'}


def format_unit(source="a", target="b", unit_attributes="", target_attributes="", children=""):
    sides = f"<source>{source}</source><target {target_attributes}>{target}</target>"
    return f"<trans-unit {unit_attributes}>{sides}{children}</trans-unit>"


def format_segment(source="a", target="b", attributes=""):
    return f"<segment {attributes}><source>{source}</source><target>{target}</target></segment>"


def build_tmx(source, target):
    sides = zip(LANGUAGES, (source, target), strict=True)
    variants = "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in sides)
    return {"c.tmx": f"<tmx><body><tu>{variants}</tu></body></tmx>"}


@pytest.mark.parametrize(
    "deletion",
    [
        '<mrk mtype="x-sdl-deleted">nicht <x id="1"/></mrk>',
        '<mrk mtype="x-sdl-feedback-deleted"><g id="1">nicht</g> </mrk>',
        '<mrk mtype="x-mq-tc" mq:tctype="del">nicht </mrk>',
        '<mrk id="1" type="ctr:del">nicht </mrk>',
        '<sm id="1" type="x:deleted"/>nicht <pc id="2">mehr</pc> <em startRef="1"/>',
    ],
)
def test_tracked_changes_are_accepted(read_corpus, deletion):
    target = f'Es geht {deletion}<mrk mtype="x-mq-tc" mq:tctype="ins">gut</mrk>.'
    assert drop_line_numbers(read_corpus(build_xliff_1(format_unit(target=target), MEMOQ))) == [
        ("a", "Es geht gut.", None)
    ]


def test_a_deletion_may_span_segments(read_corpus):
    ignorable_element = (
        '<ignorable><source> </source><target><sm id="1" type="t:del"/> </target></ignorable>'
    )
    segments = (
        format_segment() + ignorable_element + format_segment("c", 'alt <em startRef="1"/>neu')
    )
    assert [row[2] for row in read_corpus(build_xliff_2(f"<unit>{segments}</unit>"))] == [
        "b",
        "neu",
    ]


@pytest.mark.parametrize(
    ("unit_attributes", "target_attributes", "reason"),
    [
        ("", "", None),
        ("", 'state="new"', "draft"),
        ("", 'state="needs-review-translation"', None),
        ('approved="no"', 'state="needs-review-translation"', "draft"),
        ('approved="no"', 'state="translated"', None),
        ("", 'state="needs-review-translation" state-qualifier="leveraged-mt"', "draft"),
        ("", 'state-qualifier="rejected-inaccurate"', "draft"),
        ("", 'state="final" state-qualifier="fuzzy-match"', None),
        ('approved="yes"', 'state-qualifier="mt-suggestion"', None),
        ('mq:status="PreTranslated"', "", "draft"),
        ('mq:status="ManuallyConfirmed"', "", None),
        ('m:confirmed="0" m:trans-origin="mt"', "", "draft"),
        ('m:confirmed="2" m:trans-origin="mt"', "", None),
        ('translate="no"', 'state="final"', "untranslatable"),
    ],
)
def test_xliff_1_states_determine_drafts(read_corpus, unit_attributes, target_attributes, reason):
    files = build_xliff_1(
        format_unit("a", "b", unit_attributes, target_attributes), f"{MEMOQ} {PHRASE}"
    )
    assert drop_line_numbers(read_corpus(files)) == [("a", "b", reason)]
    assert read_corpus(files, drafts=True)[0][3] == (None if reason == "draft" else reason)


def test_xliff_2_states_determine_drafts_and_translate_is_inherited(read_corpus):
    states = ["", 'state="initial"', 'state="reviewed"']
    segments = "".join(format_segment(attributes=state) for state in states)
    group = f'<unit>{format_segment()}</unit><unit translate="yes">{format_segment()}</unit>'
    rows = read_corpus(
        build_xliff_2(f'<unit>{segments}</unit><group translate="no">{group}</group>')
    )
    assert [row[3] for row in rows] == [None, "draft", None, "untranslatable", None]


def test_trados_confirmation_levels_apply_per_segment(read_corpus):
    levels = {"1": 'conf="Translated"', "2 a": 'conf="Draft"', "2 b": 'conf="ApprovedSignOff"'}
    levels |= {"3": 'conf="RejectedTranslation"', "4": ""}
    marks = "".join(
        f'<mrk mtype="seg" mid="{key.replace(" ", "_x0020_")}">x</mrk>' for key in levels
    )
    states = "".join(f'<sdl:seg id="{key}" {level}/>' for key, level in levels.items())
    children = f"<seg-source>{marks}</seg-source><sdl:seg-defs>{states}</sdl:seg-defs>"
    rows = read_corpus(build_xliff_1(format_unit(target=marks, children=children), SDL))
    assert [row[3] for row in rows] == [None, "draft", None, "draft", "draft"]


def test_the_warning_for_a_file_of_drafts_names_the_setting(write_corpus):
    warning = check_first_rows(
        write_corpus(build_xliff_1(format_unit(target_attributes='state="new"'))), LANGUAGES
    )
    assert "1 draft" in warning and "drafts = true" in warning


@pytest.mark.parametrize(
    "code",
    [
        "<ut>&lt;br /></ut>",
        r"<ut>\line </ut>",
        '<it pos="begin">&lt;p class="a"></it>',
        "<ept>&lt;/li></ept><bpt>&lt;li></bpt>",
        '<ph>&lt;mq:ch val="\t" /></ph>',
        '<x id="1" ctype="lb"/>',
        '<bx id="1" ctype="x-tab"/>',
        '<ph id="1" subType="xlf:lb"/>',
        '<ph id="1" dataRef="d"/>',
    ],
)
def test_a_line_break_code_becomes_a_space(read_corpus, code):
    data = '<originalData><data id="d">&lt;w:tab/></data></originalData>'
    files = build_xliff_2(f"<unit>{data}{format_segment(f'“one”{code}(two)')}</unit>")
    assert read_corpus(files)[0][1] == "“one” (two)"


@pytest.mark.parametrize(
    ("files", "without_placeholders", "with_placeholders"),
    [
        (
            build_tmx("Delete <ph>{0}</ph> files", "<ph>{0}</ph> Dateien löschen"),
            ("Delete files", "Dateien löschen"),
            ("Delete {0} files", "{0} Dateien löschen"),
        ),
        (
            build_tmx(
                '<bpt i="1">&lt;b></bpt>a<ept i="1"/> <bpt i="2">&lt;i></bpt>b<ept i="2"/>',
                '<bpt i="1">&lt;i></bpt>B<ept i="1"/> <bpt i="2">&lt;b></bpt>A<ept i="2"/>',
            ),
            ("a b", "B A"),
            ("<1>a</1> <2>b</2>", "<2>B</2> <1>A</1>"),
        ),
        (
            build_tmx('a <ph x="1"/> <ph x="2"/>', '<ph x="2"/> <ph x="3"/> A <ph x="1"/>'),
            ("a", "A"),
            ("a <1/> <2/>", "<2/> <3/> A <1/>"),
        ),
        (
            build_xliff_1(
                format_unit('<g id="7">a</g> <x id="9"/> b', '<x id="9"/> <g id="7">A</g> B')
            ),
            ("a b", "A B"),
            ("<1>a</1> <2/> b", "<2/> <1>A</1> B"),
        ),
        (
            build_xliff_2(
                "<unit>"
                + format_segment(
                    '<sc id="a"/>a<ec startRef="a"/> <ph id="b"/>', '<pc id="a">A</pc>'
                )
                + "</unit>"
            ),
            ("a", "A"),
            ("<1>a</1> <2/>", "<1>A</1>"),
        ),
        (
            build_xliff_1(format_unit("{b>a&lt;b}{2}b {0}", "B {2} {0}{j} {b>A&lt;b}"), PHRASE),
            ("a b {0}", "B {0} A"),
            ("<1>a</1><2/>b {0}", "B <2/> {0}<3/> <1>A</1>"),
        ),
        (build_xliff_1(format_unit("a {1}", "A {1}")), ("a {1}", "A {1}"), ("a {1}", "A {1}")),
    ],
)
def test_a_code_has_the_same_placeholder_on_both_sides(
    read_corpus, files, without_placeholders, with_placeholders
):
    assert read_corpus(files)[0][1:3] == without_placeholders
    assert read_corpus(files, placeholders=True)[0][1:3] == with_placeholders


@pytest.mark.parametrize("encode", [base64.encodebytes, base64.b64encode])
def test_an_embedded_document_is_not_buffered(read_corpus, encode):
    document = encode(bytes(12_000_000)).decode()
    files = build_xliff_1(
        format_unit(), header=f'<internal-file form="base64">{document}</internal-file>'
    )
    files["c.xlf"] = files["c.xlf"].encode()
    tracemalloc.start()
    rows = read_corpus(files)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert rows == [(1 + document.count("\n"), "a", "b", None)] and peak_bytes < 5_000_000


def test_an_embedded_document_is_skipped_at_any_block_size(read_corpus, monkeypatch):
    header = "<internal-file/><internal-file>AAAA</internal-file>"
    for block_size in range(5, 40):
        monkeypatch.setattr(markup, "_BLOCK_CHARACTERS", block_size)
        assert drop_line_numbers(read_corpus(build_xliff_1(format_unit(), header=header))) == [
            ("a", "b", None)
        ]


@pytest.mark.parametrize(
    ("root", "concept", "language", "term"),
    [
        (
            "martif",
            "termEntry",
            "langSet",
            '<ntig><termGrp><term>{}</term><termNote type="administrativeStatus">{}</termNote>'
            "</termGrp></ntig>",
        ),
        (
            'tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="m"',
            "conceptEntry",
            "langSec",
            "<termSec><term>{}</term><min:administrativeStatus>{}</min:administrativeStatus>"
            "<descrip>no term</descrip></termSec>",
        ),
    ],
)
def test_tbx_pairs_all_terms_with_the_preferred_first(read_corpus, root, concept, language, term):
    def format_section(tag, *terms):
        content = "".join(term.format(*fields) for fields in terms)
        return f'<{language} xml:lang="{tag}">{content}</{language}>'

    german_terms = (
        ("Pforte", "deprecatedTerm-admn-sts"),
        ("Gatter", ""),
        ("Tor", "preferredTerm-admn-sts"),
    )
    concepts = (
        format_section("DE-de", *german_terms) + format_section("en", ("gate", "")),
        format_section("en", ("key", "")),
    )
    body = "".join(f"<{concept}>{sections}</{concept}>" for sections in concepts)
    assert drop_line_numbers(
        read_corpus({"c.tbx": f"<{root}><text><body>{body}</body></text></{root.split()[0]}>"})
    ) == [
        ("gate", "Tor", None),
        ("gate", "Pforte", "obsolete"),
        ("gate", "Gatter", None),
        ("key", "", "empty_side"),
    ]


QT = """<!DOCTYPE TS><TS version="2.1" language="de_DE"><context><name>Main</name>
<message><source>Open</source><comment>verb</comment><translation>Öffnen</translation></message>
<message numerus="yes"><source>%n file(s)</source><translation>
  <numerusform>%n Datei</numerusform><numerusform>%n Dateien</numerusform></translation></message>
<message><source>a<byte value="x9"/>b</source><translation variants="yes">
  <lengthvariant>lang</lengthvariant><lengthvariant>l.</lengthvariant></translation></message>
<message><source>Save</source><translation type="unfinished">Sichern</translation></message>
<message><source>New</source><translation type="unfinished"/></message>
<message><source>Old</source><translation type="vanished">Alt</translation></message>
</context></TS>"""


def test_qt_gives_plurals_variants_and_states(read_corpus):
    rows = [
        (2, "Open", "Öffnen", None),
        (3, "%n file(s)", "%n Datei", None),
        (4, "%n file(s)", "%n Dateien", None),
        (5, "a b", "lang", None),
        (7, "Save", "Sichern", "draft"),
        (8, "New", "", "empty_side"),
        (9, "Old", "Alt", "obsolete"),
    ]
    assert read_corpus({"app_de.ts": QT}) == rows
    assert read_corpus({"c.ts": QT}, ("de", "en")) == [
        (line, target, source, reason) for line, source, target, reason in rows
    ]
    with pytest.raises(InputError, match="It has de_DE, en"):
        read_corpus({"c.ts": QT}, ("en", "fr"))
    assert read_corpus({"c.en": "yes", "c.ts": "ina"}, ("en", "ts")) == [(1, "yes", "ina", None)]


def test_wordfast_rows_are_unescaped_and_oriented(read_corpus, write_corpus):
    lines = [
        "%20240101~101010\t%User ID\t%TU=3\t%EN-US\t%Wordfast TM v.546/00\t%DE-01\t%---",
        "20240101~101010\tAB\t0\tEN-US\t&tA;R&'26;D&tB; it&'92;s\tDE-01\t&tA;F&'26;E&tB;\tEL",
        "20240101~101010\tAB\t0\tDE-01\tja\tEN-US\tyes",
        "20240101~101010\tAB\t0\tEN-US\tyes\tFR-FR\toui",
        "20240101~101010\tAB\t0\tEN-US\tstray\ttab here\tDE-01\tja",
    ]
    files = {"tm.txt": "\r\n".join(lines).encode("utf-16")}
    assert read_corpus(files) == [
        (2, "R&D it’s", "F&E", None),
        (3, "yes", "ja", None),
        (4, "yes", "oui", "other_language"),
        (5, "20240101~101010", lines[4].partition("\t")[2], "wrong_columns"),
    ]
    assert read_corpus(files, placeholders=True)[0][2] == "<1/>F&E<2/>"
    assert collect_rows(read_text(write_corpus(files), LANGUAGES, "target"))[1] == (3, "ja", None)


def test_trados_defines_its_codes_in_the_header(read_corpus):
    native_codes = {"1": "&lt;w:br/>", "2": "&lt;softbreakhyphen/>", "3": "{0}"}
    tags = "".join(
        f'<sdl:tag id="{key}"><sdl:ph>{native_code}</sdl:ph></sdl:tag>'
        for key, native_code in native_codes.items()
    )
    units = format_unit('“a”<x id="1"/>(b)', 'Gar<x id="2"/>ten') + format_unit(
        'c <x id="3"/>', '<x id="3"/> d'
    )
    files = build_xliff_1(units, SDL, f"<sdl:tag-defs>{tags}</sdl:tag-defs>")
    assert [row[1:3] for row in read_corpus(files)] == [("“a” (b)", "Garten"), ("c", "d")]
    assert read_corpus(files, placeholders=True)[1][1:3] == ("c {0}", "{0} d")


@pytest.mark.parametrize("code", [r"\b ", "&amp;shy;", "&lt;w:bookmarkStart/>"])
def test_an_invisible_code_splits_no_word(read_corpus, code):
    assert read_corpus(build_tmx("garden", f"Gar<ph>{code}</ph>ten"))[0][2] == "Garten"


def test_phrase_codes_are_parsed_without_the_phrase_namespace(read_corpus):
    sides = "Click {1>here&lt;1}{2}now", "{1>Hier&lt;1}{2}klicken"
    for files in build_tmx(*sides), build_xliff_1(format_unit(*sides)):
        assert drop_line_numbers(read_corpus(files)) == [("Click here now", "Hier klicken", None)]

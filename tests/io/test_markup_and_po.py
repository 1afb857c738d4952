import pytest

from corpick.errors import InputError
from reading import drop_line_numbers


def format_unit(sides):
    variants = (f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in sides.items())
    return f"<tu>{''.join(variants)}</tu>\n"


def format_tmx(*units, prolog=""):
    return f"{prolog}<tmx><body>\n{''.join(map(format_unit, units))}</body></tmx>"


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ("a <ph>{0}</ph> b", "a b"),
        ("end.<ph>&lt;br/></ph>Next", "end. Next"),
        ("(<ph/>), <hi>bo<bpt>*<sub>note</sub></bpt>ld</hi>", "(), bold"),
        ("语<ph/>言", "语言"),
        ("a<!-- no -->b <![CDATA[<i>]]>", "ab <i>"),
    ],
)
def test_inline_codes_are_not_text(read_corpus, segment, text):
    assert drop_line_numbers(read_corpus({"c.tmx": format_tmx({"en": segment, "de": "x"})})) == [
        (text, "x", None)
    ]


def test_an_exact_tag_is_preferred_to_a_matching_language(read_corpus):
    files = {
        "c.tmx": format_tmx({"de-DE": "Januar", "DE_at": "Jänner", "eng": "January"}, {"en": "May"})
    }
    assert read_corpus(files, ("en", "de-AT")) == [
        (2, "January", "Jänner", None),
        (3, "May", "", "empty_side"),
    ]
    assert read_corpus(files, ("de", "de-DE"))[0] == (2, "Jänner", "Januar", None)
    assert read_corpus(files, columns=(2, 1))[0] == (2, "Januar", "January", None)


def test_line_numbers_are_correct_beyond_65535(read_corpus):
    rows = read_corpus(
        {"c.tmx": format_tmx({"en": "a", "de": "b"}, {"en": "c", "de": "d"}, prolog="\n" * 70_000)}
    )
    assert [row[0] for row in rows] == [70_002, 70_003]


@pytest.mark.parametrize(
    ("prolog", "encoding", "setting"),
    [
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "latin-1", "utf-8"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "utf-8-sig", "utf-8"),
        ('\n <?xml version="1.0" encoding="utf-16"?>', "utf-8", "utf-8"),
        ('<?xml version="1.0" encoding="UTF-8"?>', "cp1252", "cp1252"),
    ],
)
def test_xml_is_decoded_by_its_bom_setting_or_declaration(read_corpus, prolog, encoding, setting):
    data = format_tmx({"en": "door", "de": "Tür"}, prolog=prolog).encode(encoding)
    assert drop_line_numbers(read_corpus({"c.tmx": data}, encoding=setting)) == [
        ("door", "Tür", None)
    ]


def test_a_forbidden_xml_character_rejects_only_its_row(read_corpus):
    units = [{"en": text, "de": "x"} for text in ("a\x0bb", "a&#x1F;b", "a&#2;b", "a&#9;b")]
    assert [row[3] for row in read_corpus({"c.tmx": format_tmx(*units)})] == ["undecodable"] * 3 + [
        None
    ]


def test_only_internal_entities_are_resolved(read_corpus, tmp_path):
    unit = {"en": "&e;", "de": "x"}
    assert (
        read_corpus({"c.tmx": format_tmx(unit, prolog='<!DOCTYPE tmx [<!ENTITY e "Acme">]>')})[0][1]
        == "Acme"
    )
    (tmp_path / "other.txt").write_text("outside")
    (tmp_path / "other.dtd").write_text('<!ENTITY e "outside">')
    for prolog in (
        f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{tmp_path}/other.txt">]>',
        f'<!DOCTYPE tmx [<!ENTITY % p SYSTEM "{tmp_path}/other.dtd"> %p;]>',
        f'<!DOCTYPE tmx SYSTEM "{tmp_path}/other.dtd">',
    ):
        with pytest.raises(InputError, match=r"Entity '[ep]' not defined"):
            read_corpus({"c.tmx": format_tmx(unit, prolog=prolog)})


def test_xliff_aligns_segments_by_id_and_ignores_suggestions(read_corpus):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">
    <file source-language="de" target-language="en-US"><body><group>
    <trans-unit><source>Ja. Nein.</source>
      <seg-source><mrk mtype="seg" mid="1">Ja.</mrk> <mrk mtype="seg" mid="2">Nein.</mrk>
      </seg-source>
      <target><mrk mtype="seg" mid="2">No.</mrk><mrk mtype="seg" mid="1"><g>Yes</g>.</mrk></target>
    </trans-unit></group>
    <trans-unit translate="no"><source><ph>&lt;p></ph></source></trans-unit>
    <trans-unit><source>Zwei
      Zeilen</source><alt-trans><target>Two lines</target></alt-trans></trans-unit>
    </body></file></xliff>"""
    assert read_corpus({"c.xlf": text}) == [
        (4, "Yes.", "Ja.", None),
        (5, "No.", "Nein.", None),
        (9, "", "Zwei Zeilen", "empty_side"),
    ]


def test_wmt_xml_takes_the_first_reference_and_no_system_output(read_corpus):
    text = """<dataset><collection><doc><src lang="en"><p><seg id="1">yes</seg>
    <seg id="2">no</seg></p></src>
    <hyp lang="de"><seg id="1">jo</seg></hyp><ref lang="de"><seg id="2">nein</seg></ref>
    <ref lang="de"><seg id="2">nee</seg></ref></doc></collection></dataset>"""
    assert drop_line_numbers(read_corpus({"c.xml": text})) == [
        ("yes", "", "empty_side"),
        ("no", "nein", None),
    ]


def test_sgml_may_have_unescaped_markup_characters(read_corpus):
    source = "<srcset><DOC docid=a>\n<seg id=1> S&P < 5 &amp; <b>\n up </seg><seg id=2></seg></DOC>"
    target = '<doc sysid="{}" docid="a"><seg id="1">{}</seg>\n<seg id="2">zwei</seg></doc>\n'
    files = {"a.sgm": source, "b.sgm": target.format("A", "eins") + target.format("B", "other")}
    assert read_corpus(files) == [
        (2, "S&P < 5 & <b> up", "eins", None),
        (3, "", "zwei", "empty_side"),
    ]


PO = """#comment
msgid ""
msgstr ""
"Language: de_DE\\n"
"Content-Type: text/plain; charset=ISO-8859-1\\n"

#: a.c:1
msgctxt "menu"
msgid "door"
msgid_plural "doors"
msgstr[0] "Tür"
msgstr[1] ""
"Türen"
#, c-format, fuzzy
#| msgid "yes"
msgid "no"
msgstr "ja"

msgid "new"
msgstr ""

#~ msgid "old"
#~ msgstr "alt"
"""


def test_po_plurals_and_flags_give_rows_in_either_direction(read_corpus):
    rows = [
        (9, "door", "Tür", None),
        (10, "doors", "Türen", None),
        (16, "no", "ja", "fuzzy"),
        (19, "new", "", "empty_side"),
        (22, "old", "alt", "obsolete"),
    ]
    files = {"c.po": PO.encode("latin-1")}
    assert read_corpus(files) == rows
    assert read_corpus(files, ("de", "en")) == [
        (line, target, source, reason) for line, source, target, reason in rows
    ]


NESTED_ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
UNIT = {"en": "a", "de": "b"}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"c.tmx": format_tmx(UNIT)[:-9]}, r"c.tmx:3: .*cut off"),
        ({"c.tmx": format_tmx(UNIT, {"en": "a & b"})}, "c.tmx:3: .*not well-formed"),
        ({"c.tmx": "<html>Not found</html>"}, "root is <html>"),
        ({"c.xml": format_tmx(UNIT)}, "the extension .tmx"),
        ({"c.tmx": format_tmx({"en": "<hi>" * 300 + "</hi>" * 300})}, "past a limit"),
        (
            {
                "c.tmx": format_tmx(
                    {"en": "&e9;"}, prolog=f'<!DOCTYPE tmx [<!ENTITY e0 "a">{NESTED_ENTITIES}]>'
                )
            },
            "limit",
        ),
        ({"c.tmx": "<tmx><tu>" + f"<a>{'a' * 1000}</a>" * 11_000}, "over 10,000,000 bytes"),
        (
            {"c.tmx": format_tmx(*[{"en": "door", "de": "Tür"}] * 3).encode("cp1252")},
            "c.tmx:2: .*`encoding`",
        ),
        ({"c.xlf": '<xliff srcLang="en" trgLang="fr"><unit/></xliff>'}, "It has en, fr"),
        ({"c.xml": '<dataset><doc><src lang="en"/></doc></dataset>'}, "It has en\\."),
        ({"a.sgm": "<seg id=1>a</seg>"}, "one language"),
        ({"a.sgm": "<seg id=1>a</seg>", "b.sgm": "<seg id=2>a</seg>"}, "segment 1 .* segment 2"),
        ({"a.sgm": "<seg>a</seg>" * 2, "b.sgm": "<seg>a</seg>"}, "b.sgm has ended"),
        ({"a.sgm": "<seg>a\n<seg>b</seg>", "b.sgm": ""}, "a.sgm:1: .*do not pair up"),
        ({"a.sgm": "\n<seg>a", "b.sgm": ""}, "a.sgm:2: .*cut off"),
        ({"a.sgm": "plain", "b.sgm": "text"}, "has no <seg>"),
        ({"c.po": PO.replace("de_DE", "fr")}, "It has fr"),
        ({"c.po": 'msgid "a"\nmsgstr "cut'}, "c.po:2: .*closing quotation"),
        ({"c.po": 'msgid "a"\nmsgstr "b"\nwhat'}, "c.po:3: .*not valid PO"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_invalid_file_raises_an_error_that_names_the_cause(read_corpus, contents, message):
    with pytest.raises(InputError, match=message):
        read_corpus(contents)


def test_chinese_is_selected_by_script_and_surrogate_references_reject_their_row(read_corpus):
    emoji_units = [{"en": text, "zh": "笑"} for text in ("&#xD83D;&#xDE00;", "&#55357;&#56832;")]
    files = {"c.tmx": format_tmx({"en": "door", "zh_TW": "門", "zh_CN": "门"}, *emoji_units)}
    assert read_corpus(files, ("en", "zh-Hans"))[0][2] == "门"
    assert read_corpus(files, ("en", "zh-Hant"))[0][2] == "門"
    assert [row[3] for row in read_corpus(files, ("en", "zh"))] == [
        None,
        "undecodable",
        "undecodable",
    ]


def test_the_source_language_header_determines_the_sides(read_corpus):
    header = r'msgstr "Language: de\nX-Source-Language: en_US\n"'
    files = {"c.po": f'msgid ""\n{header}\n\nmsgid "yes"\nmsgstr "ja"'}
    assert read_corpus(files, ("de", "en"))[0][1:3] == ("ja", "yes")
    with pytest.raises(InputError, match="It has de, en_US"):
        read_corpus(files, ("de", "fr"))

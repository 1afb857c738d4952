import random

import pyarrow as pa
import pytest

from corpick.errors import InputError
from corpick.screening.personal_data import (
    get_privacy_reasons,
    resolve_personal_data,
    validate_patterns,
)
from corpick.settings.schema import ScreenSettings

PERSONAL = [
    "Write to jane.doe+work@example.co.uk.",
    "jürgen@müller.de",
    "jane\u200b@exam\u00adple.org",
    "4111\u200b1111\u200b1111\u200b1111",
    "mail bob @ example . com",
    "请发邮件至li＠example.cn。",
    "+49 30 1234567",
    "Ring +1 (415) 555-0132.",
    "+33.1.23.45.67.89",
    "+4915112345678",
    "+49 (0)30 / 123 456-78",
    "0049 30 1234567",
    "(415) 555-0132",
    "It is 415-555-0132, I think",
    "1-800-555-0199",
    "unter 030 1234567 erreichbar",
    "0171/1234567",
    "(030) 123 45 67",
    "au 01 23 45 67 89.",
    "01.23.45.67.89",
    "020\u00a07946\u00a00958",
    "Tel.: 5550132",
    "my phone number is 4155550132",
    "我的手机号是13812345678。",
    "+٩٧١ ٤ ١٢٣ ٤٥٦٧",
    "Card 4111 1111 1111 1111 12/29",
    "2024 4111-1111-1111-1111",
    "5555555555554444.",
    "3782 822463 10005",
    "卡号4111111111111111已过期",
    "DE89 3704 0044 0532 0130 00 BIC COBADEFF",
    "to GB82WEST12345698765432.",
    "FR14 2004 1010 0505 0001 3M02 606",
    "de89370400440532013000",
    "Kontonummer: 532013000",
]
HARMLESS = [
    "Version 10.0.19041.1234 of 2024-01-15, or 01.02.2024 and 01/02/2024 12:30",
    "On 01-02-2024 10 people came",
    "192.168.100.200 and 255.255.255.0",
    "1,234,567,890 or 1.234.567.890 or 1 234 567 890 or 12 050 000 000",
    "+1.2345678 and 0.123456789 and 3.14159265358979",
    "Order 1234567890, id 4111111111111112, EAN 4006381333931",
    "ISBN 0-306-40615-2 or 978-3-16-148410-0",
    "550e8400-e29b-41d4-a716-446655440000",
    "DE89 3704 0044 0532 0130 01",
    "icon@2x.png, @jane, user@host, %s@%s, 5 @ 3.50",
    "Regulation (EC) No 1234/2007, 1990-1995, CVE-2021-44228",
    "The call of 2019-2020 and the phone of 2021-03-04",
    "from 09:00-17:00 on 05 06 2021",
    "-2147483648 to +2147483647.5",
]


def get_reasons(texts, **settings):
    column, nulls = pa.array(texts, pa.string()), pa.nulls(len(texts), pa.string())
    actual = get_privacy_reasons(ScreenSettings(**settings), column, nulls)
    chunked_column = pa.chunked_array([column])
    assert actual == get_privacy_reasons(ScreenSettings(**settings), nulls, chunked_column)
    return actual.to_pylist()


@pytest.mark.parametrize("text", PERSONAL + HARMLESS)
def test_only_personal_data_is_detected(text):
    assert get_reasons([text], personal_data=True) == [
        "personal_data" if text in PERSONAL else None
    ]
    assert get_reasons([text], personal_data=False) == [None]


def test_exactly_one_check_digit_gives_a_valid_card_number():
    rng = random.Random(0)
    for _ in range(30):
        prefix = f"4{rng.randrange(10**14):014}"
        actual = get_reasons(
            [f"No. {prefix}{check_digit}" for check_digit in range(10)], personal_data=True
        )
        assert actual.count("personal_data") == 1


def test_each_pattern_keeps_its_own_flags():
    texts = ["See TICKET-12", "see ticket-12", "SECRET", "TICKET-1 of a@b.org", None]
    actual = get_reasons(texts, personal_data=True, patterns=("(?i)secret", r"TICKET-\d+"))
    assert actual == ["pattern", None, "pattern", "personal_data", None]
    assert get_reasons([], personal_data=True, patterns=("a",)) == []


@pytest.mark.parametrize("pattern", ["(", "a(?=b)", r"(a)\1", "", "x*"])
def test_invalid_pattern_is_rejected(pattern):
    with pytest.raises(InputError, match=r"screen\.patterns"):
        validate_patterns(["fine", pattern])


@pytest.mark.parametrize(
    ("value", "in_pool", "in_domain"), [(None, 1, 0), (True, 1, 1), (False, 0, 0)]
)
def test_unset_personal_data_applies_to_the_pool_only(value, in_pool, in_domain):
    settings, texts = ScreenSettings(personal_data=value), pa.array(["jane@example.org"])
    assert len(get_privacy_reasons(resolve_personal_data(settings), texts).drop_null()) == in_pool
    assert len(get_privacy_reasons(settings, texts).drop_null()) == in_domain


NAME_FORMS = [
    "Jürgen Groß-Lee",
    "Ju\u0308rgen Groß-Lee",
    "Jürgen\u00a0Groß-Lee",
    "Ju\u0308rgen\u202fGroß\u2011Lee",
    "Jürgen \t Groß-Lee",
    "Jürgen  Groß-Lee",
    "Jür\u00adgen\u3000Gro\u200dß-Lee",
    "\uff2aürgen Groß-\u2060Lee",
]


@pytest.mark.parametrize("name", NAME_FORMS)
@pytest.mark.parametrize("template", ["{}", r"(?i)\b{}\b", r"\Q{}\E", "^an (x|{})"])
def test_a_pattern_matches_in_any_unicode_form(name, template):
    texts = [f"an {form}." for form in (*NAME_FORMS, "Jürgen\u200bGroß-Lee")]
    actual = get_reasons([*texts, "an Jurgen Groß-Lee.", None], patterns=(template.format(name),))
    assert actual == ["pattern"] * len(texts) + [None, None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Wanjiru&nbsp;Kamau", "pattern"),
        ("Ask Wanjiru&amp;#32;Kamau", "pattern"),
        ("Ask <b>W</b>anjiru <i>Kamau</i>", "pattern"),
        ("Ask Wanjiru<br/>Kamau", "pattern"),
        ("+254&nbsp;712&nbsp;345&nbsp;678", "personal_data"),
        ("juma&#64;acme.co.ke", "personal_data"),
        ('<a href="mailto:juma&#64;acme.co.ke">Juma</a>', "personal_data"),
        ("Wanjiru &amp; Kamau <b>2</b>", None),
    ],
)
def test_private_text_is_detected_in_html(text, expected):
    settings = ScreenSettings(personal_data=True, patterns=("Wanjiru Kamau",))
    reasons = get_privacy_reasons(settings, pa.chunked_array([["plain", None], [text]]))
    assert reasons.to_pylist() == [None, None, expected]


@pytest.mark.parametrize(
    ("pattern", "matching_text", "non_matching_text"),
    [
        ("\u00ad", "a\u00adb", "ab"),
        (r"\x{A0}", "a\u00a0b", "a b"),
        ("[\uff01-\uff5e]", "\uff41", "a"),
        ("\uff08a\uff09", "(a)", "a"),
        ("ab\u00ad?c", "abc", "ac"),
        ("^äö+$", "a\u0308o\u0308o\u0308", "äöäö"),
        ("M[u\u0308y]ller", "Müller", "Muller"),
        (r"a\sb\ c", "a\u00a0b\u2009c", "abc"),
        ("[[:alpha:] ]ü{2}", "xu\u0308ü", "xü"),
    ],
)
def test_normalising_keeps_the_syntax_of_a_pattern(pattern, matching_text, non_matching_text):
    assert get_reasons([matching_text, non_matching_text], patterns=(pattern,)) == ["pattern", None]


def test_columns_of_any_type_are_searched():
    settings = ScreenSettings(personal_data=True, patterns=("Müller",))
    columns = {
        "personal_data": [[4111111111111111, 7], [{"by": "a@b.org"}, None], [b"a@b.org", b"\xff"]],
        "pattern": [[["x", "Mu\u0308ller"], []]],
    }
    for reason, values in columns.items():
        for column in map(pa.array, values):
            actual = get_privacy_reasons(settings, pa.array([0.5, None]), column)
            assert actual.to_pylist() == [reason, None]

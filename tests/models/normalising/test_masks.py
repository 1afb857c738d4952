import random
from itertools import chain

import pyarrow as pa
import pytest

from corpick.errors import InputError
from corpick.pipeline.training_text import PairTokeniser
from corpick.text.masking import KIND_BY_MASK_TOKEN, Masker
from corpick.text.tokeniser import MASK_TOKEN, tokenise

VALUES = {
    "url": [
        "https://a.org/X_(y)?q=1&r=2#z",
        "www.a.example/",
        "docs.python.org/3",
        "müller.de",
        "a.com.au?x[0]=1",
        "youtu.be/a-b-",
        "localhost:80/api",
    ],
    "email": ["first.last+tag@mail.example.org", "shop.de@a.fr", "o'brien@a.ie"],
    "ip": ["192.168.0.1", "10.0.0.0/8", "127.0.0.1:8080", "fe80::1ff:fe23"],
    "date": ["2026-12-25", "25.12.2026", "12/25/26", "2026-03-15T10:30:00Z"],
    "version": ["v2.1", "1.2.3-rc1", "22.1.5.400", "2.100.3", "5.15.0-91-generic"],
    "registry_key": [r"HKEY_LOCAL_MACHINE\Software\Windows NT\Run", r"HKCU:\Console"],
    "path": [
        r"C:\Program Files (x86)\App\a.exe",
        r"%APPDATA%\App",
        r"\\server\share",
        "/etc/fstab",
        "C:/Users/bob",
        "~/.config/app",
        "src/main.py",
        "Größe.txt",
    ],
    "placeholder": ["%s", "%1$d", "%(name)s", "%.2f", "%1", "{0}", "{{ user }}", "${HOME}", "{}"],
    "tag": [
        "<b>",
        "</b>",
        "<a href=\"https://a.org\" id='x'>",
        "<br/>",
        "<input disabled value='a'>",
        "<1>",
        "[url=a.org]",
    ],
    "emoticon": [":)", ":-D", ";)))"],
}
UNMASKABLE_LINES = [
    "It costs 1.50, or 1.000.000 in all, e.g. 50% of it at 12:30.",
    "Either and/or, km/h, 24/7 and he/she/they.",
    "If a < b and c > d, see (note: Done).",
    "Not for children <33 kg, if a <b and c> d.",
    "The U.S. is large. Info is here.",
]


@pytest.mark.parametrize(
    ("kind", "value"), [(kind, text) for kind in VALUES for text in VALUES[kind]]
)
def test_a_value_is_masked_without_the_surrounding_punctuation(kind, value):
    lines = [value, f"See {value}.", f'"{value}", then', f"请看{value}。"]
    for line, masked in zip(lines, Masker().mask_lines(lines), strict=True):
        (mask_token,) = MASK_TOKEN.findall(masked.text)
        assert (KIND_BY_MASK_TOKEN[mask_token], masked.values) == (kind, [value])
        assert masked.unmask_text() == line


def test_ordinary_text_is_not_masked():
    assert [masked.text for masked in Masker().mask_lines(UNMASKABLE_LINES)] == UNMASKABLE_LINES


@pytest.mark.parametrize("seed", range(5))
def test_masking_round_trips_and_matches_the_training_tokens(seed):
    rng, masker = random.Random(seed), Masker([r"(T)-\d+", r"\b~?"])
    fragments = [*chain(*VALUES.values()), *" \t.\\/<>%{ä字\ufdd1\ufdef", "T-1"]
    lines = ["".join(rng.choices(fragments, k=rng.choice([0, 1, 5, 30, 900]))) for _ in range(40)]
    masked = masker.mask_lines(lines)
    assert [result.unmask_text() for result in masked] == lines
    for language in ("en", "zh", "ja"):
        tokens = masker.mask_and_tokenise(pa.chunked_array([lines[:9], lines[9:]]), language)
        assert tokens == tokenise(pa.array([result.text for result in masked]), language)
        for line, result in zip(tokens.to_pylist(), masked, strict=True):
            assert sum(token in KIND_BY_MASK_TOKEN for token in line.split(" ")) == len(
                result.values
            )


def test_user_patterns_take_precedence():
    (masked,) = Masker([r"BUG-\d+", r"(?i)v1\.\d"]).mask_lines(["BUG-7 in V1.2 and v2.2"])
    kinds = [KIND_BY_MASK_TOKEN[token] for token in MASK_TOKEN.findall(masked.text)]
    assert kinds == ["own", "own", "version"]


@pytest.mark.parametrize("pattern", ["(", "a)(b", r"(a)\1", "(?<=a)b", "a*", r"\Qa", r"a\C"])
def test_an_invalid_pattern_is_rejected(pattern):
    with pytest.raises(InputError, match=r"normalise\.patterns"):
        Masker([pattern])


def test_lines_that_cause_regex_backtracking_are_masked():
    lines = ["a." * 200_000, "<a " * 200_000, "a" * 400_000, "C:" + "\\a B" * 100_000]
    masked = Masker([r"(a+)+b", r"a.*z|a"]).mask_lines(lines)
    assert [result.unmask_text() for result in masked] == lines and len(masked[2].values) == 400_000


def test_unmasking_restores_the_spacing_around_tags():
    (masked,) = Masker().mask_lines(["Click <b><i>Save</i></b> or<br>wait <x/> at a.org"])
    bold, em, em_end, bold_end, br, empty, url = MASK_TOKEN.findall(masked.text)
    translation = f"Bei {url} {bold} {em} Sichern {em_end} {bold_end} oder {br} warten {empty} hier"
    expected = "Bei a.org <b><i>Sichern</i></b> oder<br>warten <x/> hier"
    assert masked.unmask_translation(translation, [6, 0, 1, 2, 3, 4, 5]) == expected


def test_tags_move_with_their_words_unless_they_would_cross():
    (masked,) = Masker().mask_lines(["<b>red</b> <i>car</i>"])
    translation = "{0} rot {0} {0} Auto {0}".format(masked.text[0])
    assert masked.unmask_translation(translation, [2, 3, 0, 1]) == "<i>rot</i> <b>Auto</b>"
    assert masked.unmask_translation(translation, [1, 0, 2, 3]) == "<b>rot</b> <i>Auto</i>"


def test_a_side_is_not_masked_if_it_would_exceed_the_token_limit():
    pairs = pa.table({"source": ["ab" * 200, "cab"], "target": ["x", "a"]})
    tokens = PairTokeniser(("en", "de"), Masker(["a"])).add_tokens(pairs)["source_tokens"]
    assert tokens.to_pylist() == ["ab" * 200, "c \ufdd0 b"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("%s has %d", "%s und %d"),
        ("%.2f has %lu", "%.2f und %lu"),
        ("{} has {:d}", "{} und {:d}"),
        ("%1$s has %2$d", "%2$d und %1$s"),
        ("%(a)s has %(b)d", "%(b)d und %(a)s"),
        ("{0} has {name}", "{name} und {0}"),
        ("%name% has %count%", "%count% und %name%"),
        ("%s has {name}", "{name} und %s"),
    ],
)
def test_unnumbered_placeholders_keep_the_order_of_their_arguments(source, expected):
    (masked,) = Masker().mask_lines([source])
    assert masked.unmask_translation("{0} und {0}".format(masked.text[0]), [1, 0]) == expected

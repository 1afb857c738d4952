import random

import pyarrow as pa
import pytest

from corpick.screening.artifacts.encoding import BrokenEncoding
from corpick.screening.artifacts.notation import Escapes, Markup, Subwords
from corpick.screening.artifacts.repetition import Repetition, count_repeated_words
from corpick.screening.artifacts.tokenised import Tokenised
from screened import apply_rule, fit_rule

NOTATIONS = [
    (Escapes, "It &apos;s here"),
    (Escapes, "sch&ouml;n"),
    (Escapes, r"sch\u00f6n"),
    (Markup, "a <b>bold</b> word"),
    (Subwords, "un@@ usual"),
    (Subwords, "▁un usual"),
    (Tokenised, "Yes , it is ."),
    (Tokenised, "Is it here ?"),
    (Tokenised, "我们 今天 去 北京"),
    (BrokenEncoding, "Sil\xadben"),
]
CLEAN_TEXTS = [
    "Yes, it is. Really?",
    "Wait ... what, R&D; AT&T",
    "cp <file> <folder>, if a < b > c",
    "Ask @bob about .NET and ./run",
    "See the shop , or call us.",
    "„Größe“ – NÃO, SÃO, «déjà», Å, ß“",
    "«Привет», — сказал Р. Это всё…",
    "می\u200cخواهم",
    "打开 Cloud Suite，然后保存。",
]


@pytest.mark.parametrize(("rule", "text"), NOTATIONS)
def test_notation_fails_unless_the_domain_uses_it(rule, text):
    pairs = [(text, "Gut."), ("Fine.", text)]
    assert apply_rule(fit_rule(rule(), mono=CLEAN_TEXTS * 100 + [text]), pairs) == [True, True]
    assert apply_rule(fit_rule(rule(), mono=[*CLEAN_TEXTS, text]), pairs) == [False, False]
    assert apply_rule(fit_rule(rule(), domain=pairs[1:]), pairs) == [False, False]


@pytest.mark.parametrize("rule", [BrokenEncoding, Escapes, Markup, Subwords, Tokenised])
def test_clean_text_passes(rule):
    pairs = [(text, text) for text in CLEAN_TEXTS]
    assert apply_rule(fit_rule(rule()), pairs) == [False] * len(CLEAN_TEXTS)


def test_french_space_before_question_mark_is_not_tokenisation():
    pairs = [("Is it here?", "Est-ce ici ?"), ("It is here.", "Il est ici .")]
    assert apply_rule(fit_rule(Tokenised(), ("en", "fr-CA")), pairs) == [False, True]


def test_dutch_apostrophe_s_is_not_a_split_clitic():
    pairs = [("It is cold", "Het is 's nachts koud"), ("It 's cold", "Het is koud")]
    assert apply_rule(fit_rule(Tokenised(), ("en", "nl")), pairs) == [False, True]


@pytest.mark.parametrize(
    ("text", "code_page"),
    [
        ("Das ist schön", "cp1252"),
        ("Das ist schön", "mac_roman"),
        ("Ärger droht", "latin-1"),
        ("It’s here", "cp1252"),
        ("Привет, мир", "cp1251"),
        ("Příliš žluťoučký", "cp1250"),
        ("天气很好", "latin-1"),
    ],
)
def test_text_decoded_with_the_wrong_encoding_fails(text, code_page):
    mojibake = text.encode().decode(code_page, "ignore")
    pairs = [("a", text), ("a", mojibake), (text.encode()[:-1].decode("ascii", "replace"), "a")]
    assert apply_rule(fit_rule(BrokenEncoding()), pairs) == [False, True, True]


def test_repeated_word_counts_match_brute_force():
    def count_by_brute_force(words):
        return max(
            (
                size
                for period in range(1, 13)
                for start in range(period, len(words))
                for size in range(period, len(words) - start + 1)
                if words[start : start + size] == words[start - period : start - period + size]
            ),
            default=0,
        )

    rng = random.Random(0)
    lines = [rng.choices("abc", k=rng.randint(0, 14)) for _ in range(300)]
    counts = count_repeated_words(pa.array([" , ".join(line) for line in lines]))
    assert counts.tolist() == list(map(count_by_brute_force, lines))


def test_repetition_fails_only_if_one_sided():
    pairs = [
        ("Open the file now", "Öffne die Datei die Datei die Datei jetzt"),
        ("No, no, no, no!", "Nein, nein, nein, nein!"),
        ("It is really good", "Es ist sehr, sehr, sehr gut"),
    ]
    assert apply_rule(fit_rule(Repetition()), pairs) == [True, False, False]

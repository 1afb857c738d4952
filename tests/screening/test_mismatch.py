import random
from itertools import product

import pytest

import toy
from corpick.screening.mismatch.length import WrongLength
from corpick.screening.mismatch.names import WrongNames
from corpick.screening.mismatch.numbers import WrongNumbers
from corpick.screening.mismatch.placeholders import WrongPlaceholders
from corpick.screening.mismatch.urls import WrongUrls
from screened import apply_rule, fit_rule


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [
        ("de", "2 rooms", "zwei Zimmer"),
        ("de", "2 of three", "zwei von 3"),
        ("de", "for 25 years", "seit fünfundzwanzig Jahren"),
        ("de", "the 21st century", "das einundzwanzigste Jahrhundert"),
        ("de", "1,000 or 2.50", "1.000 oder 2,5"),
        ("de", "1,234,567.8", "1'234'567,8"),
        ("de", "1.5 million", "1.500.000"),
        ("de", "from 9 am to 5:30 pm", "von 09:00 bis 17.30 Uhr"),
        ("de", "May 3, 2021", "03.05.2021"),
        ("de", "in the 1990s, and 2019-20", "in den 90ern, und 2019-2020"),
        ("de", "60 miles", "100 km"),
        ("de", "open 24/7", "rund um die Uhr geöffnet"),
        ("de", "20 square metres", "20 m²"),
        ("de", "%1$s of %2$s", "%s von %s"),
        ("fr", "12,500 people", "12\u202f500 personnes"),
        ("fr", "80 days", "quatre-vingts jours"),
        ("ru", "with 40 people", "с сорока людьми"),
        ("ar", "in 2021", "في عام ٢٠٢١"),
        ("hi", "250,000 people", "२,५०,००० लोग"),
        ("zh", "1.5 million in March 1998", "一九九八年3月有150万"),
        ("zh", "35 people", "三十五人"),
        ("ja", "120 yen", "１２０円"),
        ("fr", "in the 19th century", "au XIXe siècle"),
        ("ru", "in the 20th century", "в XX веке"),
        ("zh", "in the 1980s", "20世纪80年代"),
        ("ja", "350 million yen", "3億5000万円"),
        ("ja", "35 million yen", "3千5百万円"),
        ("ko", "25,000 won", "2만 5천 원"),
        ("th", "in 2019", "ปี พ.ศ. 2562"),
        ("qaa", "40 days", "some words"),
    ],
)
def test_numbers_in_equivalent_formats_pass(language, source, target):
    assert apply_rule(fit_rule(WrongNumbers(), ("en", language)), [(source, target)]) == [False]
    assert apply_rule(fit_rule(WrongNumbers(), (language, "en")), [(target, source)]) == [False]


def test_different_numbers_fail():
    pairs = [
        ("2 rooms", "3 Zimmer"),
        ("1 room in a hotel", "4 Zimmer in einem Hotel"),
        ("10 days", "100 Tage"),
        ("from 5 to 5", "von 5 bis 8"),
        ("built in 1987", "damals gebaut"),
        ("for 25 years", "seit dreißig Jahren"),
        ("version 2.4", "Version ٢.٥"),
        ("the 19th century", "das XVIII. Jahrhundert"),
        ("in the 1970s and 1990s", "20世纪80年代"),
        ("360 million", "3億5000万"),
        ("in 2019", "im Jahr 2562"),
        ("9" * 5000, "neun"),
    ]
    assert all(apply_rule(fit_rule(WrongNumbers()), pairs))


@pytest.mark.parametrize(
    ("rule", "source", "target", "expected"),
    [
        (WrongPlaceholders, "%s has %d", "%2$d hat %1$s", False),
        (WrongPlaceholders, "{{ user }} and {n:.2f}", "{n:.1f} und {{user}}, {{user}}", False),
        (WrongPlaceholders, "100% sure, 5% off", "100%ig sicher, %5 indirim", False),
        (WrongPlaceholders, "a 0.9% solution, up 5%", "eine 0,9 %ige Lösung, 5 %-ga", False),
        (WrongPlaceholders, "{n, plural, other {files}}", "{n, plural, other {Dateien}}", False),
        (WrongPlaceholders, "Page 1 %i", "Seite 1", True),
        (WrongPlaceholders, "%s of %s", "%s", True),
        (WrongPlaceholders, "Delete {0}", "{1} löschen", True),
        (WrongPlaceholders, "%(name)s left", "%(Name)s ging", True),
        (WrongPlaceholders, "Open %1", "打开", True),
        (WrongUrls, "See http://www.shop.com/en/help.", "见https://shop.de/de/help。", False),
        (WrongUrls, "See https://shop.com/help", "Siehe https://shop.com/cart", True),
        (WrongUrls, "See www.shop.com", "Siehe dort", True),
        (WrongUrls, "Ask ann@shop.com", "Frag bob@shop.com", True),
    ],
)
def test_placeholder_and_url_mismatches_fail_in_both_directions(rule, source, target, expected):
    assert apply_rule(fit_rule(rule()), [(source, target), (target, source)]) == [expected] * 2


PLACES = [(f"we like {city} a lot", f"wir mögen {city} sehr") for city in ("Paris", "Oslo") * 3]
NOUNS = [("a cheap hotel near a station", "ein billiges Hotel beim Bahnhof")] * 3


def test_different_names_fail_and_respelt_ones_pass():
    rule = fit_rule(WrongNames(), offers=PLACES + NOUNS)
    pairs = {
        ("Paris is big", "Oslo ist groß"): True,
        ("Flights to Kigali", "Flüge nach Tartu"): True,
        ("Flights to Lisbon", "Flüge nach Lissabon"): False,
        ("Flights to Kigali", "Рейсы в Кигали"): False,
        ("To Main Station", "Zum Hauptbahnhof"): False,
        ("So Kigali is big", "Sie ist groß"): False,
    }
    assert apply_rule(rule, pairs) == list(pairs.values())


def test_name_rule_is_disabled_if_the_domain_respells_names():
    suffixes = map("".join, product("aeiou", "klm"))
    domain = [(f"we met Georg{suffix}", f"satikām Džu{suffix[::-1]}ž") for suffix in suffixes]
    rule = fit_rule(WrongNames(), ("en", "lv"), domain)
    assert not any(apply_rule(rule, domain)) and rule.get_warnings()
    assert all(apply_rule(fit_rule(WrongNames(), ("en", "lv")), domain))


@pytest.mark.parametrize("origin", ["domain", "offers"])
def test_the_expected_length_ratio_is_learnt(origin):
    pairs = toy.generate_pairs(0, 100, toy.COMMON, lambda word: word * 3)
    rule = fit_rule(WrongLength(), **{origin: pairs})
    unseen_pairs = toy.generate_pairs(1, 30, toy.COMMON, lambda word: word * 3)
    doubled_pairs = [
        (f"{source} {source}", f"{target} {target}") for source, target in unseen_pairs
    ]
    assert not any(apply_rule(rule, doubled_pairs))
    assert all(
        apply_rule(rule, [(source, target[: len(target) // 2]) for source, target in doubled_pairs])
    )
    assert all(
        apply_rule(rule, [(source, f"{target} {target}") for source, target in doubled_pairs])
    )
    assert not any(
        apply_rule(
            fit_rule(WrongLength()), [(source, target[:5]) for source, target in doubled_pairs]
        )
    )


def test_dropped_sentence_fails_and_joined_sentences_pass():
    rng = random.Random(0)

    def generate_sentence(word_count):
        return " ".join(rng.choices(toy.COMMON, k=word_count)).capitalize() + "."

    rule = fit_rule(
        WrongLength(), domain=[(generate_sentence(9), generate_sentence(9)) for _ in range(40)]
    )
    pairs = [
        (f"{generate_sentence(size)} {generate_sentence(24 - size)}", generate_sentence(20))
        for size in (20, 12)
    ]
    swapped_pairs = [pair[::-1] for pair in pairs]
    assert apply_rule(rule, pairs) == apply_rule(rule, swapped_pairs) == [True, False]


@pytest.mark.parametrize("letters", ["אבגדה", "가나다라마", "абвгд"])
def test_sentences_are_counted_in_scripts_without_capitals_too(letters):
    def build_text(alphabet, *word_counts):
        return " ".join(
            " ".join([alphabet] * word_count).capitalize() + "." for word_count in word_counts
        )

    rule = fit_rule(WrongLength(), domain=[(build_text("abcde", 9), build_text(letters, 9))] * 40)
    pairs = [
        (build_text("abcde", 20, 4), build_text(letters, *word_counts))
        for word_counts in [(17, 3), (20,)]
    ]
    assert apply_rule(rule, pairs) == [False, True]

import gzip

import numpy as np
import pytest

from corpick.screening.wrong_language import WrongLanguage
from corpick.text.language_detection import is_detectable
from screened import apply_rule, fit_rule
from shared_data import SHARED_DIRECTORY, requires_shared_data

ENGLISH = "The weather was so bad that we stayed at home all day."
OTHER_ENGLISH = "Please choose a folder in which your files should be saved."
GERMAN = "Das Wetter war so schlecht, dass wir den ganzen Tag zu Hause blieben."
FRENCH = "Il faisait si mauvais que nous sommes restés à la maison toute la journée."
DUTCH = "Het weer was zo slecht dat we de hele dag thuis zijn gebleven."


def flag_pairs(pairs, languages=("en", "de")):
    return np.array(apply_rule(fit_rule(WrongLanguage(), languages), pairs), bool)


@pytest.mark.parametrize("languages", [("en", "de"), ("EN_us", "de-AT")])
def test_each_kind_of_wrong_language_is_detected(languages):
    invalid_pairs = [
        (ENGLISH, FRENCH),
        (FRENCH, GERMAN),
        (GERMAN, ENGLISH),
        (ENGLISH, OTHER_ENGLISH),
    ]
    assert (
        flag_pairs([(ENGLISH, GERMAN), *invalid_pairs], languages).tolist() == [False] + [True] * 4
    )


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh-CN", "天气太糟糕了，我们整天都待在家里。"),
        ("zh_TW", "先天性乳糖不耐症是一種很罕見的情形。"),
        ("he", "מזג האוויר היה כל כך גרוע שנשארנו בבית כל היום."),
        ("nb", "Været var så dårlig at vi ble hjemme hele dagen."),
        ("pt_BR", "O tempo estava tão ruim que ficamos em casa o dia todo."),
        ("sr@latin", "Vreme je bilo toliko loše da smo ceo dan ostali kod kuće."),
        ("hi", "मौसम इतना खराब था कि हम पूरे दिन घर पर ही रहे।"),
    ],
)
def test_language_codes_with_region_script_or_alias_are_supported(language, text):
    assert is_detectable(language)
    assert flag_pairs([(ENGLISH, text), (ENGLISH, GERMAN)], ("en", language)).tolist() == [
        False,
        True,
    ]
    assert flag_pairs([(ENGLISH, text)]).all()


def test_a_side_in_an_unsupported_language_is_not_checked():
    assert not any(map(is_detectable, ["hsb", "", "un", "german"]))
    assert flag_pairs([(ENGLISH, FRENCH), (GERMAN, FRENCH)], ("en", "hsb")).tolist() == [
        False,
        True,
    ]


def test_confusable_language_passes_unless_the_other_side_has_it():
    assert not flag_pairs([(ENGLISH, DUTCH)], ("en", "af")).any()
    assert flag_pairs(
        [("Kies een map waarin uw bestanden worden opgeslagen.", DUTCH)], ("nl", "af")
    ).all()


def test_kana_distinguish_japanese_from_chinese():
    pairs = [(ENGLISH, "天気が悪かったので一日中家にいました。"), (ENGLISH, "交談正在等候事件")]
    assert flag_pairs(pairs, ("en", "zh-TW")).tolist() == [True, False]


def test_latin_names_and_kanji_headings_pass():
    name = "Open Cloud Platform Integration Suite"
    assert not flag_pairs([(f"Start {name}", f"启动{name}。")], ("en", "zh")).any()
    texts = [f"{name}を起動", "東京都知事選挙", "天气太糟糕了，我们整天都待在家里。", GERMAN]
    assert flag_pairs([(ENGLISH, text) for text in texts], ("en", "ja")).tolist() == [0, 0, 1, 1]


def test_a_name_in_ideographs_does_not_classify_a_sentence_as_chinese():
    texts = [f"北京: {GERMAN}", "北京의 날씨가 너무 나빠서 하루 종일 집에 있었습니다."]
    assert flag_pairs([(ENGLISH, text) for text in texts], ("en", "zh")).all()


def test_short_text_and_shared_names_are_not_flagged():
    title = "The Unbearable Lightness of Being and Other Stories of the World"
    pairs = [("Thank you", "Thank you all"), ("", ""), (f"Read {title}", f"Lies {title}")]
    assert not flag_pairs([*pairs, ("aqua regia", "nitrohydrochloric mixture")]).any()
    assert flag_pairs([(ENGLISH, f"Lies {title}")]).all()


def test_control_characters_and_markup_do_not_affect_detection():
    for prefix in "\0\x01\x7f\x85\ufffe\U0010ffff<":
        assert flag_pairs([(ENGLISH, prefix + GERMAN), (ENGLISH, prefix + FRENCH)]).tolist() == [
            False,
            True,
        ]


def test_empty_input_gives_empty_output():
    assert apply_rule(fit_rule(WrongLanguage()), []) == []


def test_domain_vocabulary_overrides_the_detector():
    labels = [("Insert Page Number", "Seitennummer einfügen"), ("Print this page", "Seite drucken")]
    assert flag_pairs(labels).all()
    domain = [("Please insert the number of this page.", "Bitte die Nummer der Seite einfügen.")]
    rule = fit_rule(WrongLanguage(), domain=domain, mono=["You can print it."])
    assert apply_rule(rule, [*labels, (ENGLISH, FRENCH)]) == [False, False, True]


@pytest.mark.parametrize("origin", ["domain", "offers"])
def test_script_that_the_detector_lacks_is_skipped_with_a_warning(origin):
    text = "Nadvorje bylo takim drennym, što my ŭvieś dzień zastavalisia doma"
    pairs = [(f"{ENGLISH} {index}", f"{text} {index}") for index in range(30)]
    assert flag_pairs(pairs, ("en", "be-Latn")).all()
    rule = fit_rule(WrongLanguage(), ("en", "be-Latn"), **{origin: pairs})
    assert apply_rule(rule, [pairs[0], (GERMAN, text)]) == [False, True]
    (warning,) = rule.get_warnings()
    assert "be-Latn" in warning and "not checked" in warning


@requires_shared_data
@pytest.mark.parametrize("task", ["customer-chat", "it-help", "medical", "news"])
def test_error_rates_on_real_sentences_are_low(task):
    path = SHARED_DIRECTORY / f"data/en-de/tasks/{task}/dev2.tsv.gz"
    with gzip.open(path, "rt", newline="\n") as file:
        pairs = [line.rstrip("\n").split("\t") for line in file]
    assert flag_pairs(pairs).mean() < 0.01
    assert flag_pairs([pair[::-1] for pair in pairs]).mean() > 0.95
    assert flag_pairs(pairs, ("en", "fr")).mean() > 0.95

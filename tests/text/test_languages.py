"""Equivalent language tags give the same result in every component."""

import pyarrow as pa
import pytest

from corpick.metrics.base import Metric
from corpick.metrics.meteor import Meteor
from corpick.models.neural.families import _find_language_code
from corpick.models.normalising.learning import _load_dictionary
from corpick.text.language_codes import get_base_language, standardise_tag
from corpick.text.language_detection import get_detector_code, is_detectable
from corpick.text.language_names import LanguageMatcher, get_language_code
from corpick.text.tokeniser import tokenise

SPELLINGS = {
    "et": "et ET-ee est est_Latn ekk_Latn",
    "fr": "FRE fra fr_FR.UTF-8 FR-01",
    "he": "iw iw-IL heb_Hebr",
    "id": "in in_ID ind",
    "ca": "cat ca@valencia",
    "ar": "arb_Arab ara",
    "zh": "zho_Hant cmn chi zh-CHS",
    "ps": "pbt_Arab pus",
}


@pytest.mark.parametrize("code", SPELLINGS)
def test_equivalent_tags_resolve_to_one_language(code):
    tags = SPELLINGS[code].split()
    assert {get_base_language(tag) for tag in tags} == {code}
    assert {get_detector_code(tag) for tag in tags} == {get_detector_code(code)}
    assert all(map(is_detectable, tags))


def test_common_three_letter_names_are_not_language_codes():
    words = ["src", "tgt", "dev", "raw", "log", "the", "url", "key", "new_text", "raw-data"]
    assert set(map(get_language_code, words)) == {None}
    assert list(map(get_language_code, ["ast_Latn", "Hebrew", "fil"])) == ["ast", "he", "fil"]


@pytest.mark.parametrize(
    ("requested_tag", "tags", "expected_index"),
    [
        ("sr-Latn", "sr-Cyrl-RS sr-Latn-RS", 1),
        ("srp_Cyrl", "sr@latin sr", 1),
        ("sr-Latn", "sr-Cyrl", None),
        ("sr-Latn", "sr", 0),
        ("zh-Hant", "zh-CN zh-Hans zh-CHS zho_Hans", None),
        ("zh-TW", "zh-HK zh-Hant-TW", 1),
        ("zh", "zh-TW zh-CN", 1),
        ("kor_Hang", "ko-Kore-KR", 0),
        ("nob_Latn", "nn no", 1),
        ("ast", "es ast-ES", 1),
        ("por_Latn", "pt-BR pt", 1),
    ],
)
def test_a_script_that_differs_never_matches(requested_tag, tags, expected_index):
    assert (
        LanguageMatcher("", ("", requested_tag)).match_tags(tuple(tags.split()))[1]
        == expected_index
    )


def test_a_bare_tag_stops_matching_after_an_explicit_script():
    matcher = LanguageMatcher("", ("en", "sr-Latn"))
    assert matcher.match_tags(("en", "sr", "sr-Latn")) == (0, 2)
    assert matcher.match_tags(("en", "sr")) == (0, None)


def test_the_dictionary_stemming_and_tokens_follow_the_language():
    assert "house" in _load_dictionary("eng_Latn")
    assert "stem" in Meteor("eng_Latn").signature
    assert tokenise(pa.array(["你好"]), "zho_Hans").to_pylist() == ["你 好"]
    assert "tok:zh" in Metric("bleu", ["你好"], "cmn_Hans").signature


def test_equivalent_korean_tags_select_the_same_metric():
    def get_signature_or_error(tag):
        try:
            return Metric("bleu", ["a"], tag).signature
        except Exception as error:
            return str(error)

    assert (
        get_signature_or_error("ko_KR")
        == get_signature_or_error("kor_Hang")
        == get_signature_or_error("ko")
        != get_signature_or_error("en")
    )


def test_tags_map_to_nllb_codes_and_standard_tags():
    nllb_codes = "ace_Arab ace_Latn arb_Arab arb_Latn ary_Arab est_Latn pes_Arab prs_Arab srp_Cyrl "
    nllb_codes += "yue_Hant zho_Hans zho_Hant nob_Latn nno_Latn tgl_Latn aka_Latn twi_Latn"
    expected = {
        "ar": "arb_Arab",
        "et": "est_Latn",
        "fa": "pes_Arab",
        "zh": "zho_Hans",
        "zh-TW": "zho_Hant",
        "ace-Latn": "ace_Latn",
        "no": "nob_Latn",
        "tl": "tgl_Latn",
        "twi_Latn": "twi_Latn",
        "sr-Latn": None,
    }
    assert {tag: _find_language_code(tag, nllb_codes.split()) for tag in expected} == expected
    tags = ["eng_Latn", "pt_br", "iw", "srp_Latn"]
    assert list(map(standardise_tag, tags)) == ["en", "pt-BR", "he", "sr-Latn"]

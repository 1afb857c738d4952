import pyarrow as pa
import pytest

from corpick.models.normalising.unknown import OOV_KINDS, OovAnalyser
from corpick.native._text import compute_typo_cost
from corpick.settings.schema import NORMALISE_STEPS

CORRECTIONS = {
    "punctuation": ("good!!!! really?!? well..... :)))", "good! really? well... :)"),
    "split": (
        "open thewindow because.Please open,really",
        "open the window because. Please open, really",
    ),
    "apostrophes": (
        "Its a really good program and its window is small. I DONT know, it’s good",
        "It's a really good program and its window is small. I DON'T know, it's good",
    ),
    "abbreviations": (
        "Idk what u are doing w/ it, the plan b is good TBH",
        "I don't know what you are doing with it, the plan b is good to be honest",
    ),
    "spelling": (
        "we cannot seperate the window becuase the server is reeeeally down",
        "we cannot separate the window because the server is really down",
    ),
}
UNCHANGED = [
    "Start the servr tool from Server.Open now",
    "open the Wnidow or the wnIdow or the WNIDOW or @wnidow or r/wnidow or wnidow2",
    "open wnidow.txt at https://a.org/u/dont!!x or server.window.open()",
    "the sring is short or qzxvk, in chapter viii",
    "they were at the station, n = 3, with 5 u of it",
    "server.window, Server.Please, a ?? b, PPL-7, the Ppl and the PPL of it",
    "it is spelt u r u",
    "请打开窗口",
    "",
]


def normalise_lines(normaliser, lines):
    return [masked.unmask_text() for masked in normaliser.normalise_texts(lines)]


@pytest.mark.parametrize("step", CORRECTIONS)
def test_each_step_corrects_its_errors_and_can_be_disabled(create_normaliser, step):
    noisy, expected = CORRECTIONS[step]
    assert (
        normalise_lines(create_normaliser(), [noisy])
        == normalise_lines(create_normaliser(steps=[step]), [noisy])
        == [expected]
    )
    assert normalise_lines(
        create_normaliser(steps=[name for name in NORMALISE_STEPS if name != step]), [noisy]
    ) == [noisy]


def test_names_terms_values_and_ambiguous_words_are_unchanged(create_normaliser):
    assert normalise_lines(create_normaliser(), ["open the wnidow because"]) == [
        "open the window because"
    ]
    assert normalise_lines(create_normaliser(), UNCHANGED) == normalise_lines(
        create_normaliser(steps=NORMALISE_STEPS[1:]), UNCHANGED
    )
    assert normalise_lines(create_normaliser(), UNCHANGED) == UNCHANGED


def test_a_line_is_normalised_independently_of_its_batch(create_normaliser):
    lines, normaliser = (
        [*(noisy for noisy, _ in CORRECTIONS.values()), *UNCHANGED],
        create_normaliser(),
    )
    assert [normalise_lines(normaliser, [line])[0] for line in lines] == normalise_lines(
        create_normaliser(), lines
    )
    assert normaliser.normalise_texts([]) == []


def test_users_add_abbreviations_and_protect_words(create_normaliser):
    normaliser = create_normaliser(
        expand={"KB": "knowledge base", "idk": "idk", "becuase": "becuase", "sql": "SQL"}
    )
    assert normalise_lines(normaliser, ["Kb: idk kB becuase sql"]) == [
        "Knowledge base: idk knowledge base becuase SQL"
    ]


def test_changes_are_listed_in_order(create_normaliser):
    (line,) = create_normaliser().edit_lines(["pls open a.txt!!! :)) window becuase the server"])
    assert list(line.iter_changes(NORMALISE_STEPS)) == [
        ("abbreviations", "pls", "please"),
        ("mask", "a.txt", "path"),
        ("punctuation", "!!!", "!"),
        ("punctuation", ":))", ":)"),
        ("mask", ":)", "emoticon"),
        ("spelling", "becuase", "because"),
    ]


def test_typo_cost_is_the_sum_of_its_edit_costs():
    pairs = "same same", "comming coming", "becuase because", "seperate separate", "xat cat"
    assert [compute_typo_cost(*pair.split()) for pair in pairs] == pytest.approx(
        [0, 0.5, 1, 1.4, 2.7]
    )
    assert compute_typo_cost("dissapointd", "disappointed") == pytest.approx(0.5 + 0.5 + 1)


def test_unknown_words_are_counted_by_kind_after_each_step(create_normaliser):
    analyser = OovAnalyser(create_normaliser(), pa.array(["open the window because at"]))
    texts = [
        "open thewindow at the window becuase the station at www.abc.org",
        "open grub i7 Zorblax qzxvk",
    ]
    rows = {
        row["step"]: [row[kind] for kind in (*OOV_KINDS, "words")]
        for row in analyser.count_by_step(texts)
    }
    assert rows["none"] == [3, 1, 2, 1, 3, 17]
    assert rows["mask"] == rows["punctuation"] == [0, 1, 2, 1, 3, 14]
    assert rows["split"] == [0, 0, 2, 1, 3, 15] and rows["spelling"] == [0, 0, 1, 1, 3, 15]
    assert analyser.find_valid_words(texts) == ["station"]

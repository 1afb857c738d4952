import random
import sys
import unicodedata

import pyarrow as pa
import pytest

from corpick.text.hashing import compute_leak_keys, compute_pair_ids


def compute_pair_id(source, target):
    return compute_pair_ids(pa.array([source]), pa.array([target]))[0].as_py()


@pytest.mark.parametrize(
    ("source", "target", "digest"),
    [  # from the mmh3 package
        ("", "", "658c081215b31280518b72ea89a27cef"),
        ("yes", "ja", "40d0967e2f5120c662958b9708c481bb"),
        ("1234567", "12345678", "480f0ddae63b25ccb03f52f6676ce5ac"),
        ("Open the door.", "Öffne die Tür.", "e3faaef4a5eef063697e7fa37c1e75d8"),
        (
            "The quick brown fox jumps over the lazy dog",
            "敏捷的棕色狐狸跳过了懒狗",
            "5c63fa7ea8115ced76754bc90718ed3b",
        ),
    ],
)
def test_pair_ids_match_reference_digests(source, target, digest):
    assert compute_pair_id(source, target) == digest


def test_ids_are_equal_exactly_when_the_normalised_pairs_are():
    rng = random.Random(1)
    alphabet = ["a", "A", "é", "e\u0301", " ", "\t", "\xa0", "\u2003", "„", "\0"]
    sides = [
        ["".join(rng.choices(alphabet, k=rng.randrange(5))) for _ in range(5000)] for _ in "st"
    ]
    normalised = [
        [" ".join(unicodedata.normalize("NFC", text).split()) for text in side] for side in sides
    ]
    ids = compute_pair_ids(*map(pa.array, sides)).to_pylist()
    assert ids == compute_pair_ids(*map(pa.array, normalised)).to_pylist()
    assert len(set(ids)) == len(set(zip(*normalised, strict=True))) < len(ids)


def test_all_white_space_is_collapsed():
    spaces = filter(str.isspace, map(chr, range(sys.maxunicode + 1)))
    assert {compute_pair_id(f"a{space}b", f"{space}c{space}") for space in spaces} == {
        compute_pair_id("a b", "c")
    }


def test_columns_of_unequal_length_raise_value_error():
    with pytest.raises(ValueError, match="length"):
        compute_pair_ids(pa.array(["a"]), pa.array(["a", "b"]))


def test_leak_keys_ignore_case_punctuation_and_spacing_and_nothing_else():
    groups = [
        ["Don't open the door.", "DON’T  open the door", "„dont open the-door“!"],
        ["Don't open the doors."],
        ["Große Tür", "GROSSE TU\u0308R", "große\u200b tür…"],
        ["Große Tur"],
        ["ΟΔΟΣ ΜΟΥ", "οδοσμου"],
        ["Q & A", "Q &amp; A"],
        ["Step 1"],
        ["Step 2"],
        ["दिन।", "दिन"],
        ["दान"],
        ["你好。", "你好"],
        ["...", ". . ."],
        ["?!"],
        ["—"],
        ["", " "],
    ]
    keys = [set(compute_leak_keys(pa.array(group))) for group in groups]
    assert [len(group_keys) for group_keys in keys] == [1] * len(groups)
    assert len(set.union(*keys)) == len(groups)

import random

import numpy as np
import pyarrow as pa
import pytest

from corpick.screening.domain.domain_pairs import compute_pair_keys
from corpick.screening.untranslated import is_untranslated
from screened import build_pair_table


def build_columns(pairs):
    return [column.combine_chunks() for column in build_pair_table(pairs).columns]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Cancel", "Cancel", True),
        ("Send an e-mail.", "SEND AN E MAIL", True),
        ("天气很好。", "天气很好", True),
        ("Open the “Color” dialog.", "Öffne the „Color“ dialog!", True),
        ("Save the file", "Save the file bitte", True),
        ("Hotel Adler, Lindau Bodensee, Germany", "Hotel Adler, Lindau Bodensee, BRD", False),
        ("Tom hates Mary.", "Tom hasst Mary.", False),
        ("Open the file", "Datei öffnen", False),
        ("%s: %d of %ld, {name} (1, 2, 3)", "%s: %d von %ld, {name} (1, 2, 3)", False),
        ("no no no no thanks", "no no no no gracias", False),
    ],
)
def test_target_that_copies_the_source_is_untranslated(source, target, expected):
    assert is_untranslated(*build_columns([(source, target)])).tolist() == [expected]


def test_untranslated_matches_set_overlap_for_any_array_layout():
    rng = random.Random(0)

    def sample_words():
        return rng.choices("abcdeß", k=rng.randint(0, 9))

    def is_copy(source, target):
        shared_count, max_count = len({*source} & {*target}), max(len({*source}), len({*target}))
        return source == target or (shared_count >= 3 and 4 * shared_count >= 3 * max_count)

    pairs = [(sample_words(), sample_words()) for _ in range(500)]
    source, target = build_columns(
        [(" ".join(left), ",  ".join(right).upper()) for left, right in pairs]
    )
    expected = [is_copy(*pair) for pair in pairs]
    assert 50 < sum(expected) < 450
    assert is_untranslated(source, target).tolist() == expected
    chunked_source = pa.chunked_array([source[7:100], source[100:]])
    assert (
        is_untranslated(chunked_source, target.cast(pa.large_string())[7:]).tolist() == expected[7:]
    )


def test_near_duplicates_share_a_key():
    variables = ["3", "1,024", "٣", "%s", "%1$d", "%(count).2f", "%lld", "%1", "%COUNT%", "$1"]
    variables += ["{0}", "{}", "${count}", "{{ user.count }}", "$(ARG1)", ""]
    pairs = [(f"Delete {value} files?", f"{value} Dateien löschen?") for value in variables]
    pairs.append(("  DELETE files...", "„dateien“\u00a0LÖSCHEN"))
    assert len(set(compute_pair_keys(build_pair_table(pairs)))) == 1
    assert len(set(compute_pair_keys(build_pair_table([("1.5", "1,5"), ("(2)", "2")])))) == 1


def test_distinct_pairs_have_distinct_keys():
    pairs = [
        ("Delete files", "Dateien löschen"),
        ("Delete files", "Dateien entfernen"),
        ("Delete file", "Dateien löschen"),
        ("Dateien löschen", "Delete files"),
        ("Delete", "files Dateien löschen"),
        ("Delete files {if they are old}", "Dateien löschen"),
        ("100% sure", "sicher"),
        ("100% pure", "sicher"),
        ("yes", "yes"),
        ("no", "no"),
    ]
    keys = compute_pair_keys(build_pair_table(pairs))
    assert keys.dtype == np.int64
    assert len(set(keys)) == len(pairs)
    assert [compute_pair_keys(build_pair_table([pair]))[0] for pair in pairs] == keys.tolist()


@pytest.mark.parametrize(
    "empty_column", [pa.array([], pa.string()), pa.chunked_array([], pa.string())]
)
def test_empty_input_gives_empty_output(empty_column):
    pairs = pa.table({"source": empty_column, "target": empty_column})
    assert len(is_untranslated(empty_column, empty_column)) == len(compute_pair_keys(pairs)) == 0


def test_ideograph_run_counts_as_several_words():
    source = "Open Cloud Platform Suite now"
    pairs = [(source, "现在请打开应用程序 Cloud Platform Suite Open"), (source, f"{source} 了")]
    assert is_untranslated(*build_columns(pairs)).tolist() == [False, True]

import numpy as np

from corpick.dedup.cleaning import check_lengths


def test_the_first_rule_that_applies_is_the_reason():
    cases = {
        (0, 0): "empty_side",
        (99, 0): "empty_side",
        (11, 1): "too_long",
        (10, 11): "too_long",
        (10, 10): None,
        (2, 5): None,
        (2, 6): "length_ratio",
        (6, 2): "length_ratio",
        (1, 1): None,
    }
    source, target = np.array(list(cases), np.int32).T
    assert check_lengths(source, target, 10, 2.5).to_pylist() == list(cases.values())
    assert check_lengths(source[:0], target[:0], 10, 2.5).to_pylist() == []

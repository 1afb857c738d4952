"""Descriptions of the rejection reasons, shown by `explain` and the report."""

from corpick.screening import reasons as screening

_REJECTION_REASONS = {
    "undecodable": "it has bytes that are not valid in its encoding",
    "wrong_columns": "it has too few or too many columns",
    "malformed": "it breaks its format's syntax, such as CSV's quoting or JSON",
    "fuzzy": "its PO entry is marked as needing review",
    "draft": "its translation is not confirmed, and the entry lacks drafts = true",
    "obsolete": "its entry or term is marked as no longer in use",
    "untranslatable": "it is marked as not to be translated, or is a gettext header",
    "other_language": "it states languages that are not the project's",
    "above_header": "it comes before the file's header, as a title does",
    "filtered": "it does not meet pool.where",
    "empty_side": "one side is empty",
    "too_long": "a side has more than clean.max_words, or the line is too long to read",
    "length_ratio": "one side is more than clean.max_ratio times as long as the other",
    "leak": "it contains a dev or test sentence, or nearly is one",
    "duplicate": "another row has the same pair",
}
SET_ASIDE_REASONS = {
    "set_aside_dev": "it is in the dev set, which corpick took from domain.train",
    "set_aside_test": "it is in the test set, which corpick took from domain.train",
    "set_aside_copy": "it is a near copy of a dev or test pair that corpick took from domain.train",
}
"""The reasons for valid rows in `domain_rejected` that were held out."""


def explain_rejection(reason: str) -> str:
    """Return the description of a `reason` in the table `rejected` or `domain_rejected`."""
    return (
        _REJECTION_REASONS.get(reason)
        or SET_ASIDE_REASONS.get(reason)
        or screening.describe_reason(reason)
    )

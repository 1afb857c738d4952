"""No text that `screen.personal_data` or `screen.patterns` matches is anywhere on the page."""

import json
import re
from dataclasses import replace

import pyarrow as pa
import pytest

from corpick.dedup.domain_text import add_token_columns
from corpick.report.privacy import WITHHELD, PrivacyPolicy
from corpick.settings import load_project
from corpick.settings.schema import ScreenSettings
from report.builders import build_corpus_counts
from report.reading import extract_text

LOCATIONS = "pairs rejected domain_rejected matched twin test translation warning corpus setting"


def insert_secrets(case, secret):
    """Insert `secret`, formatted with the location's name, at each of `LOCATIONS` in `case`."""

    def overwrite_alternate_rows(table, column, location):
        rows = sorted(case.read_rows(table), key=lambda row: row.get("reason", ""))
        for row in rows[::2]:
            row[column] = secret.format(location)
        return rows

    original_ids = {row["pair_id"]: row["matched"] for row in case.read_rows("screened")}
    pairs = overwrite_alternate_rows("pairs", "target", "pairs")
    for row in pairs:
        if original_ids.get(row["pair_id"]):
            row["target"] = "harmless"
        if row["pair_id"] in original_ids.values():
            row["source"] = secret.format("twin")
    case.set_rows("pairs", pairs)
    rejected = overwrite_alternate_rows("rejected", "source", "rejected")
    case.set_rows("rejected", rejected + [rejected[1] | {"matched": secret.format("matched")}] * 2)
    row = {"setting": "domain.train", "file": "t.tsv", "line": 1, "reason": "too_long"}
    case.set_rows("domain_rejected", [row | {"source": secret.format("domain_rejected")}])
    sources = [secret.format("test"), "plain words", "other words"]
    test = pa.table({"source": sources, "target": ["a b c d e", "f g h i j", "k l m n o"]})
    case.domain = replace(case.domain, test=add_token_columns(test, ("qaa", "qab")))
    lowercase_secret = secret.format("translation").lower()
    case.set_translations(
        {"baseline": ["a", lowercase_secret, "k"], "selected": test["target"].to_pylist()}
    )
    summary = case.summary
    summary["warnings"] = [f"see {secret.format('warning')}"]
    summary["pool"]["corpora"][secret.format("corpus")] = build_corpus_counts(1, 1)
    summary["settings"]["store"] = secret.format("setting")


@pytest.mark.parametrize(
    ("secret", "screen"),
    [
        ("write to zq{}@example.org", {"personal_data": None}),
        ("write to zq{}@example.org", {"personal_data": True}),
        ("as in ZQ{}\u00a0Mu\u0308l\u00adler 4711", {"patterns": [r"ZQ[a-z_]+ Müller"]}),
        ("as in ZQ{}-4711", {"patterns": [r"ZQ[a-z_]+-\d+"]}),
    ],
)
def test_private_text_is_absent_from_the_page(case, secret, screen):
    insert_secrets(case, secret)
    case.set_screen(personal_data=False)
    assert set(re.findall("zq([a-z_]+)", case.render_html().lower())) >= set(LOCATIONS.split())
    case.set_screen(**screen)
    page = case.render_html()
    assert not re.search("zq|example.org|4711", extract_text(page).lower())
    assert "other words" in extract_text(page, "sentences") and "plain ×1" in extract_text(
        page, "words"
    )
    selection = page.partition("A random sample of the selection")[2].partition("</ul>")[0]
    assert selection.count("<li>") == 8


def test_redacted_settings_contain_no_pattern_personal_data_or_credential():
    settings = load_project(
        {
            "source": "en",
            "target": "de",
            "store": "s3://me:secret@bucket/store",
            "domain": {"train": "jane@example.org.tmx"},
            "pool": {"paths": ["Acme.tsv", "news.tsv"], "where": r"source NOT RLIKE 'Zo[eë]'"},
            "screen": {"patterns": ["Acme", "Zo[eë]", "ced"]},
            "normalise": {"patterns": ["Bj[oö]rn"], "expand": {"ac": "Acme", "Acme": "it"}},
            "export": {"system": "You translate for Acme."},
            "neural": {"command": ["train", "--key=secret"]},
            "spark": {"key": "secret"},
        }
    ).settings
    values = PrivacyPolicy(settings.screen).redact_settings(settings)
    assert not re.search("secret|jane|Acme|Zo|Bj", json.dumps(values))
    assert values["screen"]["patterns"] == [WITHHELD] * 3
    assert values["pool"]["paths"][1]["path"] == ["news.tsv"]
    assert values["rank"]["method"] == "ced"


def test_ranker_options_that_name_a_credential_are_withheld():
    options = {"api_key": "a", "login": {"Password": "b", "user": "c"}, "max_tokens": 5}
    expected = {"api_key": WITHHELD, "login": {"Password": WITHHELD, "user": "c"}, "max_tokens": 5}
    assert PrivacyPolicy(ScreenSettings()).redact_json(options) == expected

"""The page's text, for the toy run and for its variations."""

import random
import re

import matplotlib

from report.builders import build_corpus_counts
from report.reading import extract_pre_blocks, extract_text


def test_verdict_has_the_size_gain_interval_and_controls(pages, case):
    verdict_text, test = extract_text(pages["plain"], "verdict"), case.summary["test"]
    assert "The selection improves translation" in verdict_text
    assert (
        f"Adding {len(case.read_rows('selected'))} of the pool's {len(case.read_rows('pairs'))}"
        in verdict_text
    )
    assert "95% interval {:+.2f} to {:+.2f}".format(*test["selected"]["interval"]) in verdict_text
    assert all(
        f"{test[name]['bleu']:.2f}" in verdict_text for name in ("baseline", "random", "top")
    )
    assert all(warning in verdict_text for warning in case.summary["warnings"])
    assert pages["plain"].count("<svg") == 4
    assert "This is the first run" in extract_text(pages["plain"], "changes")


def test_page_is_independent_of_row_order_and_plot_style(pages, case):
    for name in (
        "pairs",
        "rejected",
        "scores",
        "screened",
        "selected",
        "offers",
        "batches",
        "trials",
        "curve",
    ):
        rows = case.read_rows(name)
        random.Random(1).shuffle(rows)
        case.set_rows(name, rows)
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9}):
        assert case.render_html() == pages["plain"]


def test_page_references_no_external_resource(pages, default_run):
    page = pages["plain"]
    assert "://" not in page and str(default_run.directory) not in page
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert {f"#{element_id}" for element_id in ids} >= set(
        re.findall(r'(?:href="|src="|url\()([^")]*)', page)
    )


def test_validation_replaces_the_verdict(pages):
    verdict_text = extract_text(pages["validated"], "verdict")
    assert "The selection improves the neural model Adding the first 999,950 pairs" in verdict_text
    assert "from 30.00 to 33.00" in verdict_text and "leads a random sample by 2.00" in verdict_text
    assert "neural model's test BLEU +3.00 95% interval +2.00 to +4.00" in verdict_text
    assert "selected over random +4.00*" in extract_text(pages["validated"], "validation")


def test_credentials_are_redacted(pages):
    assert "SECRET" not in pages["awkward_text"]
    assert "https://…@example.org/store?…" in extract_text(pages["awkward_text"], "settings")


def test_long_text_is_truncated_and_control_characters_are_escaped(pages):
    page = pages["awkward_text"]
    assert "w" * 599 + "…" in page and "w" * 601 not in page
    assert r"a\x00b\x1b[31m\u202e" in page and not re.search("[\0\x1b\u202e]", page)


def test_changes_since_the_previous_run_are_listed(pages):
    assert "run 4 · 2026-03-01 02:30 UTC" in extract_text(pages["awkward_text"], "verdict")
    text = extract_text(pages["awkward_text"], "changes")
    assert "Since run 3, the selection has gained 120 pairs and lost 7." in text
    assert "Test BLEU stayed at 30.10. Dev BLEU went from 31.20 to 31.40." in text
    assert "fill a batch: 40 pairs" in text and text.count("120 7 40") == 1
    text = extract_text(pages["no_test_set"], "changes")
    assert "the same pairs as in run 1" in text and "Test" not in text and "far" not in text


def test_empty_selection_reports_no_gain(pages):
    text = extract_text(pages["nothing_tried"])
    assert "Nothing was selected" in text and "No batch was tried" in text
    assert "With the selection" not in text and "No translation of the test set changed" in text


def test_dev_scores_are_flagged_as_optimistic_without_a_test_set(pages):
    page = pages["no_test_set"]
    verdict_text = extract_text(page, "verdict")
    assert (
        "untested" in verdict_text
        and "optimistic" in verdict_text
        and "interval" not in verdict_text
    )
    assert "text of the dev set" in extract_text(page, "words")
    assert "budget 10%" in extract_text(page, "settings")


def test_the_metric_and_the_dev_sets_are_named(pages):
    page = pages["no_test_set"]
    assert "TER on the dev set, where lower is better" in extract_text(page, "curve")
    assert "one of the 2 dev sets" in extract_text(page, "trials")
    assert "chrF on the dev set, where higher is better" in extract_text(
        pages["many_corpora"], "curve"
    )


def test_corpus_and_licence_tables_are_truncated(pages):
    page = pages["many_corpora"]
    assert len(page) < len(pages["plain"]) + 30_000
    assert "4,970 other corpora 49,700 44,730 2,970 6.6% 99.0%" in extract_text(page, "corpora")
    assert "1,475 other licences 1,475 1,475 49.2% not stated 1,500 1,500 50.0%" in extract_text(
        page, "corpora"
    )
    assert "and 4,988 more" in extract_text(page, "settings")


def test_corpora_are_sorted_by_selected_fraction(case):
    sizes = {"large": (9000, 90), "small": (10, 9), "empty": (0, 0)}
    case.summary["pool"]["corpora"] = {
        name: build_corpus_counts(size, size) for name, (size, _) in sizes.items()
    }
    case.summary["selected"] |= {
        "pairs": 99,
        "corpora": {name: count for name, (_, count) in sizes.items()},
    }
    text = extract_text(case.render_html(), "corpora")
    assert "small 10 10 9 90.0% 9.1% large 9,000 9,000 90 1.0% 90.9% empty 0 0 0 0%" in text


def test_row_licences_override_corpus_licences(case):
    case.summary["pool"]["corpora"] = {"web": build_corpus_counts(9, 9, "CC-BY-NC, CC0")}
    licences = [
        {"licence": name, "pairs": count, "corpora": 1} for name, count in ((None, 1), ("CC0", 3))
    ]
    case.summary["selected"] |= {"pairs": 4, "corpora": {"web": 4}, "licences": licences}
    text = extract_text(case.render_html(), "corpora").partition("The selection by licence")[2]
    assert "CC0 1 3 75.0% not stated 1 1 25.0%" in text and "NC" not in text


def test_leak_and_near_duplicate_samples_show_the_matched_text(pages, case):
    text, pairs = (
        extract_text(pages["plain"], "funnel"),
        {row["pair_id"]: row for row in case.read_rows("pairs")},
    )
    leaks = [row for row in case.read_rows("rejected") if row["reason"] == "leak"]
    sampled_leaks = [row for row in leaks if f"{row['file']}, line {row['line']} " in text]
    assert sampled_leaks and all(
        f"the dev or test sentence: {row['matched']} " in text for row in sampled_leaks
    )
    near_duplicates = sorted(
        (row for row in case.read_rows("screened") if row["reason"] == "near_duplicate"), key=str
    )
    assert (
        "It matched the pair that stayed: {source} {target}".format(
            **pairs[near_duplicates[0]["matched"]]
        )
        in text
    )


def test_rejected_and_held_out_domain_rows_are_listed(pages):
    text = extract_text(pages["holdout_split"], "domain")
    assert "set aside 2 pairs of domain.train as one, and 1 as a test set" in text
    assert "draft: its translation is not confirmed" in text and "memory.tmx, line 5" in text
    assert "source 4 target 4 It matched the dev or test sentence: source 1" in text
    assert "31 test sentences with no near copy" in extract_text(pages["holdout_split"], "verdict")


def test_term_conflicts_include_a_glossary(pages):
    page = pages["holdout_split"]
    assert "node node 9 of 10 3 of 20 Add node" in extract_text(page, "terms")
    assert "domain.glossary=terms.csv" in " ".join(extract_pre_blocks(page, "recommendation"))
    assert extract_pre_blocks(page, "terms", "file") == ["qaa,qab\nnode,node"]
    assert "contradicts none" in extract_text(pages["plain"], "terms")


def test_technical_terms_are_defined_on_the_page(case):
    counts = dict.fromkeys(["maskable", "fused", "misspelt", "valid", "untranslatable"], 1)
    case.set_rows("unknown_words", [{"held_out": "test", "position": 0, "words": 9} | counts])
    page = case.render_html()
    for word in ("weight", "coverage", "maskable", "fused", "pool", "batch", "trial", "control"):
        assert f"<i>{word}</i>" in page, word
    sentence_count = case.read_rows("trials")[-1]["sentences"]
    assert f"Its gain is measured on {sentence_count} sentences" in extract_text(page, "trials")

import random
from collections import defaultdict

import pyarrow as pa
import pytest

import toy
from corpick.dedup.domain_text import add_token_columns
from corpick.models.alignment.aligner import align_words, train_aligner
from corpick.screening import many_translations
from corpick.screening.domain.consistent_terms import find_term_conflicts
from corpick.screening.domain.domain_pairs import AlreadyInDomain, ContradictsDomain
from corpick.screening.domain.glossary import Glossary
from corpick.screening.reasons import describe_reason, load_rule_class
from corpick.screening.rules import build_rules, get_reason
from corpick.settings.registry import CONFIGURED_RULES, SWITCHED_RULES
from corpick.settings.schema import ScreenSettings
from screened import apply_rule, build_pair_table, fit_rule, get_matched_texts

TERMS = [
    ("account", "Konto"),
    ("account", "Account"),
    ("account manager", "Kundenbetreuer"),
    ("book", "Buch"),
    ("delete", "löschen"),
    ("hard disk", "Festplatte"),
    ("disk space", "Speicherplatz"),
    ("IT", "EDV"),
    ("C++", "C++"),
]


@pytest.mark.parametrize("reason", SWITCHED_RULES | CONFIGURED_RULES)
def test_every_rule_is_registered_under_its_reason_with_a_description(reason):
    assert get_reason(object.__new__(load_rule_class(reason))) == reason
    assert describe_reason(reason) != describe_reason("users_rule")


def test_pair_rules_accept_empty_training_data_and_empty_input():
    rules = build_rules(ScreenSettings(misaligned=False, contradicts_domain=True))
    for rule in (fit_rule(rule) for rule in rules if not rule.group_sides):
        assert apply_rule(rule, []) == []
        assert apply_rule(rule, [("Good morning.", "Guten Morgen.")]) == [False]


def test_duplicates_and_contradictions_of_domain_pairs_fail():
    domain = [("Save 2 files", "2 Dateien sichern"), ("Save files", "Dateien ablegen")]
    pairs = [("Save 7 files.", "7 Dateien ablegen."), ("Save files", "Speichern"), ("Go", "Los")]
    duplicates = fit_rule(AlreadyInDomain(), domain=domain)
    contradictions = fit_rule(ContradictsDomain(), domain=domain)
    assert apply_rule(duplicates, pairs) == [True, False, False]
    assert apply_rule(contradictions, pairs) == [False, True, False]
    assert get_matched_texts(duplicates, pairs) == ["Save files", None, None]
    assert get_matched_texts(contradictions, pairs) == [None, "2 Dateien sichern", None]


@pytest.mark.parametrize(
    ("source", "target", "expected_term"),
    [
        ("Your accounts", "Ihre Bankkonten", None),
        ("The account", "Der Account", None),
        ("The account's chart", "Der Kontenplan", None),
        ("Your Accounts", "Ihre Kontakte", "account → Account / Konto"),
        ("Accounting of {account}", "Buchhaltung von {x}", None),
        ("Two account managers", "Zwei Kundenbetreuerinnen", None),
        ("The account manager", "Der Konto-Manager", "account manager → Kundenbetreuer"),
        ("Books were deleted", "Bücher wurden gelöscht", None),
        ("Books were deleted", "Bücher wurden entfernt", "delete → löschen"),
        ("hard disk space", "Festplattenspeicherplatz", None),
        ("hard disk space", "Festplattenraum", "disk space → Speicherplatz"),
        ("Do it in C", "Mach es so", None),
        ("Ask IT", "Frag dort", "IT → EDV"),
        ("Use C++.", "Nimm C.", "C++ → C++"),
    ],
)
def test_glossary_reports_the_term_whose_translation_is_missing(source, target, expected_term):
    rule = Glossary(TERMS, ("en", "de"))
    assert get_matched_texts(rule, [(source, target)]) == [expected_term]
    assert apply_rule(rule, [(source, target)]) == [bool(expected_term)]


@pytest.mark.parametrize(
    ("languages", "entry", "source", "valid_target", "invalid_target"),
    [
        ("en fr", "hard disk|disque dur", "hard disks", "les disques durs", "les disques"),
        ("en ru", "folder|папка", "with folders", "с папками", "с каталогами"),
        ("en zh", "node|节点", "Add nodes", "添加节点。", "添加点节。"),
        ("zh en", "节点|node", "添加节点。", "Add nodes", "Add points"),
        ("en qaa", "city|miasto", "two cities", "dwa miasta", "dwie wsie"),
    ],
)
def test_glossary_matches_inflections_in_other_languages(
    languages, entry, source, valid_target, invalid_target
):
    rule = Glossary([tuple(entry.split("|"))], tuple(languages.split()))
    assert apply_rule(rule, [(source, valid_target), (source, invalid_target)]) == [False, True]


def test_consistent_term_contradicted_by_the_selection_is_reported():
    languages, words = ("qaa", "qab"), toy.COMMON + toy.RARE + toy.OUT_OF_DOMAIN
    domain = add_token_columns(build_pair_table(toy.generate_pairs(0, 400, words)), languages)
    tokens = domain["source_tokens"], domain["target_tokens"]
    domain = domain.append_column("links", align_words(train_aligner(*tokens), *tokens).links)
    consistent_pairs = toy.generate_pairs(1, 60, words)

    def translate_differently(word):
        return "knoten" if word == "balin" else toy.translate_word(word)

    changed_pairs = toy.generate_pairs(2, 300, words, translate_differently)
    (conflict,) = find_term_conflicts(
        domain, build_pair_table(consistent_pairs + changed_pairs), languages
    )
    counts = [
        sum("balin" in source for source, _ in pairs) for pairs in (consistent_pairs, changed_pairs)
    ]
    assert (conflict.term, conflict.translation) == ("balin", "nilabch")
    assert (conflict.selected_agreeing, conflict.selected_pairs) == (counts[0], sum(counts))
    assert conflict.domain_agreeing == conflict.domain_pairs and "knoten" in conflict.example[1]
    assert find_term_conflicts(domain, build_pair_table(consistent_pairs), languages) == []
    assert find_term_conflicts(domain[:0], build_pair_table(consistent_pairs), languages) == []


def list_conflicts(domain, selection):
    """Return (term, translation) conflicts. `domain` rows are (source, target, link indices)."""
    pairs = add_token_columns(build_pair_table(domain), ("en", "de"))
    pairs = pairs.append_column("links", pa.array([bytes(row[2]) for row in domain]))
    conflicts = find_term_conflicts(pairs, build_pair_table(selection), ("en", "de"))
    return [(conflict.term, conflict.translation) for conflict in conflicts]


def test_a_word_consistent_only_in_one_phrase_is_not_a_term():
    phrase_pairs = [("context menu", "Kontextmenü", (0, 0, 1, 0))] * 20
    selection = [("in this context", "in diesem Zusammenhang")] * 10
    assert list_conflicts(phrase_pairs, selection) == []
    standalone_pairs = [("context", "Kontextmenü", (0, 0))] * 4
    assert list_conflicts(phrase_pairs + standalone_pairs, selection) == [
        ("context", "kontextmenü")
    ]


def test_a_translation_mostly_linked_to_another_word_is_ignored():
    mislinked_pairs = [("track", "Änderungen", (0, 0))] * 8
    selection = [("next track", "nächstes Stück")] * 10
    assert list_conflicts(mislinked_pairs, selection) == [("track", "änderungen")]
    assert (
        list_conflicts(mislinked_pairs + [("changes", "Änderungen", (0, 0))] * 40, selection) == []
    )


def test_the_parts_of_a_separable_verb_are_not_a_conflict():
    domain = [("select", "auswählen", (0, 0))] * 8
    assert list_conflicts(domain, [("Select a file.", "Wählen Sie eine Datei aus.")] * 10) == []
    selection = [("Select a file.", "Markieren Sie eine Datei aus der Liste.")] * 10
    assert list_conflicts(domain, selection) == [("select", "auswählen")]


def test_conflicts_are_deduplicated_by_stem():
    domain = [("node", "Node", (0, 0))] * 12 + [("nodes", "Nodes", (0, 0))] * 8
    assert list_conflicts(domain, [("node", "Knoten"), ("nodes", "Knoten")] * 12) == [
        ("node", "node")
    ]


def test_many_translations_matches_a_reference_count():
    rng = random.Random(0)
    rows = [
        (int(rng.paretovariate(1)) - 3, rng.randrange(90), rng.random() < 0.8) for _ in range(600)
    ]
    translations, ranks = defaultdict(set), defaultdict(dict)
    for sentence, translation, passed in rows:
        translations[sentence].add(translation)
        if passed:
            ranks[sentence].setdefault(translation, len(ranks[sentence]))
    limit = many_translations.MAX_OFFERED_TRANSLATIONS
    over_limit = {sentence for sentence in translations if len(translations[sentence]) > limit}
    expected = [
        passed
        and (key in over_limit or ranks[key][translation_key] >= many_translations.MAX_TRANSLATIONS)
        for key, translation_key, passed in rows
    ]
    rule, columns = many_translations.ManyTranslations(), map(list, zip(*rows, strict=True))
    pairs = pa.table([[""] * len(rows), *columns], rule.input_columns)
    assert rule.breaks(pairs).tolist() == expected
    assert 0 < len(over_limit) < len(translations)

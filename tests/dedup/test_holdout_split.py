import random

import pytest

import toy
from corpick.dedup.domain_text import read_domain
from corpick.errors import InputError
from corpick.pipeline.executor.inputs import Inputs
from corpick.settings import load_project

WORDS = toy.COMMON + toy.RARE + toy.OUT_OF_DOMAIN
CORPUS = toy.generate_pairs(1, 2000, WORDS)


@pytest.fixture
def build_project(tmp_path):
    def write_project(corpus, **files):
        for name, rows in (files | {"train": corpus, "pool": CORPUS[:1]}).items():
            toy.write_tsv(tmp_path / f"{name}.tsv", rows)
        domain = "".join(f'{name} = "{name}.tsv"\n' for name in ("train", *files))
        (tmp_path / "project.toml").write_text(
            f'source = "qaa"\ntarget = "qab"\nstore = "store"\n[domain]\n{domain}'
            '[pool]\npaths = ["pool.tsv"]\n'
        )
        return load_project(tmp_path / "project.toml")

    return write_project


def list_pairs(table):
    return list(zip(table["source"].to_pylist(), table["target"].to_pylist(), strict=True))


def read_held_out_sets(project):
    domain = read_domain(project)
    return list_pairs(domain.dev[0]), list_pairs(domain.test)


@pytest.mark.parametrize(("count", "size"), [(300, 30), (12_000, 1000)])
def test_held_out_size_scales_with_the_corpus_and_no_pair_is_lost(build_project, count, size):
    corpus = toy.generate_pairs(2, count, WORDS)
    domain = read_domain(build_project(corpus))
    assert len(domain.dev[0]) == len(domain.test) == size
    assert sorted(list_pairs(domain.train) + list_pairs(domain.set_aside)) == sorted(corpus)
    assert set(list_pairs(domain.dev[0]) + list_pairs(domain.test)) <= set(
        list_pairs(domain.set_aside)
    )
    assert domain.set_aside.schema == domain.train.schema


def test_the_split_is_order_independent_and_stable_under_growth(build_project):
    corpus = toy.generate_pairs(2, 13_200, WORDS)
    dev, test = read_held_out_sets(build_project(corpus[:12_000]))
    assert read_held_out_sets(build_project(random.Random(0).sample(corpus[:12_000], 12_000))) == (
        dev,
        test,
    )
    new_dev, new_test = map(set, read_held_out_sets(build_project(corpus)))
    assert len(new_dev & set(dev)) > 870 < len(new_test & set(test))
    assert not new_dev & set(test)
    assert not new_test & set(dev)


def test_near_duplicates_are_assigned_to_the_same_split(build_project):
    templates = "{}", "{} 12", "{} again", "<b>{}</b>"
    corpus = [
        (template.format(source), template.format(target))
        for source, target in CORPUS[:400]
        for template in templates
    ]
    group_ids = {pair: index // len(templates) for index, pair in enumerate(corpus)}
    domain = read_domain(
        build_project(corpus, mono=[(f"1. {source} too",) for source, _ in CORPUS[:400]])
    )
    train, dev, test = (
        {group_ids[pair] for pair in list_pairs(table)}
        for table in (domain.train, *domain.dev, domain.test)
    )
    assert len(train | dev | test) == len(train) + len(dev) + len(test)
    assert min(len(dev), len(test)) > 40
    assert len(domain.mono) == len(train)


def test_sentences_are_held_out_in_preference_to_terms(build_project):
    terms = [
        (f"{first_word} {second_word}", f"{second_word} {first_word}ch")
        for first_word in WORDS
        for second_word in WORDS
    ]
    dev, test = read_held_out_sets(build_project(terms + CORPUS))
    assert len(set(dev + test) & set(CORPUS)) > 0.9 * len(dev + test)


def test_the_sets_resemble_the_monolingual_text(build_project):
    in_domain = toy.generate_pairs(3, 600, toy.COMMON + toy.RARE)
    mono = [pair[:1] for pair in toy.generate_pairs(4, 300, toy.COMMON + toy.RARE)]
    dev, test = read_held_out_sets(
        build_project(in_domain + toy.generate_pairs(5, 1400, toy.OUT_OF_DOMAIN), mono=mono)
    )
    assert len(set(dev + test) & set(in_domain)) > 0.9 * len(dev + test)


def test_explicit_dev_and_test_sets_are_not_resplit(build_project):
    explicit_set = [(f"{source} again", f"{target} wieder") for source, target in CORPUS[:1000]]
    domain = read_domain(build_project(CORPUS, dev=explicit_set))
    assert (domain.test, len(domain.train), len(domain.set_aside)) == (None, len(CORPUS), 0)
    dev, test = read_held_out_sets(build_project(CORPUS, test=explicit_set))
    assert test == explicit_set
    assert len(dev) > 150
    assert not set(dev) & set(CORPUS[:1000])


def test_test_sentences_are_removed_from_the_dev_set(build_project):
    dev, test = CORPUS[:50], CORPUS[50:100]
    copies = [test[0], (f"{test[1][0].upper()}!", "other target"), ("other source", test[2][1])]
    domain = read_domain(
        build_project([*CORPUS, ("a b", "other target")], dev=dev + copies, test=test)
    )
    assert (list_pairs(domain.dev[0]), list_pairs(domain.test)) == (dev, test)
    assert domain.count_leaks("domain.dev") == 3 and list_pairs(domain.train) == CORPUS[100:]
    with pytest.raises(InputError, match=r"every pair of domain\.dev is in domain\.test"):
        read_domain(build_project(CORPUS, dev=test, test=test))


def test_removed_dev_pairs_change_the_fingerprint_of_the_same_file(build_project):
    states = (
        Inputs(build_project(CORPUS, dev=CORPUS[:50], test=CORPUS[start:100])).get_setting_state(
            "domain.dev"
        )
        for start in (49, 50, 51)
    )
    assert next(states) != next(states) == next(states)


def test_test_sentences_are_removed_from_the_coverage_text(build_project, tmp_path):
    build_project(CORPUS, dev=CORPUS[:50], test=CORPUS[50:100])
    lines = [CORPUS[50][0], f"{CORPUS[51][0]} too", "a sentence to translate"]
    toy.write_tsv(tmp_path / "text.txt", zip(lines))
    domain = read_domain(load_project(tmp_path / "project.toml", ["coverage.text=text.txt"]))
    assert domain.to_translate.to_pylist() == lines[2:]


def test_a_corpus_too_small_to_split_raises_unless_rank_only(build_project):
    with pytest.raises(InputError, match=r"has 99 different .* give domain\.dev"):
        read_domain(build_project(CORPUS[:99] * 3))
    assert len(Inputs(build_project(CORPUS[:99]), rank_only=True).domain.train) == 99
    template = [(f"Delete row {index}", f"Zeile {index} löschen") for index in range(300)]
    with pytest.raises(InputError, match="near copies of one another"):
        read_domain(build_project(template))


def test_the_dev_fingerprint_changes_only_with_the_dev_set(build_project):
    def get_dev_state(corpus):
        return Inputs(build_project(corpus)).get_setting_state("domain.dev")

    assert (
        get_dev_state(CORPUS)
        == get_dev_state([*CORPUS, ("term", "Begriff")])
        != get_dev_state(CORPUS[:1500])
    )

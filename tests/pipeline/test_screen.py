"""The stage `screen` on real executors: rules across pairs, a glossary and the user's classes."""

import json
from collections import Counter

import pytest

import toy
from corpick.cli.main import main
from corpick.cli.terminal.progress import TerminalProgress
from corpick.errors import InputError
from corpick.pipeline.updating import update_store
from corpick.screening.many_translations import MAX_TRANSLATIONS
from corpick.settings import load_project
from processes import ROOT

PAGE = (ROOT / "docs/screening.md").read_text().split("## Your own rules")[1]
SNIPPET, SETTINGS = (PAGE.split(f"```{kind}\n")[1].split("```")[0] for kind in ("python", "toml"))
GOOD = toy.generate_pairs(5, 200, toy.COMMON + toy.RARE)
HEAD = "import corpick\nclass Mine(corpick.Rule):\n"


def run_screen_stage(project, *overrides):
    snapshot = update_store(load_project(project.file, overrides), "screen", TerminalProgress())
    return project.read_rows("screened"), snapshot.records["screen"].warnings


def get_stale_reason(project, capsys, *arguments):
    capsys.readouterr()
    assert main(["status", str(project.file), "--json", *arguments]) == 0
    stages = json.loads(capsys.readouterr().out)["stages"]
    return next(step["why"] for step in stages if step["stage"] == "screen")


def test_group_rules_glossary_and_documented_plugin_rule_set_reason_and_matched(
    spark, tmp_path, capsys
):
    unrelated = toy.generate_pairs(6, 70, toy.OUT_OF_DOMAIN)
    domain_pairs = toy.generate_pairs(1, 50, toy.COMMON)
    pool = {
        "good": GOOD,
        "flood": [(unrelated[0][0], target) for _, target in unrelated[10:]],
        "several": [(source, unrelated[1][1]) for source, _ in unrelated[2:10]],
        "own": [(f"{source}!", f"{target}!") for source, target in domain_pairs[:3]],
        "twin": [(f"{GOOD[0][0]}.", f"{GOOD[0][1]}.")],
        "term": [("balin node belin", "nilabch knoten nilebch")],
        "informal": [("balin bilin belin", "nilabch du nilebch")],
    }
    project = toy.ToyProject(
        tmp_path, pool, f"{SETTINGS}misaligned = false\nwrong_length = false\n"
    )
    (tmp_path / "tone.py").write_text(SNIPPET)
    (tmp_path / "terms.csv").write_text("source,target\nnode,Node\ndraft,\n")
    glossary = "domain.glossary=terms.csv"
    rows, warnings = run_screen_stage(project, glossary)
    (duplicate,) = (row for row in rows if row["reason"] == "near_duplicate")
    (original,) = (
        row for row in project.read_rows("offers") if row["pair_id"] == duplicate["matched"]
    )
    assert {original["source"], duplicate["source"]} == {GOOD[0][0], f"{GOOD[0][0]}."}
    verdicts = Counter(
        (row["corpus"], row["reason"], row["matched"]) for row in rows if row is not duplicate
    )
    assert verdicts == {
        ("flood", "many_translations", unrelated[0][0]): 60,
        ("several", "many_translations", unrelated[1][1]): 8 - MAX_TRANSLATIONS,
        **{("own", "already_in_domain", source): 1 for source, _ in domain_pairs[:3]},
        ("term", "glossary", "node → Node"): 1,
        ("informal", "informal", None): 1,
    }
    assert sum("60 of the 60 pairs offered from flood" in message for message in warnings) == 1
    assert sum('"draft"' in message for message in warnings) == 1

    def get_reason():
        return get_stale_reason(project, capsys, f"--set={glossary}")

    (tmp_path / "tone.py").write_text(f"# A comment\n{SNIPPET}")
    assert get_reason() is None
    (tmp_path / "terms.csv").write_text("source,target\nnode,Knoten\n")
    assert get_reason() == "domain.glossary changed"
    (tmp_path / "tone.py").write_text(f"{SNIPPET}\nraise SystemExit('imported')")
    assert get_reason() == "domain.glossary, a rule's code changed"

    for body, message in [("[0] * len(pairs)", "True or False for each"), ("1 / 0", "ZeroDiv")]:
        (tmp_path / "tone.py").write_text(f"{HEAD}    def breaks(self, pairs): return {body}\n")
        with pytest.raises(InputError, match=message):
            run_screen_stage(project, 'screen.rules=["tone:Mine"]')


@pytest.mark.parametrize(
    ("setting", "text", "message"),
    [
        ('screen.rules=["mine:Mine"]', f"{HEAD}    pass", "needs a method breaks"),
        ('screen.rules=["mine:Mine"]', "class Mine: pass", "subclass of corpick.Rule"),
        ('screen.rules=["mine:Mine"]', f"{HEAD}    reason, breaks = 'markup', len", "has a reason"),
        ('screen.rules=["other:Mine"]', "", "no module other"),
        ("screen.patterns=['a(?=b)']", "", "screen.patterns: a(?=b)"),
        ("domain.glossary=mine.tsv", "a\tb\nc\nd\te\n", "mine.tsv:2: wrong_columns"),
        ("domain.glossary=mine.tsv", "a\t\n", "no term with a translation"),
    ],
)
def test_invalid_rule_settings_fail_before_the_store_is_created(
    tmp_path, capsys, setting, text, message
):
    project = toy.ToyProject(tmp_path, {"good": GOOD})
    for name in ("mine.py", "mine.tsv"):
        (tmp_path / name).write_text(text)
    assert project.run_command(setting) == 2
    assert message in capsys.readouterr().err and not project.store.exists()

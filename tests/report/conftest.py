"""The toy run's snapshot, and variations of its summary, tables and translations."""

import copy
import json
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from pyarrow import feather

from corpick.dedup.domain_text import add_token_columns, read_domain
from corpick.report.page import render_report
from corpick.settings import load_project
from corpick.store.snapshot import Snapshot, open_snapshot
from report.builders import build_corpus_counts, build_gain

MARKUP = "</title></style><img src=x><script>document.title=1</script> $\\bad{$ {{7*7}} &amp; \"'"
ARABIC, CHINESE = "افتح الملف ثم احفظه (مرتين).", "请先打开文件，然后保存。"
LONG_TEXT = "w" * 100_000


@dataclass(frozen=True)
class PatchedSnapshot(Snapshot):
    table_overrides: dict = field(default_factory=dict)

    def open_table(self, name):
        return self.table_overrides.get(name) or super().open_table(name)


class ReportCase:
    """The inputs of `render_report`. `summary` is the JSON that the snapshot decodes."""

    def __init__(self, project, directory):
        snapshot = open_snapshot(project.store)
        self.snapshot = PatchedSnapshot(snapshot.root, copy.deepcopy(snapshot.records))
        self.summary = self.snapshot.records["publish"].result["summary"]
        self.project, self.directory = load_project(project.file), directory
        self.domain = read_domain(self.project)
        self.changes = self.validation = None

    def read_rows(self, name):
        return self.snapshot.open_table(name).to_table().to_pylist()

    def set_rows(self, name, rows):
        schema = self.snapshot.open_table(name).schema
        self.snapshot.table_overrides[name] = ds.dataset(pa.Table.from_pylist(rows, schema))

    def set_translations(self, translations):
        self.override_file("evaluate", "translations.json").write_text(json.dumps(translations))

    def override_file(self, stage, name):
        self.snapshot.records[stage].files[name] = str(self.directory / name)
        return self.directory / name

    def set_screen(self, **values):
        settings = self.project.settings
        settings = replace(settings, screen=replace(settings.screen, **values))
        self.project = replace(self.project, settings=settings)

    def render_html(self):
        return render_report(
            self.snapshot, self.domain, self.changes, None, self.validation, project=self.project
        )


def inject_edge_case_text(case):
    """Set the user-supplied text of `case` to markup, long, non-Latin and control characters."""
    texts = [MARKUP, ARABIC, CHINESE, LONG_TEXT, "a\0b\x1b[31m\u202e"]
    for name in ("pairs", "rejected"):
        rows = sorted(case.read_rows(name), key=lambda row: row["pair_id"] or "")
        for index, row in enumerate(rows):
            row.update(
                source=texts[index % 5], target=texts[(index + 1) % 5], file=f"file {MARKUP}"
            )
            row.update(matched=f"matched {MARKUP}")
        case.set_rows(name, rows)
    case.project = replace(case.project, file_name="-it's  <b> $(my) ä.toml")
    test = pa.table({"source": texts, "target": [f"{text} a b c d" for text in texts]})
    case.domain = replace(case.domain, test=add_token_columns(test, ("qaa", "qab")))
    case.set_translations({"baseline": texts, "selected": test["target"].to_pylist()})
    summary, names = case.summary, [f"corpus {text}" for text in texts]
    summary["test"]["sentences"] = len(texts)
    counts = build_corpus_counts(123_456_789, 123_456_789, f"licence {MARKUP}")
    summary["pool"]["corpora"] = dict.fromkeys(names, counts)
    summary["selected"]["corpora"] = dict.fromkeys(names, summary["selected"]["pairs"] // 5)
    summary["warnings"] = [f"warning {MARKUP}", LONG_TEXT, "see s3a://key:SECRET@bucket/a.tsv"]
    summary["settings"]["store"] = "https://me:SE/CR@ET-SECRET@example.org/store?sig=SECRET"
    summary["settings"]["spark"] = {"spark.hadoop.fs.s3a.secret.key": "SECRET"}
    summary["settings"]["pool"]["paths"] = [{"path": (f"path {text}",)} for text in texts]
    summary |= {"run": 4, "time": "2026-03-01T02:30:00Z", "pending": {"pairs": 40}}
    change_counts = {"added": 120, "removed": 7, "pending": 40}
    quality = {"dev": {"from": 31.2, "to": 31.4}, "test": {"from": 30.1, "to": 30.1}}
    corpora = {f"changed {MARKUP}": change_counts}
    case.changes = {"from": 3, "to": 4, **change_counts, "corpora": corpora, "quality": quality}


def remove_trials(case):
    summary = case.summary
    for name in ("trials", "selected", "batches", "offers", "screened"):
        case.set_rows(name, [])
    case.set_rows("curve", [row for row in case.read_rows("curve") if row["point"] == 0])
    summary |= {"trials": 0, "offered": {"pairs": 0}, "screened": {}}
    summary["selected"] = {"pairs": 0, "words": 0, "batches": [], "corpora": {}}
    del summary["test"]["random"], summary["test"]["top"]
    case.set_translations(dict.fromkeys(("baseline", "selected"), ["same"] * len(case.domain.test)))


def remove_test_set(case):
    """Remove the test set of `case`, and use TER, perplexity and two separately tried dev sets."""
    summary = case.summary
    case.domain = replace(case.domain, test=None, dev=case.domain.dev * 2)
    case.set_translations({})
    summary["test"] = None
    summary["dev"] = {name: summary["dev"][name] for name in ("baseline", "selected")}
    summary["settings"]["select"] |= {"metric": "ter", "budget": {"amount": 10.0, "unit": "%"}}
    summary["settings"]["rank"]["method"] = "perplexity"
    scores = {row["pair_id"]: row["perplexity"] for row in case.read_rows("scores")}
    for name in ("scores", "selected"):
        case.set_rows(
            name, [row | {"score": scores[row["pair_id"]]} for row in case.read_rows(name)]
        )
    first_trials = [row | {"dev_set": 1} for row in case.read_rows("trials")]
    second_trials = [
        row | {"dev_set": 2, "trial": row["trial"] + len(first_trials)} for row in first_trials
    ]
    case.set_rows("trials", first_trials + second_trials)
    change_counts = {"added": 0, "removed": 0, "pending": 0}
    quality = {"dev": {"from": 31.2, "to": 31.2}, "test": None}
    case.changes = {
        "from": 1,
        "to": 2,
        **change_counts,
        "corpora": {"far": change_counts},
        "quality": quality,
    }


def add_many_corpora(case):
    summary, names = case.summary, [f"corpus {number}" for number in range(5000)]
    summary["pool"]["corpora"] = {
        name: build_corpus_counts(10, 9, f"licence of {name}" if index % 2 else None)
        for index, name in enumerate(names)
    }
    summary["selected"] |= {"pairs": 3000, "corpora": dict.fromkeys(names[:3000], 1)}
    summary["pool"] |= {"read": 123_456_789, "kept": 100_000_000}
    for name in ("trials", "curve"):
        case.set_rows(
            name, [row | {"pairs": row["pairs"] * 100_000} for row in case.read_rows(name)]
        )
    summary["settings"]["pool"]["paths"] = [{"path": [name]} for name in names]
    summary["settings"]["select"] |= {"never": names, "metric": "chrf"}
    summary["warnings"] = names
    change_counts = {"added": 1, "removed": 0, "pending": 0}
    quality = {"dev": {"from": 1.0, "to": 2.0}, "test": None}
    corpora = dict.fromkeys(names, change_counts)
    case.changes = {"from": 1, "to": 2, **change_counts, "corpora": corpora, "quality": quality}


def add_validation(case):
    """Add validation rows to `case`: the selection gains 3 BLEU and 2 over the control."""

    def build_row(system, bleu, **gains):
        sizes = dict.fromkeys(["pairs", "tokens", "long_pairs"], 1_000_000 if gains else 0)
        gains_by_baseline = {
            name: dict.fromkeys(["bleu", "chrf"], build_gain(gains[name])) for name in gains
        }
        return sizes | {
            **{
                "system": system,
                "bleu": bleu,
                "chrf": 50,
                "over": gains_by_baseline,
                "seeds": [{}] * 3,
            },
            **{"domain_pairs": 0, "long_sentences": 2, "seconds": 1, "signatures": {}},
            **{"trainer": MARKUP, "tokens_asked": 9, "scored_on": "test", "sentences": 40},
        }

    case.validation = [
        build_row("untouched", 20),
        build_row("selected", 25, untouched=5, random=4),
        build_row("random", 21, untouched=1),
        build_row("domain", 30, untouched=10) | {"pairs": 50},
        build_row("domain+selected", 33, domain=3, **{"domain+random": 2}),
        build_row("domain+random", 31, domain=1),
    ]


def add_dev_regression(case):
    case.summary |= {"run": 5, "dev_fall": build_gain(-4.3) | {"run": 3}}


def remove_domain_pairs(case):
    """Change `case` to the run of a project that has only `domain.mono`."""
    case.domain = replace(case.domain, train=case.domain.train[:0], dev=(), test=None)
    case.set_rows("trials", [])
    case.set_rows("curve", [])
    case.summary |= {"dev": None, "test": None, "weights": None, "trials": 0, "warnings": []}
    case.summary["domain"] |= {"train": 0, "mono": 500}
    case.summary["selected"] |= {"proven": False, "stopped_by": "budget"}
    del case.snapshot.records["evaluate"]


def add_holdout_split(case):
    """Add a holdout split, rejected domain rows and a term conflict to `case`."""
    case.summary["domain"]["set_aside"] = {"dev": 2, "test": 1, "near_copies": 1}
    case.summary["test"]["novel"]["sentences"] = 31
    reasons = ["set_aside_dev", "set_aside_dev", "set_aside_test", "set_aside_copy", "draft"]
    rows = [
        {"setting": "domain.train", "file": "memory.tmx", "line": index, "reason": reason}
        | {"source": f"source {index}", "target": f"target {index}"}
        for index, reason in enumerate(reasons, 1)
    ]
    rows[3]["matched"] = "source 1"
    case.set_rows("domain_rejected", rows)
    domain_pairs = pa.table({"source": ["Node"] * 10, "target": ["Node"] * 9 + ["Punkt"]})
    domain_pairs = add_token_columns(domain_pairs, ("qaa", "qab")).append_column(
        "links", pa.array([b"\0\0"] * 10)
    )
    feather.write_feather(domain_pairs, case.override_file("aligner", "domain.arrow"))
    selected = case.read_rows("selected")
    for index, row in enumerate(selected[:20]):
        row.update(
            source=f"Add node {index}", target=f"{'Knoten' if index > 2 else 'Node'} {index}"
        )
    case.set_rows("selected", selected)


def remove_optional_keys(case):
    """Delete the optional keys from `case.summary`."""
    summary, settings = case.summary, case.summary["settings"]
    for section, keys in (
        (summary, "dev_fall"),
        (summary["selected"], "proven stopped_by"),
        (summary["test"], "novel"),
        (summary["domain"], "set_aside"),
        (settings, "neural export"),
        (settings["domain"], "glossary"),
        (settings["screen"], "personal_data patterns"),
        (settings["select"], "judge folds unproven size max_drop order"),
    ):
        for key in keys.split():
            del section[key]


VARIATIONS = {
    "awkward_text": inject_edge_case_text,
    "nothing_tried": remove_trials,
    "no_test_set": remove_test_set,
    "many_corpora": add_many_corpora,
    "validated": add_validation,
    "dev_regression": add_dev_regression,
    "untested": remove_domain_pairs,
    "holdout_split": add_holdout_split,
    "minimal_summary": remove_optional_keys,
}


@pytest.fixture
def validated_case(case):
    add_validation(case)
    return case


@pytest.fixture
def untested_case(case):
    remove_domain_pairs(case)
    return case


@pytest.fixture
def case(default_run, tmp_path):
    return ReportCase(default_run, tmp_path)


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def pages(default_run, tmp_path_factory):
    html_by_name = {"plain": ReportCase(default_run, None).render_html()}
    for name, apply_variation in VARIATIONS.items():
        case = ReportCase(default_run, tmp_path_factory.mktemp("report"))
        apply_variation(case)
        html_by_name[name] = case.render_html()
    return html_by_name

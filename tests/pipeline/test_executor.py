"""Planning, running and guarding stages, with small stages that need no JVM."""

from dataclasses import dataclass, replace

import pytest

import toy
from corpick.cli.terminal.progress import TerminalProgress
from corpick.pipeline.executor.context import UndeclaredInputError, Workspace
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.executor.plan import build_plan, get_stage_weights
from corpick.pipeline.executor.runner import run_steps
from corpick.pipeline.executor.stage import Loop, Stage
from corpick.settings import Entry, load_project
from corpick.store.directory import open_store
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.stage_results import CorpusMetadata, ReadResult, TuneResult


def list_corpora(context):
    states = context.inputs.pool_state
    return ReadResult({name: CorpusMetadata(state, [], None) for name, state in states.items()})


def count_corpora(context):
    corpus_count = len(context.get_result(ReadResult).corpora)
    context.write_table("counts", [{"batch": corpus_count, "cells": b""}])


STAGES = [
    Stage("read", list_corpora, "working", 1, reads_pool=True),
    Stage("count", count_corpora, "working", 1, ["read"], ["rank.order"], ["counts"]),
    Stage("tune", lambda _: TuneResult([], 0), "working", 1, ["read"], frozen=True),
    Stage("last", lambda context: None, "working", 1, ["count"]),
]


@pytest.fixture
def project(tmp_path):
    return toy.ToyProject(tmp_path, {"a": toy.generate_pairs(5, 5, toy.COMMON)})


def run_stages(project, stages=STAGES, *overrides):
    """Run `stages` with `overrides`, and return the names of those that ran, space-separated."""
    inputs, stage_names = Inputs(load_project(project.file, overrides)), []

    class RecordingProgress(TerminalProgress):
        def begin_stage(self, stage, description):
            stage_names.append(stage)

    with open_store(project.store) as store:
        steps, progress = build_plan(stages, inputs, store.snapshot, False), RecordingProgress()
        progress.plan_stages(get_stage_weights(steps))
        run_steps(steps, Workspace(inputs, store, progress), False)
    return " ".join(stage_names)


def test_a_change_propagates_only_while_stage_outputs_change(project):
    assert run_stages(project) == "read count tune last"
    assert run_stages(project) == ""
    toy.write_tsv(project.directory / "pool/a.tsv", [("edited", "line")])
    assert run_stages(project) == "read count"
    toy.write_tsv(project.directory / "pool/b.tsv", [("new", "corpus")])
    assert run_stages(project) == "read count last"
    assert run_stages(project, STAGES, "rank.method=random") == ""
    assert run_stages(project, STAGES, "rank.order=2") == "count last"


def test_a_loop_repeats_its_stages_until_it_returns_no_record(project):
    def count_iterations(context):
        context.write_table("counts", [{"batch": len(iterations), "cells": b""}])

    def get_next_record(snapshot):
        iterations.append(snapshot.records["count"])
        return iterations[-1] if len(iterations) < 3 else None

    read, count, tune, last = STAGES
    iterations, loop = [], Loop("count", get_next_record)
    stages = [read, replace(count, run_stage=count_iterations), replace(last, loop=loop), tune]
    assert run_stages(project, stages) == "read count last count last count last tune"


@pytest.mark.parametrize(
    ("access", "resource"),
    [
        (lambda context: context.settings.rank.method, "the setting rank.method"),
        (lambda context: context.settings.decoder, "the setting decoder"),
        (lambda context: context.get_result(TuneResult), "the result of tune"),
        (lambda context: context.get_result(ReadResult), "the result of read"),
        (lambda context: context.list_parts("scores"), "the table scores"),
        (lambda context: context.write_table("counts", []), "the table counts to write"),
        (lambda context: context.get_file("target.lm"), "the file target.lm"),
        (lambda context: context.raw_domain, "the domain's text"),
        (lambda context: context.held_out, "the held-out sets"),
        (lambda context: context.inputs, "the project's files"),
        (lambda context: context.workspace, "the whole workspace"),
    ],
)
def test_a_stage_cannot_use_what_it_did_not_declare(project, access, resource):
    def run_last_stage(context):
        assert context.settings.rank.order == 3 and len(context.read_table("counts")) == 1
        access(context)

    with pytest.raises(UndeclaredInputError, match=f"The stage last uses {resource},"):
        run_stages(project, [*STAGES[:-1], replace(STAGES[-1], run_stage=run_last_stage)])


def test_a_new_field_changes_no_fingerprint_while_it_is_unset():
    @dataclass(frozen=True)
    class ExtendedEntry(Entry):
        keep: tuple[str, ...] = ()

    old_entry, unset_entry, set_entry = (
        Entry(("a",)),
        ExtendedEntry(("a",)),
        ExtendedEntry(("a",), keep=("url",)),
    )
    assert (
        compute_fingerprint(old_entry)
        == compute_fingerprint(unset_entry)
        != compute_fingerprint(set_entry)
    )
    assert len({compute_fingerprint({"n": value}) for value in (None, 0, 1, "0", [0])}) == 5

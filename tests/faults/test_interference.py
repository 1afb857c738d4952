"""Concurrent runs, signals, full or read-only disks, and inputs that change during a run."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import pytest

import toy
from corpick.cli.terminal.progress import TerminalProgress
from corpick.errors import InputError
from corpick.pipeline.updating import update_store
from corpick.settings import load_project
from corpick.store import lease
from corpick.store.directory import open_store
from corpick.store.manifest import read_manifest
from processes import start_run


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.long
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_second_run_names_the_holder_and_a_signal_stops_it(
    stale_project, tmp_path, capsys, stop_signal
):
    project = stale_project.copy_to(tmp_path)
    with start_run(project) as first_run:
        first_run.wait_for_output("  read     ")
        assert project.run_command() == 2
        assert f"in use by another run: process {first_run.popen.pid} " in capsys.readouterr().err
        first_run.wait_for_output("  ingest   ")
        os.killpg(first_run.popen.pid, stop_signal)
        assert first_run.wait_for_exit() == 1
    assert first_run.log.splitlines()[-1].startswith("corpick: interrupted"), first_run.log
    assert "Traceback" not in first_run.log
    assert project.read_result() == stale_project.read_result()
    assert not read_manifest(project.store).holder


@pytest.mark.long
def test_sigint_during_the_read_stage_prints_one_line(tmp_path):
    project = toy.ToyProject(tmp_path, {"large": toy.generate_pairs(5, 1000, toy.COMMON) * 300})
    with start_run(project) as process:
        process.wait_for_output("  read     ")
        while not any(project.store.glob("tables/origins/*.parquet")):
            assert process.popen.poll() is None
            time.sleep(0.01)
        os.killpg(process.popen.pid, signal.SIGINT)
        assert process.wait_for_exit() == 1
    [_, last_line] = process.log.splitlines()
    assert last_line.startswith("corpick: interrupted")


@pytest.mark.long
def test_run_with_an_expired_lease_cannot_publish(stale_project, tmp_path, monkeypatch):
    project = stale_project.copy_to(tmp_path)
    monkeypatch.setattr(lease, "TIMEOUT_SECONDS", 3)
    with start_run(project) as first_run:
        first_run.wait_for_output("  publish  ")
        first_run.popen.send_signal(signal.SIGSTOP)
        with open_store(project.store):
            first_run.popen.send_signal(signal.SIGCONT)
            assert first_run.wait_for_exit() == 1
    assert "lost its lease" in first_run.log and "Traceback" not in first_run.log
    assert (
        project.read_result() == stale_project.read_result() and project.read_summary()["run"] == 1
    )


@pytest.mark.parametrize("free_kib", [0, 64])
def test_full_disk_keeps_the_published_result(stale_project, small_disk, capsys, free_kib):
    project = stale_project.copy_to(small_disk)
    with (small_disk / "filler").open("wb", buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(4096))
        filler.truncate(filler.tell() - 1024 * free_kib)
    assert project.run_command() == 1
    assert "The disk is full" in capsys.readouterr().err
    assert project.read_result() == stale_project.read_result()
    assert project.read_summary() == stale_project.read_summary()


def test_read_only_store_is_reported(stale_project, small_disk, capsys):
    project = stale_project.copy_to(small_disk)
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert project.run_command() == 2
    assert "cannot write to the store: Read-only file system" in capsys.readouterr().err
    assert project.read_result() == stale_project.read_result()


def test_input_modified_during_the_read_is_reported(stale_project, tmp_path):
    project = stale_project.copy_to(tmp_path)

    class FileRewritingProgress(TerminalProgress):
        def begin_stage(self, stage, description):
            toy.write_tsv(tmp_path / "pool/new.tsv", toy.generate_pairs(8, 100, toy.COMMON))

    with pytest.raises(InputError, match=r"new\.tsv changed while it was being read"):
        update_store(load_project(project.file), "publish", FileRewritingProgress())
    assert project.read_result() == stale_project.read_result()
    assert read_manifest(project.store).stages == read_manifest(stale_project.store).stages

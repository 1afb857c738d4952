import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from corpick.errors import CorpickError
from corpick.store import lease
from corpick.store.lease import Lease, StoreInUseError
from corpick.store.manifest import read_manifest, write_manifest


@pytest.fixture(autouse=True)
def shorten_heartbeat_interval(monkeypatch):
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.05)


def stop_heartbeat(held_lease):
    held_lease._released.set()
    held_lease._heartbeat_thread.join()


def test_one_of_many_concurrent_runs_acquires_the_lease(tmp_path):
    barrier = threading.Barrier(8)

    def try_acquire(_):
        barrier.wait()
        try:
            return Lease(tmp_path)
        except StoreInUseError:
            return None

    with ThreadPoolExecutor(8) as executor:
        [held_lease] = filter(None, executor.map(try_acquire, range(8)))
    held_lease.release()
    Lease(tmp_path).release()


def test_remote_holder_without_heartbeat_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "TIMEOUT_SECONDS", 0.3)
    holder = {"machine": "elsewhere", "host": "elsewhere", "pid": 1, "user": "etl", "since": "then"}
    write_manifest(tmp_path, replace(read_manifest(tmp_path), number=1, holder=holder, runs=[4]))
    held_lease = Lease(tmp_path)
    assert held_lease.manifest.runs == [4] and held_lease.manifest.holder != holder
    held_lease.release()
    assert read_manifest(tmp_path).holder is None


@pytest.mark.parametrize("commit_count", [0, 1, 3])
def test_replaced_holder_cannot_commit(tmp_path, monkeypatch, commit_count):
    monkeypatch.setattr(lease, "TIMEOUT_SECONDS", 0.3)
    stop_heartbeat(old_lease := Lease(tmp_path))
    new_lease = Lease(tmp_path)
    for _ in range(commit_count):
        new_lease.commit_manifest(runs=[])
    with pytest.raises(CorpickError, match="lost its lease"):
        old_lease.commit_manifest(runs=[99])
    old_lease.release()
    assert read_manifest(tmp_path) == new_lease.manifest
    new_lease.commit_manifest(runs=[1])
    new_lease.release()
    assert read_manifest(tmp_path).runs == [1]


def test_recreating_a_deleted_manifest_number_acquires_no_lease(tmp_path, monkeypatch):
    """A slow run reads a manifest with no holder. Before it writes, another run commits."""
    unheld_manifest, held_lease = read_manifest(tmp_path), Lease(tmp_path)
    held_lease.commit_manifest(runs=[1])
    monkeypatch.setattr(Lease, "_wait_until_free", lambda self: unheld_manifest)
    with pytest.raises(StoreInUseError):
        Lease(tmp_path)
    held_lease.commit_manifest(runs=[1, 2])
    held_lease.release()
    assert read_manifest(tmp_path).runs == [1, 2]

"""The lease, through a proxy that drops, delays and repeats requests."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from corpick.errors import CorpickError, InputError
from corpick.io.filesystem.paths import list_files, parse_path
from corpick.store import lease
from corpick.store.directory import open_store
from corpick.store.lease import Lease, StoreInUseError
from corpick.store.manifest import read_manifest
from s3_server import DROP, S3Request, build_error_response

pytestmark = pytest.mark.cluster

ROOT = parse_path("s3a://bucket/team/store")


@pytest.fixture(autouse=True)
def minimise_retries(monkeypatch, s3):
    """Minimises client retries, so that a short outage has the effect of a long one."""
    import s3fs

    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.05)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 2)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")


def is_commit(request):
    return "if-none-match" in request.headers and not request.key.endswith(".draft")


@pytest.mark.parametrize("reply", [DROP, build_error_response(503, "ServiceUnavailable")])
def test_holder_keeps_lease_through_outage(s3, reply):
    held_lease, failure_semaphore, heartbeat_sent = (
        Lease(ROOT),
        threading.Semaphore(0),
        threading.Event(),
    )

    def detect_heartbeat(request):
        upstream_response = request.send_upstream()
        if request.method == "PUT" and request.key.endswith("heartbeat"):
            heartbeat_sent.set()
        return upstream_response

    s3.forward_request = lambda request: failure_semaphore.release() or reply
    with ThreadPoolExecutor(1) as executor:
        commit_future = executor.submit(held_lease.commit_manifest, runs=[7])
        for _ in range(20):
            assert failure_semaphore.acquire(timeout=30)
        s3.forward_request = detect_heartbeat
        commit_future.result()
    assert heartbeat_sent.wait(30)
    with pytest.raises(StoreInUseError):
        Lease(ROOT)
    held_lease.release()
    assert (read_manifest(ROOT).runs, read_manifest(ROOT).holder) == ([7], None)


def test_permanent_outage_raises_os_error(s3, monkeypatch):
    monkeypatch.setattr(lease, "TIMEOUT_SECONDS", 0.5)
    held_lease = Lease(ROOT)
    s3.forward_request = lambda request: build_error_response(503, "ServiceUnavailable")
    with pytest.raises(OSError, match="s3a://bucket/team/store/manifest"):
        held_lease.commit_manifest(runs=[7])
    held_lease.release()


@pytest.mark.parametrize("fault", ["reply lost", "request repeated"])
def test_retried_conditional_write_succeeds(s3, fault):
    seen_keys = set()

    def inject_fault(request):
        reply = request.send_upstream()
        if not is_commit(request) or request.key in seen_keys:
            return reply
        seen_keys.add(request.key)
        return DROP if fault == "reply lost" else request.send_upstream()

    s3.forward_request = inject_fault
    held_lease = Lease(ROOT)
    held_lease.commit_manifest(runs=[7])
    held_lease.release()
    assert (len(seen_keys), read_manifest(ROOT).runs, read_manifest(ROOT).holder) == (3, [7], None)


def test_requests_replayed_after_release_do_not_affect_next_holder(s3):
    delayed_requests = []
    s3.forward_request = lambda request: delayed_requests.append(request) or request.send_upstream()
    Lease(ROOT).release()
    s3.forward_request = S3Request.send_upstream
    held_lease = Lease(ROOT)
    for request in delayed_requests:
        request.send_upstream()
        held_lease.require_held()
    held_lease.commit_manifest(runs=[7])
    held_lease.release()
    assert read_manifest(ROOT).runs == [7]


def test_partitioned_holder_cannot_commit_after_takeover(s3, monkeypatch):
    old_lease, commit_sent, commit_unblocked = Lease(ROOT), threading.Event(), threading.Event()

    def inject_fault(request):
        if request.method == "PUT" and request.key.endswith("heartbeat"):
            return build_error_response(503, "ServiceUnavailable")
        if is_commit(request) and not commit_sent.is_set():
            commit_sent.set()
            commit_unblocked.wait()
        return request.send_upstream()

    s3.forward_request = inject_fault
    with ThreadPoolExecutor(1) as executor:
        commit_future = executor.submit(old_lease.commit_manifest, runs=[99])
        commit_sent.wait()
        time.sleep(0.5)  # let an in-flight heartbeat finish
        monkeypatch.setattr(lease, "TIMEOUT_SECONDS", 0.3)
        try:
            new_lease = Lease(ROOT)
            new_lease.commit_manifest(runs=[1])
        finally:
            commit_unblocked.set()
        with pytest.raises(CorpickError, match="lost its lease"):
            commit_future.result()
    old_lease.release()
    new_lease.release()
    assert read_manifest(ROOT).runs == [1]


def test_concurrent_holders_lose_no_commit_on_unreliable_network(s3):
    """Each thread appends to one list. Two simultaneous holders would lose an update."""
    rng, upstream_lock = random.Random(0), threading.Lock()

    def send_serially(request):
        with upstream_lock:  # moto's conditional write is not atomic
            return request.send_upstream()

    def inject_fault(request):
        sample = rng.random()
        time.sleep(0.1 if sample > 0.9 else 0)
        reply = DROP if sample < 0.05 else send_serially(request)
        return DROP if sample < 0.1 else send_serially(request) if sample < 0.2 else reply

    def append_run(run_number):
        while True:
            with suppress(StoreInUseError, OSError):
                held_lease = Lease(ROOT)
                break
        held_lease.commit_manifest(runs=[*held_lease.manifest.runs, run_number])
        holder = held_lease.manifest.holder
        while (manifest := _try_read_manifest()) is None or manifest.holder == holder:
            held_lease.release()

    s3.forward_request = inject_fault
    with ThreadPoolExecutor(3) as executor:
        list(executor.map(append_run, range(12)))
    s3.forward_request = S3Request.send_upstream
    assert sorted(read_manifest(ROOT).runs) == list(range(12))


def _try_read_manifest():
    with suppress(OSError):
        return read_manifest(ROOT)


def test_a_server_that_ignores_conditional_writes_is_refused(s3):
    def inject_fault(request):
        request.headers.pop("if-none-match", None)
        return request.send_upstream()

    s3.forward_request = inject_fault
    with pytest.raises(InputError, match="ignores conditional writes"), open_store(ROOT):
        pass
    assert list_files(ROOT) == []


def test_permissions_on_store_prefix_suffice(s3):
    s3.prefix = "team/store/"
    for runs in ([1], [1, 2]):
        with open_store(ROOT) as store:
            store.lease.commit_manifest(runs=runs)
            with pytest.raises(StoreInUseError):
                Lease(ROOT)
    assert ROOT.is_dir() and read_manifest(ROOT).runs == [1, 2]
    with (
        pytest.raises(InputError, match="other: cannot write"),
        open_store(ROOT.with_name("other")),
    ):
        pass

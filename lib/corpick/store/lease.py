"""The lease, which lets one run at a time write a store.

A run acquires it by committing a manifest that names the run as holder, and then rewrites a
heartbeat file every few seconds. If the heartbeat stops, another run may commit itself as holder.
"""

import getpass
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from corpick.errors import CorpickError, InputError
from corpick.io.filesystem.paths import is_local, write_atomic
from corpick.store import manifest as manifests
from corpick.store.manifest import Manifest, read_manifest

HEARTBEAT_SECONDS = 2.0
TIMEOUT_SECONDS = 60.0
"""The lease expires after this long without a heartbeat. It also limits retries of requests."""


class StoreInUseError(InputError):
    """Another run holds the lease."""


class Lease:
    """Acquires the lease on the store `root`, or raises StoreInUseError."""

    def __init__(self, root: Path) -> None:
        self.root, self._heartbeat_path = root, root / "manifest" / "heartbeat"
        self._initial = initial = self._wait_until_free()
        self.manifest = replace(initial, number=initial.number + 1, holder=_build_holder())
        self._released = threading.Event()
        if not (self._retry_request(self._try_create, self.manifest) and self._is_latest()):
            raise self._build_in_use_error(read_manifest(root).holder)
        self._heartbeat_thread = threading.Thread(target=self._send_heartbeats, daemon=True)
        self._heartbeat_thread.start()

    def require_held(self) -> None:
        """Raise CorpickError if the lease is lost. Call it before changing the store's files."""
        if not self._is_latest():
            raise self._build_lost_error()

    def commit_manifest(self, **changes: Any) -> None:
        """Commit the next manifest, with the fields in `changes`. Raises if the lease is lost."""
        manifest = replace(self.manifest, number=self.manifest.number + 1, **changes)
        if not self._retry_request(self._try_create, manifest):
            raise self._build_lost_error()
        self.manifest = manifest
        self.require_held()
        with suppress(OSError):  # an old manifest is harmless, and the next commit removes it
            for number in manifests.list_manifest_numbers(self.root):
                if number < manifest.number:
                    manifests.get_manifest_path(self.root, number).unlink(missing_ok=True)

    def release(self) -> None:
        """Release the lease. If nothing was committed, a local store is unchanged.

        A remote store never reuses a manifest number, since a request to delete this manifest
        could arrive late, or twice, and delete the next holder's.
        """
        self._released.set()
        self._heartbeat_thread.join()
        with suppress(CorpickError, OSError):  # an unreleased lease expires
            self.require_held()
            self._heartbeat_path.unlink(missing_ok=True)
            has_committed = self.manifest.number > self._initial.number + 1
            if has_committed or self._initial.holder or not is_local(self.root):
                self.commit_manifest(holder=None)
            else:
                manifests.get_manifest_path(self.root, self.manifest.number).unlink()

    def _is_latest(self) -> bool:
        """Whether `self.manifest` is the latest. A deleted number can be created again."""
        numbers = self._retry_request(manifests.list_manifest_numbers, self.root)
        return numbers[-1:] == [self.manifest.number]

    def _try_create(self, manifest: Manifest) -> bool:
        """Write `manifest`. Returns False if another run has written that number first."""
        try:
            manifests.write_manifest(self.root, manifest)
        except OSError:
            # If a response is lost, the client's retry conflicts with its own first upload. So
            # only the stored manifest identifies its writer.
            stored = read_manifest(self.root)
            if stored.number < manifest.number:
                raise
            return (stored.number, stored.holder) == (manifest.number, manifest.holder)
        return True

    def _retry_request[A, T](self, request: Callable[[A], T], argument: A) -> T:
        """Return `request(argument)`. Remote errors are retried until timeout or lease release."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            try:
                return request(argument)
            except OSError as error:
                is_fatal = is_local(self.root) or isinstance(error, PermissionError)
                is_expired = time.monotonic() > deadline
                if is_fatal or is_expired or self._released.wait(HEARTBEAT_SECONDS):
                    raise

    def _send_heartbeats(self) -> None:
        while not self._released.wait(HEARTBEAT_SECONDS):
            with suppress(CorpickError, OSError):
                self.require_held()
                write_atomic(self._heartbeat_path, str(time.time()))

    def _wait_until_free(self) -> Manifest:
        """Return the latest manifest once it has no live holder. Raises if the holder is active."""
        manifest, heartbeat, elapsed = read_manifest(self.root), self._read_heartbeat(), 0.0
        while manifest.holder and not is_holder_dead(manifest.holder) and elapsed < TIMEOUT_SECONDS:
            start_time = time.monotonic()
            time.sleep(HEARTBEAT_SECONDS / 4)
            previous, manifest = manifest, read_manifest(self.root)
            if manifest.holder and (
                manifest != previous or self._read_heartbeat() not in (heartbeat, None)
            ):
                raise self._build_in_use_error(manifest.holder)
            # A slow poll indicates an outage, which also delays the holder's heartbeat.
            elapsed += min(time.monotonic() - start_time, HEARTBEAT_SECONDS)
        return manifest

    def _read_heartbeat(self) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._heartbeat_path.read_bytes()
        return None

    def _build_in_use_error(self, holder: dict[str, Any] | None) -> StoreInUseError:
        detail = f": {format_holder(holder)}" if holder else ""
        return StoreInUseError(f"{self.root} is in use by another run{detail}. Wait for it to end.")

    def _build_lost_error(self) -> CorpickError:
        return CorpickError(
            f"This run has lost its lease on {self.root}: its heartbeat timed out, "
            "and another run acquired the lease. This run aborts, and publishes nothing."
        )


def format_holder(holder: dict[str, Any]) -> str:
    """Format `holder`, a value of `Manifest.holder`, for messages."""
    return "process {pid} of {user} on {host}, since {since}".format(**holder)


def is_holder_dead(holder: dict[str, Any]) -> bool:
    """Whether the process of `holder` has exited. False if on another machine or container."""
    if holder["machine"] != _get_machine_id():
        return False
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(holder["pid"]).status() == psutil.STATUS_ZOMBIE
    return True


def format_current_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _build_holder() -> dict[str, Any]:
    user = str(os.getuid())
    with suppress(KeyError):  # containers often run under an id that has no name
        user = getpass.getuser()
    process = {"host": socket.gethostname(), "machine": _get_machine_id(), "pid": os.getpid()}
    # The id distinguishes two leases that one process requests within a second.
    return process | {"user": user, "since": format_current_time(), "id": uuid.uuid4().hex}


def _get_machine_id() -> str:
    """Return the host name and PID namespace, since containers can share a host name."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}"

"""Keeping a second driver out. File locks are unreliable on NFS and Lustre, and absent on S3.

Leases are numbered files, made by exclusive create, and the highest number holds the store. So of two
drivers that take over from a dead one, one fails; and a driver that was given up for dead finds out
before its next write.
"""

import contextlib
import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from typing import Any

from estimators.errors import InputError
from orchestrator.errors import UnfinishedError
from orchestrator.store import layout
from orchestrator.store.location import Location

HEARTBEAT_SECONDS = 10
EXPIRY_SECONDS = 180


class Lease:
    def __init__(self, location: Location, number: int) -> None:
        self._location, self._number = location, number

    def check(self) -> None:
        """Raise unless this driver still holds the store."""
        if _highest(self._location) != self._number:
            raise UnfinishedError(f"another driver took over {self._location} while this one was silent.")

    def _beat(self, released: threading.Event) -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            with contextlib.suppress(OSError, UnfinishedError):  # The next flush reports either.
                self.check()
                self._location.write(f"{layout.LEASES}/{self._number}", _record())


@contextlib.contextmanager
def hold(location: Location) -> Iterator[Lease]:
    """Be the store's only writer, or refuse, naming the one that is."""
    number = _highest(location) + 1
    owner = _live_owner(location, number - 1)
    if owner is None:
        try:
            location.create(f"{layout.LEASES}/{number}", _record())
        except FileExistsError:
            owner = _live_owner(location, number) or {"host": "?", "pid": "?", "heartbeat": time.time()}
    if owner is not None:
        raise InputError(
            f"{location} is being written by process {owner['pid']} on {owner['host']}, last heard from "
            f"{time.time() - owner['heartbeat']:.0f} s ago. Wait for it or stop it. If it has died on another "
            f"machine, the store frees itself after {EXPIRY_SECONDS} s of silence."
        )
    lease, released = Lease(location, number), threading.Event()
    heart = threading.Thread(target=lease._beat, args=(released,), daemon=True)
    heart.start()
    try:
        yield lease
    finally:
        released.set()
        heart.join()
        with contextlib.suppress(OSError, UnfinishedError):
            lease.check()
            for name in (location / layout.LEASES).names():
                location.remove(f"{layout.LEASES}/{name}")


def current_owner(location: Location) -> dict[str, Any] | None:
    """The host and pid of the driver that is writing, if one is."""
    return _live_owner(location, _highest(location))


def _highest(location: Location) -> int:
    return max((int(name) for name in (location / layout.LEASES).names() if name.isdigit()), default=0)


def _live_owner(location: Location, number: int) -> dict[str, Any] | None:
    content = location.read(f"{layout.LEASES}/{number}")
    if content == b"":  # Its owner is between creating and filling it, or died there.
        time.sleep(1)
        content = location.read(f"{layout.LEASES}/{number}")
    try:
        owner = json.loads(content or b"")
    except ValueError:
        return None
    if owner["machine"] != _machine():
        return owner if time.time() - owner["heartbeat"] < EXPIRY_SECONDS else None
    return owner if _birth(owner["pid"]) == owner["born"] else None


def _record() -> bytes:
    owner = {"host": socket.gethostname(), "pid": os.getpid(), "machine": _machine(), "born": _birth(os.getpid())}
    return json.dumps(owner | {"heartbeat": time.time()}).encode()


def _birth(pid: int) -> float | None:
    """Tells a living process from a later one with its pid. Linux counts from boot, so setting the clock moves both."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return round(process.create_time() - (psutil.boot_time() if psutil.LINUX else 0), 2)
    return None


def _machine() -> str:
    """Where process numbers mean what they do here. Containers can share a host name."""
    namespace = "/proc/self/ns/pid"
    return socket.gethostname() + (os.readlink(namespace) if os.path.islink(namespace) else "")

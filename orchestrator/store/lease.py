"""One writer at a time, and no write by a driver that has been given up for dead.

File locks are unreliable on NFS and Lustre, and absent on S3. So leases are numbered files, made by exclusive
create. The highest number holds the store, and stays when it is released, so that no number is used twice.

A driver can be stopped at any instant, such as just after it has checked its lease. So it writes a file in three
steps: it makes a draft in a folder of its own, checks the lease, and moves the draft into place. Whoever takes
over removes the other drivers' drafts before anything else. A late move then has nothing to move.
"""

import contextlib
import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

import psutil

from estimators.errors import InputError
from orchestrator.errors import UnfinishedError
from orchestrator.store import layout
from orchestrator.store.location import Location, concurrently

HEARTBEAT_SECONDS = 2.0
EXPIRY_SECONDS = 30.0
_HEARTBEAT = "heartbeat"


class Lease:
    """The only means of changing a store."""

    def __init__(self, location: Location, number: int) -> None:
        self.location, self._number = location, number
        self._drafts = f"{layout.DRAFTS}/{secrets.token_hex(8)}"
        owner = {"host": socket.gethostname(), "pid": os.getpid(), "machine": _machine(), "born": _birth(os.getpid())}
        self._record = json.dumps(owner | {"store": location.identity, "drafts": self._drafts}).encode()

    def check(self) -> None:
        """Raise unless this driver still holds the store."""
        # A listing may be cached, as on NFS. The next holder removes our file, and opening it is not cached.
        if _highest(self.location) != self._number or self.location.read(_key(self._number)) != self._record:
            raise UnfinishedError(f"another driver took over {self.location} while this one was silent.")

    def write(self, *batches: Mapping[str, bytes]) -> None:
        """Write files, each atomically. A batch is on disk before any file of the next appears."""
        drafts = {key: self._new_draft() for batch in batches for key in batch}
        contents = {key: content for batch in batches for key, content in batch.items()}
        with self._explaining_loss():
            concurrently(lambda key: self.location.create(drafts[key], contents[key]), drafts)
            self.check()
            for batch in batches:
                concurrently(lambda key: self.location.move(drafts[key], key), batch)

    def remove(self, *keys: str) -> None:
        """S3 cannot make this depend on a draft. So cells and their records are never removed under a name that a
        later driver may use."""
        with self._explaining_loss():
            self.check()
            concurrently(lambda key: self.location.remove(key, through=self._new_draft()), keys)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Take the store, and show signs of life until the block ends."""
        released = threading.Event()
        heart = threading.Thread(target=self._beat, args=(released,), daemon=True)
        heart.start()
        try:
            self._take()
            yield
        finally:
            released.set()
            heart.join()
            with contextlib.suppress(OSError):
                self.location.remove(self._drafts)  # With the heartbeat, which frees the store even on a full disk.

    def _new_draft(self) -> str:
        return f"{self._drafts}/{secrets.token_hex(8)}"

    @contextlib.contextmanager
    def _explaining_loss(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            self.check()
            raise

    def _take(self) -> None:
        location = self.location
        location.create(f"{self._drafts}/{_HEARTBEAT}", b"")
        others = [f"{layout.DRAFTS}/{name}" for name in (location / layout.DRAFTS).names()]
        try:
            location.create(_key(self._number), self._record)
        except FileExistsError:
            raise InputError(f"another driver has just started on {location}. Wait for it or stop it.") from None
        self.check()
        earlier = [_key(number) for number in _numbers(location) if number < self._number]
        concurrently(location.remove, [*earlier, *(folder for folder in others if folder != self._drafts)])

    def _beat(self, released: threading.Event) -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            with contextlib.suppress(OSError, UnfinishedError):  # The next flush reports either.
                self.check()
                self.write({f"{self._drafts}/{_HEARTBEAT}": secrets.token_hex(8).encode()})


@contextlib.contextmanager
def hold(location: Location) -> Iterator[Lease]:
    """Be the store's only writer, or refuse, naming the one that is."""
    last = _highest(location)
    if owner := _live_owner(location, last, EXPIRY_SECONDS):
        raise InputError(
            f"{location} is being written by process {owner['pid']} on {owner['host']}. Wait for it or stop it."
        )
    lease = Lease(location, last + 1)
    with lease.held():
        yield lease


def current_owner(location: Location) -> dict[str, Any] | None:
    """The host and pid of the driver that is writing, if one is."""
    return _live_owner(location, _highest(location), 4 * HEARTBEAT_SECONDS)


def _key(number: int) -> str:
    return f"{layout.LEASES}/{number}"


def _numbers(location: Location) -> list[int]:
    return [int(name) for name in (location / layout.LEASES).names() if name.isdigit()]


def _highest(location: Location) -> int:
    return max(_numbers(location), default=0)


def _live_owner(location: Location, number: int, patience_seconds: float) -> dict[str, Any] | None:
    """A driver on another machine is alive if its heartbeat changes while we watch. Its clock plays no part."""
    content = location.read(_key(number))
    if content == b"":  # Its owner is between creating and filling it, or died there.
        time.sleep(1)
        content = location.read(_key(number))
    try:
        owner = json.loads(content or b"")
    except ValueError:
        return None
    heartbeat = f"{owner['drafts']}/{_HEARTBEAT}" if "drafts" in owner else _key(number)  # The latter in format 1.
    if (first := location.read(heartbeat)) is None:
        return None
    if owner["machine"] == _machine():
        is_a_copy = owner.get("store", location.identity) != location.identity
        return owner if _birth(owner["pid"]) == owner["born"] and not is_a_copy else None
    deadline = time.monotonic() + patience_seconds
    while time.monotonic() < deadline:
        time.sleep(HEARTBEAT_SECONDS / 8)
        if (latest := location.read(heartbeat)) != first:
            return None if latest is None else owner
    return None


def _birth(pid: int) -> float | None:
    """Tells a living process from a later one with its pid. Linux counts from boot, so setting the clock moves both."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return round(process.create_time() - (psutil.boot_time() if psutil.LINUX else 0), 2)
    return None


def _machine() -> str:
    """Where process numbers mean what they do here. Containers can share a host name."""
    namespace = "/proc/self/ns/pid"
    return socket.gethostname() + (os.readlink(namespace) if os.path.islink(namespace) else "")

"""Where a store's files are: a folder, or an fsspec URL. A store is changed only through its ``Lease``."""

import contextlib
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote, urlsplit

import zarr.storage
from zarr.abc.store import Store as ZarrStore

from estimators.errors import InputError

_FILE_URL = re.compile(r"(?:file:(?://(?:localhost(?=/))?)?|local://)(.*)", re.IGNORECASE | re.DOTALL)

type StorePath = str | os.PathLike[str]
type StorageOptions = Mapping[str, Any]


class Location(ABC):
    """Files by key. A key is never a pattern, and a change is durable once it returns."""

    @abstractmethod
    def __truediv__(self, key: str) -> Location: ...

    @property
    @abstractmethod
    def identity(self) -> str:
        """The same for each way of naming this place on one machine."""

    @property
    def name(self) -> str:
        """The last part of the path."""
        return PurePath(self.identity).name

    @abstractmethod
    def read(self, key: str, *, last: int | None = None) -> bytes | None:
        """A file, or its ``last`` bytes; ``None`` if it is not there."""

    @abstractmethod
    def create(self, key: str, content: bytes) -> None:
        """Write a new file, or raise ``FileExistsError``."""

    @abstractmethod
    def move(self, source: str, target: str) -> None:
        """Replace one file by another atomically. Raise ``OSError`` if the source is gone."""

    @abstractmethod
    def remove(self, key: str, *, through: str | None = None) -> None:
        """Remove a file or a tree, if it is there. Where renaming is possible, it is first renamed to ``through``."""

    @abstractmethod
    def names(self) -> list[str]:
        """What lies directly here."""

    @abstractmethod
    def files(self) -> list[str]:
        """Every file below here."""

    @abstractmethod
    def zarr(self) -> ZarrStore:
        """For reading only, since zarr's own writes are neither synced nor checked against the lease."""


def locate(store: StorePath | Location, storage_options: StorageOptions | None = None) -> Location:
    if isinstance(store, Location):
        return store
    text = os.fspath(store)
    if match := _FILE_URL.fullmatch(text):  # As in xarray, file://a.zarr is relative and file:///a.zarr is not.
        text = match[1] if os.path.exists(match[1]) else unquote(match[1])
    elif "://" in text:
        url = urlsplit(text)
        if "@" in url.netloc or url.query:
            raise InputError(
                "a store's URL must hold no credentials or query, since it is printed. "
                "For S3, set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            )
        return Remote(text.rstrip("/"), dict(storage_options or {}))
    if not text:
        raise InputError("the store's path is empty. Name a folder, such as study.zarr.")
    return Folder(Path(text).expanduser())


def concurrently[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map with a few threads, to overlap the waits for disks and networks."""
    if len(items := list(items)) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


class Folder(Location):
    def __init__(self, path: Path) -> None:
        self.shown, self.path = path, path.absolute()

    def __str__(self) -> str:
        return str(self.shown)

    def __truediv__(self, key: str) -> Folder:
        return Folder(self.path / key)

    @property
    def identity(self) -> str:
        return str(self.path.resolve())

    def read(self, key: str, *, last: int | None = None) -> bytes | None:
        try:
            with open(self.path / key, "rb") as file:
                if last is not None:
                    file.seek(max(0, os.fstat(file.fileno()).st_size - last))
                return file.read()
        except FileNotFoundError, NotADirectoryError:
            return None

    def create(self, key: str, content: bytes) -> None:
        path = self.path / key
        _make_folder(path.parent)
        file = path.open("xb")
        try:
            with file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            path.unlink(missing_ok=True)
            raise

    def move(self, source: str, target: str) -> None:
        path = self.path / target
        _make_folder(path.parent)
        (self.path / source).replace(path)
        _sync_folder(path.parent)

    def remove(self, key: str, *, through: str | None = None) -> None:
        path = self.path / key
        if not path.exists():
            return
        doomed = path if through is None else path.replace(self.path / through)
        if doomed.is_dir():
            shutil.rmtree(doomed)
        else:
            doomed.unlink(missing_ok=True)
        _sync_folder(path.parent)

    def names(self) -> list[str]:
        if self.path.is_file():
            raise InputError(f"{self} is a file, and a store is a folder. Choose another path.")
        try:
            return os.listdir(self.path)
        except FileNotFoundError, NotADirectoryError:
            return []

    def files(self) -> list[str]:
        walk = ((folder.relative_to(self.path), names) for folder, _, names in self.path.walk())
        return [(folder / name).as_posix() for folder, names in walk for name in names]

    def zarr(self) -> ZarrStore:
        return zarr.storage.LocalStore(self.path, read_only=True)


def _make_folder(path: Path) -> None:
    if not path.is_dir():
        _make_folder(path.parent)
        path.mkdir(exist_ok=True)
        _sync_folder(path.parent)


def _sync_folder(path: Path) -> None:
    with contextlib.suppress(OSError):  # Windows and some network file systems cannot sync a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Remote(Location):
    """fsspec's ``rm``, ``cat``, ``copy`` and ``mv`` read ``[``, ``*`` and ``?`` as patterns, so none is used here."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        import fsspec

        self.url, self._options = url, options | {"use_listings_cache": False}
        try:
            self._system, self._path = fsspec.url_to_fs(url, **self._options)
        except ImportError as error:
            hint = 'From lazychain\'s folder, run: pip install ".[s3]"' if url.startswith("s3") else error
            raise InputError(f"{url} needs a package that is not installed. {hint}") from None
        except ValueError as error:
            raise InputError(f"{url}: {error}") from None

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, key: str) -> Remote:
        return Remote(f"{self.url}/{key}", self._options)

    @property
    def identity(self) -> str:
        return self._path

    def read(self, key: str, *, last: int | None = None) -> bytes | None:
        path = f"{self._path}/{key}"
        with self._explained(), contextlib.suppress(FileNotFoundError):
            if last is None or (size := self._system.size(path)) <= last:
                return self._system.cat_file(path)
            return self._system.cat_file(path, start=size - last, end=size)
        return None

    def create(self, key: str, content: bytes) -> None:
        try:
            with self._explained():
                self._system.pipe_file(f"{self._path}/{key}", content, mode="create")
        except OSError as error:  # Servers word a failed precondition in their own ways.
            found = self.read(key)
            if found is None:
                raise
            if found != content:  # Else it is our own, from a try whose answer was lost.
                raise FileExistsError(f"{self.url}/{key}") from error

    def move(self, source: str, target: str) -> None:
        with self._explained():
            self._system.cp_file(f"{self._path}/{source}", f"{self._path}/{target}")
            self._system.rm_file(f"{self._path}/{source}")

    def remove(self, key: str, *, through: str | None = None) -> None:
        with self._explained(), contextlib.suppress(FileNotFoundError):
            concurrently(self._system.rm_file, self._system.find(f"{self._path}/{key}"))

    def names(self) -> list[str]:
        with self._explained(), contextlib.suppress(FileNotFoundError):
            return [path.rstrip("/").rpartition("/")[2] for path in self._system.ls(self._path, detail=False)]
        return []

    def files(self) -> list[str]:
        with self._explained():
            below = f"{self._path}/"
            return [path.removeprefix(below) for path in self._system.find(self._path) if path.startswith(below)]

    def zarr(self) -> ZarrStore:
        return zarr.storage.FsspecStore.from_url(self.url, storage_options=self._options, read_only=True)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """File systems raise their own libraries' errors; callers know ``OSError``."""
        try:
            yield
        except Exception as error:
            raise OSError(f"{self.url}: {error}") from error

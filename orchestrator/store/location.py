"""Where a store's files are: a folder, or an fsspec URL. Every change to a store goes through here."""

import asyncio
import contextlib
import os
import secrets
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import zarr.storage
from zarr.abc.store import Store as ZarrStore

from estimators.errors import InputError

PARTIAL = ".partial"


class Location(ABC):
    """Files by key. A write is atomic, and durable once it returns."""

    @abstractmethod
    def __truediv__(self, key: str) -> Location: ...

    @abstractmethod
    def read(self, key: str) -> bytes | None: ...

    @abstractmethod
    def write(self, key: str, content: bytes) -> None: ...

    @abstractmethod
    def create(self, key: str, content: bytes) -> None:
        """Write a new file, or raise ``FileExistsError``."""

    @abstractmethod
    def remove(self, key: str) -> None:
        """Remove a file or a tree, if it is there."""

    @abstractmethod
    def names(self) -> list[str]:
        """What lies directly here."""

    @abstractmethod
    def files(self) -> list[str]:
        """Every file below here."""

    @abstractmethod
    def zarr(self) -> ZarrStore: ...

    def write_all(self, files: Mapping[str, bytes]) -> None:
        concurrently(lambda key: self.write(key, files[key]), files)


def locate(store: str | os.PathLike[str] | Location, storage_options: Mapping[str, Any] | None = None) -> Location:
    if isinstance(store, Location):
        return store
    text = os.fspath(store)
    if "://" not in text:
        return Folder(Path(text).expanduser())
    url = urlsplit(text)
    if "@" in url.netloc or url.query:
        raise InputError(
            "a store's URL must hold no credentials or query, since it is printed. "
            "For S3, set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    return Folder(Path(url.path)) if url.scheme == "file" else Remote(text.rstrip("/"), dict(storage_options or {}))


def concurrently(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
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

    def read(self, key: str) -> bytes | None:
        try:
            return (self.path / key).read_bytes()
        except FileNotFoundError, NotADirectoryError:
            return None

    def write(self, key: str, content: bytes) -> None:
        path = self.path / key
        partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}{PARTIAL}")
        _write_new(partial, content)
        partial.replace(path)
        _sync_folder(path.parent)

    def create(self, key: str, content: bytes) -> None:
        _write_new(self.path / key, content)

    def remove(self, key: str) -> None:
        path = self.path / key
        if path.is_dir():
            shutil.rmtree(path)
        elif path.exists():
            path.unlink()
        else:
            return
        _sync_folder(path.parent)

    def names(self) -> list[str]:
        if self.path.is_file():
            raise InputError(f"{self} is a file, and a store is a folder. Choose another path.")
        return os.listdir(self.path) if self.path.is_dir() else []

    def files(self) -> list[str]:
        walk = ((Path(folder).relative_to(self.path), names) for folder, _, names in os.walk(self.path))
        return [(folder / name).as_posix() for folder, names in walk for name in names]

    def zarr(self) -> ZarrStore:
        return _DurableStore(self.path)


class _DurableStore(zarr.storage.LocalStore):
    """zarr's own local store renames atomically, but never syncs."""

    async def set(self, key: str, value: Any) -> None:
        self._check_writable()
        await asyncio.to_thread(Folder(self.root).write, key, value.to_bytes())


def _write_new(path: Path, content: bytes) -> None:
    _make_folder(path.parent)
    file = path.open("xb")
    try:
        with file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink()
        raise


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

    def read(self, key: str) -> bytes | None:
        with self._explained(), contextlib.suppress(FileNotFoundError):
            return self._system.cat_file(f"{self._path}/{key}")
        return None

    def write(self, key: str, content: bytes) -> None:
        with self._explained():
            self._system.pipe_file(f"{self._path}/{key}", content)

    def create(self, key: str, content: bytes) -> None:
        try:
            with self._explained():
                self._system.pipe_file(f"{self._path}/{key}", content, mode="create")
        except OSError as error:  # Servers word a failed precondition in their own ways.
            if self.read(key) is not None:
                raise FileExistsError(f"{self.url}/{key}") from error
            raise

    def remove(self, key: str) -> None:
        with self._explained(), contextlib.suppress(FileNotFoundError):
            self._system.rm(f"{self._path}/{key}", recursive=True)

    def names(self) -> list[str]:
        with self._explained(), contextlib.suppress(FileNotFoundError):
            return [path.rstrip("/").rpartition("/")[2] for path in self._system.ls(self._path, detail=False)]
        return []

    def files(self) -> list[str]:
        with self._explained():
            return [path.removeprefix(f"{self._path}/") for path in self._system.find(self._path)]

    def zarr(self) -> ZarrStore:
        return zarr.storage.FsspecStore.from_url(self.url, storage_options=self._options)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """File systems raise their own libraries' errors; callers know ``OSError``."""
        try:
            yield
        except Exception as error:
            raise OSError(f"{self.url}: {error}") from error

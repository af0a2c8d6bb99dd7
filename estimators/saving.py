"""Writing an output file whole or not at all, and never over another unasked."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from estimators.errors import InputError


def check_output(path: Path, suffixes: Sequence[str] = (), *, force: bool) -> None:
    """Refuse a file that could not be written, or whose name ends in none of the ``suffixes`` given."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}, which sets the format.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if path.exists(follow_symlinks=False) and not force:
        raise InputError(f"{path} exists. Choose another name, or pass --force to replace it.")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}.")


@contextlib.contextmanager
def new_file(path: Path, suffixes: Sequence[str] = (), *, force: bool) -> Iterator[Path]:
    """Yield a path with the same suffix to write to. It becomes ``path`` if all goes well."""
    check_output(path, suffixes, force=force)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def named_after(store_name: str, ending: str) -> Path:
    """A file in the current folder."""
    return Path(re.sub(r"[^\w.+=-]", "_", store_name.removesuffix(".zarr") + ending))

"""Opening files, with every failure reported as bad input that names the file."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, unknown_name

if TYPE_CHECKING:
    from scipy.sparse import coo_array


@contextmanager
def reading_file(path: Path, form: str) -> Iterator[None]:
    """Turn a library's complaints about ``path``, which should be ``form``, into an ``InputError``."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8, without compression.") from None
    except Exception as error:  # Parsers raise whatever a damaged file happens to cause.
        raise InputError(f"{path.name} cannot be read as {form}: {str(error) or type(error).__name__}") from None


def read_text(path: Path, characters: int = -1) -> str:
    """A UTF-8 file, or its first ``characters``, with every line ended by a line feed."""
    with reading_file(path, "text"), path.open(encoding="utf-8-sig") as file:
        return file.read(characters)


def read_market(path: Path, check_size: Callable[[int, int], None]) -> np.ndarray | coo_array:
    """A Matrix Market file. Its size and its number of entries are checked before any is read."""
    from scipy.io import mminfo, mmread

    with reading_file(path, "Matrix Market"):
        path.stat()
        rows, columns, entries, *_ = mminfo(path)
        check_size(max(rows, columns), entries)
        return mmread(path, spmatrix=False)


def read_json(path: Path) -> Any:
    with reading_file(path, "JSON"):
        return json.loads(read_text(path))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays of a .npz file by name, or that of a .npy file, mapped and not yet read."""
    with reading_file(path, "NumPy arrays of numbers or text (pickled objects are never loaded)"):
        if path.suffix.lower() == ".npy":
            return {path.stem: np.lib.format.open_memmap(path, mode="r")}
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return {name: np.asarray(array) for name, array in archive.items()}


def choose_part(path: Path, what: str, names: Sequence[str], wanted: str | None, option: str) -> str:
    """The sheet or array that ``option`` names, or the only one."""
    if wanted is not None and wanted not in names:
        raise unknown_name(f"{what} of {path.name}", wanted, names)
    if not names:
        raise InputError(f"{path.name} holds no {what} with data.")
    if wanted is None and len(names) > 1:
        raise InputError(f"{path.name} has more than one {what}: {', '.join(names)}. Choose one with {option}.")
    return wanted or names[0]

"""Simulated runs, as an array or written piece by piece, in the forms that ``read_observations`` takes back."""

import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from estimators import exact
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.chains.reading import Reading
from estimators.display import show, spreadsheet_text
from estimators.errors import InputError
from estimators.keywords import with_keywords
from estimators.numbers import check_length, parse_real, parse_whole
from estimators.perfect.names import MAX_LOOK_BACK
from estimators.perfect.propp_wilson import perfect_samples
from estimators.samplers.counts import walkers
from estimators.samplers.starts import Start, resolve_start
from estimators.samplers.streams import Stream
from estimators.saving import new_file

_PIECE = 2**18
_MOST_ARRAY_BYTES = 2**32
_NEEDS_QUOTES = re.compile(r'[\s,;|"]')
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_READ_OTHERWISE = (".npz", ".json", ".xlsx", ".xls", ".parquet", ".gz", ".zip", ".zarr", ".fa", ".fasta")
_log = logging.getLogger("lazychain")


class Piece(NamedTuple):
    """Whole runs, or a stretch of one."""

    runs: range
    states: np.ndarray
    """Positions, shaped ``(runs, steps)``."""
    begins: bool


def simulate(
    chain: ChainLike,
    length: float | str | None = None,
    *,
    runs: float | str = 1,
    seed: int | str = 0,
    alpha: float | str = 0.0,
    start: str | int | None = None,
    perfect: float | str | None = None,
    max_look_back: float | str = MAX_LOOK_BACK,
    output: str | os.PathLike[str] | BinaryIO | None = None,
    force: bool = False,
    **reading: object,
) -> np.ndarray | None:
    """Draw trajectories of a chain, or exact samples of its stationary law, as ``lazychain simulate`` does.

    Parameters
    ----------
    chain : ChainLike
        A chain, or whatever :func:`as_chain` takes.
    length : int, optional
        The number of states in a run. Give this or ``perfect``.
    runs : int
        The number of independent runs.
    seed : int
        Keys every random draw. The runs are those that :func:`sample_counts` counts with ``method="step"``.
    alpha : float
        Simulate the α-lazy version of the chain M, ``αI + (1 - α)M``.
    start : str or int, optional
        The label of the state in which every run starts, or ``"stationary"``. By default it is the first state.
    perfect : int, optional
        Draw this many independent, exact samples of the stationary law, by coupling from the past.
    max_look_back : int
        With ``perfect``, give up if a sample needs more steps into the past.
    output : str, path or binary file, optional
        Write the states here, a piece at a time, instead of returning them. A name that ends in ``.npy``, ``.csv`` or
        ``.tsv`` sets that format, and anything else gets a label a line.
    force : bool
        Replace the file if it exists.
    **reading
        How to read the chain, as for :func:`as_chain`.

    Returns
    -------
    numpy.ndarray or None
        The states' labels, as integers if they all are, with a row for each run if there are several. With ``output``
        nothing is returned.

    Examples
    --------
    >>> lazychain.simulate([[0, 1, 0], [0, 0, 1], [1, 0, 0]], 5, start=1).tolist()
    [1, 2, 0, 1, 2]
    >>> lazychain.simulate("cycle:d=8", 100, runs=3).shape
    (3, 100)
    >>> lazychain.simulate("birth-death:d=4", perfect=1000, output="samples.csv")
    """
    if (length is None) == (perfect is None):
        raise InputError("give --length M for a trajectory, or --perfect N for exact stationary samples.")
    length, runs, seed = check_length(length if perfect is None else perfect), parse_whole(runs), parse_whole(seed)
    if runs < 1:
        raise InputError(f"runs must be at least 1, not {runs}.")
    if perfect is not None and (start is not None or runs > 1):
        raise InputError("--perfect draws independent samples, so it takes neither --start nor --runs.")
    given = as_chain(chain, with_keywords(Reading(), reading))
    for note in given.notes:
        _log.warning(show(f"{given.name}: {note}"))
    lazy = given.lazy(parse_real(alpha))
    if perfect is None:
        first = resolve_start(lazy, None if start is None else str(start))
        pieces = simulate_pieces(lazy, length, runs=runs, seed=seed, start=first)
        what = "states" if runs == 1 else f"states, in {runs:,} runs,"
    else:
        pieces = _perfect_pieces(lazy, length, seed=seed, max_look_back=parse_whole(max_look_back))
        what = "exact stationary samples"
    if output is None:
        return _as_array(pieces, lazy, runs=runs, length=length)
    if isinstance(output, str | os.PathLike):
        _write_file(Path(output), pieces, lazy, runs=runs, length=length, force=force)
        _log.info(show(f"Wrote {length * runs:,} {what} of {lazy.name} to {output}."))
    else:
        _write_lines(output, pieces, lazy, runs=runs, separator=None)
    return None


def simulate_pieces(chain: Chain, length: int, *, runs: int, seed: int, start: Start) -> Iterator[Piece]:
    """The runs that :func:`simulate` returns, in pieces of bounded size."""
    together = max(1, _PIECE // length)
    for first in range(0, runs, together):
        batch = range(first, min(runs, first + together))
        walk = walkers(chain, stream=Stream(seed), replicates=batch, start=start)
        starts = walk.states[:, None].astype(np.int32)
        yield Piece(batch, np.hstack([starts, walk.path(min(length, _PIECE) - 1)]), begins=True)
        for done in range(_PIECE, length, _PIECE):
            yield Piece(batch, walk.path(min(_PIECE, length - done)), begins=False)


def _perfect_pieces(chain: Chain, count: int, *, seed: int, max_look_back: int) -> Iterator[Piece]:
    samples = perfect_samples(chain, count, seed=seed, max_look_back=max_look_back)
    if exact.period(chain) > 1:
        _log.info("The chain is periodic, so the samples come from its ½-lazy version, which has the same law.")
    yield Piece(range(1), samples[None], begins=True)


def _labels(chain: Chain) -> np.ndarray:
    """As integers where they all are."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,8}", label) for label in chain.labels or ()):
        labels = np.arange(chain.size) if chain.labels is None else np.array(chain.labels).astype(np.int64)
        return labels.astype(np.int32)  # Wide enough that i * d + j cannot overflow in a user's script.
    return np.array(chain.labels)


def _shape(runs: int, length: int) -> tuple[int, ...]:
    return (length,) if runs == 1 else (runs, length)


def _as_array(pieces: Iterable[Piece], chain: Chain, *, runs: int, length: int) -> np.ndarray:
    labels = _labels(chain)
    if runs * length > (most := _MOST_ARRAY_BYTES // labels.itemsize):
        raise InputError(
            f"at most {most:,} of these states are returned as an array, not {runs * length:,}. "
            "Write them to a file with output=, or count their transitions with sample_counts."
        )
    states, done = np.empty(runs * length, labels.dtype), 0
    for piece in pieces:
        states[done : done + piece.states.size] = labels.take(piece.states).ravel()
        done += piece.states.size
    return states.reshape(_shape(runs, length))


def _write_file(path: Path, pieces: Iterable[Piece], chain: Chain, *, runs: int, length: int, force: bool) -> None:
    suffix = path.suffix.lower()
    if suffix in _READ_OTHERWISE:
        raise InputError(f"{path}: {suffix} files are not written. Name a .npy, .csv, .tsv or .txt file.")
    with _opened(path, force=force, least_bytes=runs * length * (4 if suffix == ".npy" else 2)) as file:
        if suffix == ".npy":
            _write_array(file, pieces, _labels(chain), _shape(runs, length))
        else:
            _write_lines(file, pieces, chain, runs=runs, separator=_SEPARATORS.get(suffix))


@contextmanager
def _opened(path: Path, *, force: bool, least_bytes: int) -> Iterator[BinaryIO]:
    if path.is_fifo() or path.is_char_device():
        with path.open("wb") as file:
            yield file
    else:
        with new_file(path, force=force) as partial, partial.open("xb") as file:
            if least_bytes > (free := shutil.disk_usage(path.parent).free):
                raise InputError(f"{path} would take {least_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free.")
            yield file


def _write_array(file: BinaryIO, pieces: Iterable[Piece], labels: np.ndarray, shape: tuple[int, ...]) -> None:
    np.lib.format.write_array_header_1_0(file, {"descr": labels.dtype.str, "fortran_order": False, "shape": shape})
    for piece in pieces:
        file.write(labels.take(piece.states).data)


def _write_lines(file: BinaryIO, pieces: Iterable[Piece], chain: Chain, *, runs: int, separator: str | None) -> None:
    """A label a line. With a ``separator`` there is a header and runs are numbered; else a blank line parts them."""
    cells = chain.states if separator is None else map(spreadsheet_text, chain.states)
    quoted = ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text for text in cells)
    lines = np.array([f"{text}\n".encode() for text in quoted])
    if separator is not None:
        heading = "observation" if "state" in chain.states else "state"
        file.write(f"run{separator}{heading}\n".encode() if runs > 1 else f"{heading}\n".encode())
    for piece in pieces:
        text = lines.take(piece.states)
        if runs > 1 and separator is not None:
            text = np.strings.add(np.array([f"{run + 1}{separator}".encode() for run in piece.runs])[:, None], text)
        elif runs > 1 and piece.begins:
            text = np.hstack([np.where(np.array(piece.runs) > 0, b"\n", b"")[:, None], text])
        file.write(text.tobytes().translate(None, b"\0"))  # Fixed-width strings are padded with zeros.

"""Simulated runs, written piece by piece in the forms that ``read_observations`` takes back."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from estimators.chains.chain import Chain
from estimators.samplers.counts import walkers
from estimators.samplers.starts import Start
from estimators.samplers.streams import Stream

_PIECE = 2**18
_NEEDS_QUOTES = re.compile(r'[\s,;|"]')


class Piece(NamedTuple):
    """Whole runs, or a stretch of one."""

    runs: range
    states: np.ndarray
    """Positions, shaped ``(runs, steps)``."""
    begins: bool


def simulate_pieces(chain: Chain, length: int, *, runs: int, seed: int, start: Start) -> Iterator[Piece]:
    """The trajectories that ``sample_counts`` counts with the same seed and ``method="step"``."""
    together = max(1, _PIECE // length)
    for first in range(0, runs, together):
        batch = range(first, min(runs, first + together))
        walk = walkers(chain, stream=Stream(seed), replicates=batch, start=start)
        starts = walk.states[:, None].astype(np.int32)
        yield Piece(batch, np.hstack([starts, walk.path(min(length, _PIECE) - 1)]), begins=True)
        for done in range(_PIECE, length, _PIECE):
            yield Piece(batch, walk.path(min(_PIECE, length - done)), begins=False)


def write_array(file: BinaryIO, pieces: Iterable[Piece], chain: Chain, *, runs: int, length: int) -> None:
    """A .npy file of the states' labels, as integers where they all are, with a row for each of several runs."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,8}", label) for label in chain.labels or ()):
        labels = np.arange(chain.size) if chain.labels is None else np.array(chain.labels).astype(np.int64)
        labels = labels.astype(np.int32)  # Wide enough that i * d + j cannot overflow in a user's script.
    else:
        labels = np.array(chain.labels)
    shape = (length,) if runs == 1 else (runs, length)
    np.lib.format.write_array_header_1_0(file, {"descr": labels.dtype.str, "fortran_order": False, "shape": shape})
    for piece in pieces:
        file.write(labels.take(piece.states).data)


def write_lines(
    file: BinaryIO,
    pieces: Iterable[Piece],
    chain: Chain,
    *,
    runs: int,
    separator: str | None,
    cell: Callable[[str], str] = str,
) -> None:
    """A label a line. With a ``separator`` there is a header and runs are numbered; else a blank line parts them."""
    cells = (cell(label) for label in chain.states)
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

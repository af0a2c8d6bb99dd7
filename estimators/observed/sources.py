"""From a file or a Python object to chunks of codes that can be read again and again."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from estimators import files
from estimators.errors import InputError
from estimators.files.cells import as_label
from estimators.files.columns import Coded
from estimators.observed.alphabet import Alphabet, Codes
from estimators.observed.counting import skip
from estimators.observed.layout import refuse_tall_grid
from estimators.observed.options import DataReading
from estimators.observed.tables import Runs, joined, table_runs
from estimators.observed.timeline import Timeline

if TYPE_CHECKING:
    from pandas import DataFrame

type DataLike = str | os.PathLike[str] | Iterable[object]
"""A path or several, a DataFrame, an array, a sequence of labels, or a list or dict of such sequences."""

CHUNK = 2**17  # Codes stay in a core's cache between being made and being counted.
_WINDOW_BYTES = 2**24  # How much of a .npy file is mapped at a time.
_TOP_CHARACTERS = 2**17
_FASTA = (".fa", ".fasta", ".fna", ".faa", ".ffn", ".fas", ".frn")
_BREAK = np.zeros(1, np.uint16)


@dataclass(frozen=True)
class Source:
    name: str
    chunks: Callable[[], Iterable[Codes]]
    """Every run, each followed by a break."""
    notes: tuple[str, ...] = ()
    timeline: Timeline | None = None
    """The same observations with the steps between them, if some steps were missed."""
    timed: bool = False
    """Whether the observations came with times."""

    @classmethod
    def of_codes(cls, name: str, codes: Codes) -> Source:
        def chunks() -> Iterator[Codes]:
            yield from (codes[start : start + CHUNK] for start in range(0, len(codes), CHUNK))
            yield _BREAK

        return cls(name, chunks)

    @classmethod
    def of_timeline(cls, name: str, timeline: Timeline) -> Source:
        missed = timeline.steps.max(initial=0) > 1
        return replace(cls.of_codes(name, timeline.stream()), timeline=timeline if missed else None, timed=True)

    def skipped(self, lag: int) -> Source:
        """The first state of each run, and every ``lag``-th after it."""
        if self.timeline is not None:
            return Source.of_timeline(self.name, self.timeline.skipped(lag))
        return Source(self.name, lambda: skip(self.chunks(), lag))


def open_sources(data: DataLike, reading: DataReading, alphabet: Alphabet) -> list[Source]:
    if isinstance(data, str | os.PathLike):
        return _file_sources(Path(data).expanduser(), reading, alphabet)
    if hasattr(data, "iloc"):
        frame = cast("DataFrame", data)  # Or a Series.
        if frame.ndim == 2:
            return _table_sources(_frame_table(frame), reading, alphabet)
        data = frame.to_numpy()
    if isinstance(data, np.ndarray):
        return [_array_source("the data", lambda: data, reading, alphabet)]
    if not isinstance(data, Iterable):
        raise InputError(f"observations are a path, a table, an array or a sequence, not {type(data).__name__}.")
    items: list[Any] = list(data.values() if isinstance(data, Mapping) else data)
    if items and all(
        isinstance(item, os.PathLike) or (isinstance(item, str) and "." in item and os.path.isfile(item))
        for item in items
    ):
        return [source for item in items for source in open_sources(item, reading, alphabet)]
    return _list_sources("the data", items, reading, alphabet)


def _file_sources(path: Path, reading: DataReading, alphabet: Alphabet) -> list[Source]:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return [_array_source(path.name, lambda: files.read_arrays(path)[path.stem], reading, alphabet)]
    if suffix == ".npz":
        arrays = files.read_arrays(path)
        numbered = len({re.sub(r"\d+", "", name) for name in arrays}) == 1 and reading.sheet is None
        names = list(arrays) if numbered else [files.choose_part(path, "array", list(arrays), reading.sheet, "--sheet")]
        return _list_sources(path.name, [arrays[name] for name in names], reading, alphabet)
    if suffix == ".json":
        document = files.read_json(path)
        if not isinstance(document, list) or any(isinstance(item, dict) for item in document):
            raise InputError(f"{path.name} must hold a list of states, or a list of such lists.")
        return _list_sources(path.name, document, reading, alphabet)
    if suffix in _FASTA or (path.is_file() and suffix in ("", ".txt", ".seq") and _starts_like_fasta(path)):
        return [_coded_source(path.name, *_fasta_runs(path, alphabet), reading, alphabet)]
    table = files.read_table(path, separator=reading.separator, sheet=reading.sheet, characters=_TOP_CHARACTERS)
    return _table_sources(table, reading, alphabet)


def _table_sources(table: files.Table, reading: DataReading, alphabet: Alphabet) -> list[Source]:
    sequences, notes = table_runs(table, reading)
    return [_coded_source(table.path.name, runs, notes, reading, alphabet) for runs in sequences]


def _frame_table(frame: DataFrame) -> files.Table:
    if any(frame.index.names):
        frame = frame.reset_index()
    cells = frame.astype(str).where(frame.notna(), "").to_numpy().tolist()
    if not cells or not cells[0]:
        raise InputError("the data frame is empty.")
    return files.Table(Path("the data"), [list(map(as_label, frame.columns)), *cells], ",")


def _coded_source(name: str, runs: Runs, notes: list[str], reading: DataReading, alphabet: Alphabet) -> Source:
    codes, steps = alphabet.encode(runs.states, name), runs.steps
    if steps is None and reading.gaps == "missed":
        steps = np.append(0, runs.states.codes[1:] >= 0)[: len(codes)]
    if steps is None:
        return replace(Source.of_codes(name, codes), notes=tuple(notes))
    source = replace(Source.of_timeline(name, Timeline(codes, steps).where(codes > 0)), notes=tuple(notes))
    return replace(source, timeline=None) if reading.gaps in ("break", "hold") else source


def _list_sources(name: str, items: list[Any], reading: DataReading, alphabet: Alphabet) -> list[Source]:
    kinds = set(map(type, items))
    nested = [issubclass(kind, Iterable) and not issubclass(kind, str | bytes) for kind in kinds]
    if any(nested) and not all(nested):
        raise InputError(f"{name} mixes states with lists of states.")
    if kinds and all(hasattr(kind, "__array__") for kind in kinds) and all(nested):
        return [_array_source(name, partial(np.asarray, item), reading, alphabet) for item in items]
    try:
        return [_coded_source(name, Runs(joined(items if any(nested) else [items])), [], reading, alphabet)]
    except TypeError:
        raise InputError(f"{name} is nested too deeply: give a list of states, or a list of such lists.") from None


def _array_source(name: str, load: Callable[[], np.ndarray], reading: DataReading, alphabet: Alphabet) -> Source:
    """A flat array is a run, and so is each row of a grid. A file is mapped anew for each window, to free the last."""
    array = load()
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufUSO":
        raise InputError(
            f"{name} must be a sequence of states or a run in each row, not {array.dtype} of shape {array.shape}."
        )
    if array.dtype.kind == "O" and array.ndim == 1 and array.size and isinstance(array[0], list | np.ndarray):
        return _coded_source(name, Runs(joined(array)), [], reading, alphabet)
    width = array.shape[1] if array.ndim == 2 else 1
    if (
        reading.column is not None
        and width > 1
        and not (str(reading.column).isdecimal() and 1 <= int(reading.column) <= width)
    ):
        raise InputError(f'{name}: column must be a number from 1 to {width}, not "{reading.column}".')
    if width > 1 and reading.column is None and reading.layout == "auto":
        refuse_tall_grid(name, *array.shape)

    def grid() -> np.ndarray:
        values = load()
        if width == 1 or reading.column is not None:
            return (values if values.ndim == 1 else values[:, int(reading.column or 1) - 1 if width > 1 else 0])[None]
        return values.T if reading.layout == "columns" else values

    def plain(values: np.ndarray) -> np.ndarray:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float if values.dtype.kind in "iuf" else object), np.nan)
        return np.asarray(values).ravel()

    def chunks() -> Iterator[Codes]:
        runs, length = grid().shape
        if length <= CHUNK:
            rows = CHUNK // max(length, 1)
            for first in range(0, runs if length else 0, rows):
                codes = alphabet.encode_array(plain(grid()[first : first + rows]), name)
                yield np.pad(codes.reshape(-1, length), ((0, 0), (0, 1))).ravel()
            return
        window = max(CHUNK, _WINDOW_BYTES // abs(grid().strides[1] or 1))
        for run, first in product(range(runs), range(0, length, window)):
            values = grid()[run, first : first + window]
            for start in range(0, len(values), CHUNK):
                yield alphabet.encode_array(plain(values[start : start + CHUNK]), name)
            if first + window >= length:
                yield _BREAK

    several = width > 1 and len(array) > 1 and reading.column is None and reading.layout == "auto"
    notes = ("Read one run from each row.",) if several else ()
    if reading.gaps == "missed" and array.size:
        codes = alphabet.encode_array(plain(grid()), name)
        steps = np.minimum(np.arange(len(codes)) % grid().shape[1], 1)
        return replace(Source.of_timeline(name, Timeline(codes, steps).where(codes > 0)), notes=notes)
    return Source(name, chunks, notes)


def _starts_like_fasta(path: Path) -> bool:
    return re.match(r"\s*>[^\n]*\n\s*[A-Za-z*-]{10,}\s", files.read_text(path, 2**12)) is not None


def _fasta_runs(path: Path, alphabet: Alphabet) -> tuple[Runs, list[str]]:
    """A run for each record. Case is ignored; gaps, and codes for unknown residues, are missing values."""
    text = "\n" + files.read_text(path)
    body = re.sub(r"\n *>[^\n]*", ">", re.sub(r"\n;[^\n]*", "", text)).encode().upper().translate(None, b" \t\n")
    if stranger := body.translate(None, b"ABCDEFGHIJKLMNOPQRSTUVWXYZ>*-.?"):
        raise InputError(f'{path.name} is not FASTA: a sequence holds "{stranger.decode(errors="replace")[0]}".')
    nucleic = 10 * len(body.translate(None, b"ACGTUN>-.")) <= len(body)
    unknown = ("NRYSWKMBDHVX" if nucleic else "XBZJ") + "*-.?"
    letters = [letter for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ*-.?" if letter.encode() in body]
    lookup = bytearray(b"\xff" * 256)
    for code, letter in enumerate(letters):
        lookup[ord(letter)] = code
    values = ["NA" if letter in unknown and letter not in (alphabet.declared or ()) else letter for letter in letters]
    gaps = [letter for letter, value in zip(letters, values, strict=True) if letter != value]
    notes = [f"Read {', '.join(gaps)} as NA, an unknown residue."] if gaps else []
    return Runs(Coded(np.frombuffer(body.translate(lookup), np.int8), values)), notes

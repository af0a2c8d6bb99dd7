"""``lazychain simulate``."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from estimators import chains, exact, observed, perfect, samplers
from estimators.chains.reading import Reading
from estimators.errors import InputError
from estimators.numbers import check_length, parse_whole
from orchestrator.cli.options import option_group
from orchestrator.cli.output import note, show, spreadsheet_text
from orchestrator.cli.saving import ForceOption
from orchestrator.saving import new_file

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_READ_OTHERWISE = (".npz", ".json", ".xlsx", ".xls", ".parquet", ".gz", ".zip", ".zarr", ".fa", ".fasta")


@option_group("reading", Reading, "Reading the chain")
def command(
    source: Annotated[str, typer.Argument(metavar="CHAIN", help="A file, or a spec such as cycle:d=8.")],
    reading: Reading,
    length: Annotated[str | None, typer.Option(metavar="M", help="The number of states in a run, such as 1e6.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .npy, .csv or .tsv file, or else text. By default, standard output."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Keys every random draw.")] = 0,
    alpha: Annotated[float, typer.Option(help="Simulate the α-lazy version of the chain.")] = 0.0,
    start: Annotated[str | None, typer.Option(help="A state, or `stationary`. By default, the first state.")] = None,
    runs: Annotated[str, typer.Option(metavar="R", help="The number of independent runs.")] = "1",
    exact_samples: Annotated[
        str | None,
        typer.Option("--perfect", metavar="N", help="Write N independent, exact stationary samples, not a trajectory."),
    ] = None,
    max_look_back: Annotated[
        str, typer.Option(metavar="T", help="With --perfect: give up if a sample needs more steps into the past.")
    ] = str(2**30),
    force: ForceOption = False,
) -> None:
    """Write trajectories of a chain, or exact samples of its stationary law."""
    if (length is None) == (exact_samples is None):
        raise InputError("give --length M for a trajectory, or --perfect N for exact stationary samples.")
    size, count = check_length(length or exact_samples), parse_whole(runs)
    if count < 1:
        raise InputError(f"runs must be at least 1, not {count}.")
    if exact_samples and (start is not None or count > 1):
        raise InputError("--perfect draws independent samples, so it takes neither --start nor --runs.")
    path = None if output is None or str(output) == "-" else output
    suffix = "" if path is None else path.suffix.lower()
    if suffix in _READ_OTHERWISE:
        raise InputError(f"{path}: {suffix} files are not written. Name a .npy, .csv, .tsv or .txt file.")
    given = chains.as_chain(source, reading)
    for text in given.notes:
        note(show(f"{given.name}: {text}"))
    chain = given.lazy(alpha)
    with _opened(path, force, least_bytes=size * count * (4 if suffix == ".npy" else 2)) as file:
        pieces: Iterable[observed.Piece]
        if exact_samples:
            samples = perfect.perfect_samples(chain, size, seed=seed, max_look_back=parse_whole(max_look_back))
            pieces = [observed.Piece(range(1), samples[None], begins=True)]
            if exact.period(chain) > 1:
                note("The chain is periodic, so the samples come from its ½-lazy version, which has the same law.")
        else:
            first = samplers.resolve_start(chain, start)
            pieces = observed.simulate_pieces(chain, size, runs=count, seed=seed, start=first)
        if suffix == ".npy":
            observed.write_array(file, pieces, chain, runs=count, length=size)
        else:
            separator = _SEPARATORS.get(suffix)
            observed.write_lines(
                file, pieces, chain, runs=count, separator=separator, cell=spreadsheet_text if separator else str
            )
    if path is not None:
        what = (
            "exact stationary samples" if exact_samples else "states" if count == 1 else f"states, in {count:,} runs,"
        )
        note(show(f"Wrote {size * count:,} {what} of {chain.name} to {path}."))


@contextmanager
def _opened(path: Path | None, force: bool, *, least_bytes: int) -> Iterator[BinaryIO]:
    if path is None:
        yield sys.stdout.buffer
    elif path.is_fifo() or path.is_char_device():
        with path.open("wb") as file:
            yield file
    else:
        with new_file(path, force=force) as partial, partial.open("xb") as file:
            if least_bytes > (free := shutil.disk_usage(path.parent).free):
                raise InputError(f"{path} would take {least_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free.")
            yield file

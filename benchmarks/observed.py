"""Counting observations from files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, Race, command, peak_megabytes
from estimators import as_chain
from estimators.observed import read_observations

LENGTH = 10**8
SIZE = 10


def benchmarks(folder: Path) -> Iterator[Race | Figure]:
    run = partial(command, folder=folder)
    np.save(folder / "chain.npy", as_chain(f"dirichlet:d={SIZE}").matrix)
    for name, length in {"1e8.npy": LENGTH, "1e7.npy": 1e7}.items():
        run("simulate", "chain.npy", "--length", length, "--output", name)
    run("simulate", "birth-death:d=100,up=0.1,down=0.1", "--length", LENGTH, "--output", "sticky.npy")

    for name, size, kind in (("1e8.npy", SIZE, "dense"), ("sticky.npy", 100, "sticky")):
        path, work = folder / name, f"count 1e8 observations from .npy, {kind}, d = {size}"
        ours = partial(_count, path)
        yield Race(f"{work}, against NumPy", ours, partial(_count_by_bincount, path, size), "numpy.bincount", 2)
        yield Race(
            f"{work}, against deeptime",
            ours,
            partial(_count_by_deeptime, path),
            "deeptime count_matrix",
            10,
            peer_share=0.2,
        )
    yield Figure("estimate: peak memory at 1e8 observations over that at 1e7", partial(_growth, folder), 1.1, True)


def _count(path: Path) -> np.ndarray:
    return read_observations(path).counts


def _count_by_bincount(path: Path, size: int) -> np.ndarray:
    """The peers map the file, so that they pay for no copy."""
    states = np.load(path, mmap_mode="r")
    keys = np.multiply(states[:-1], size, dtype=np.intp)
    keys += states[1:]
    return np.bincount(keys, minlength=size**2).reshape(size, size)


def _count_by_deeptime(path: Path) -> np.ndarray:
    from deeptime.markov.tools.estimation import count_matrix

    return count_matrix(np.asarray(np.load(path, mmap_mode="r")[: LENGTH // 5]), 1, sparse_return=False)


def _growth(folder: Path) -> tuple[float, str]:
    short, long = (peak_megabytes("estimate", name, folder=folder) for name in ("1e7.npy", "1e8.npy"))
    return long / short, f"{long:.0f} MB against {short:.0f} MB"

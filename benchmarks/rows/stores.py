"""The commands that read a finished study, against scripts that read the same store with xarray."""

from functools import cache, partial

from benchmarks.processes import command, peer_script, sweep
from benchmarks.timing import Row

_GRID = {"chain": "cycle:d=5|7", "alpha": "0,0.5", "length": "1e2:1e3:5"}
_POINTS = 2 * 2 * 5


@cache
def _store(cells: int) -> str:
    return sweep("transition-matrix", _GRID | {"replicates": cells // _POINTS})


def _reading(
    name: str, work: str, output: str | None = None, *, size: int = 10**7, peer_size: int | None = None
) -> Row:
    """``name`` is the peer's task, and starts with our command."""
    options = ["--output", output, "--force"] if output else []
    return Row(
        name=name,
        work=f"{work}, {{size}} cells",
        ours=lambda cells: partial(command, name.partition("-")[0], _store(cells), *options),
        peer=lambda cells: partial(peer_script, "results_xarray", name, _store(cells)),
        peer_name="xarray",
        target=2,
        size=size,
        smallest=2000,
        peer_size=peer_size,
    )


ROWS = [
    _reading("export-csv", "`export` to .csv", "ours.csv", size=2_000_000, peer_size=400_000),
    _reading("export-parquet", "`export` to .parquet", "ours.parquet"),
    _reading("plot", "`plot`", "ours.png"),
    _reading("report", "`report`", "ours.html"),
    _reading("query", "`query`"),
    _reading("resume", "`resume`, with nothing left to compute"),
]

"""The commands that read a store, against an xarray script that reads its stored summaries or cells."""

from functools import partial

from benchmarks.harness import Figure, Race, best_seconds, command, peer_script, sweep

COMMANDS = {
    "query": ["query"],
    "plot": ["plot", "--output", "ours.png"],
    "csv": ["export", "--output", "ours.csv", "--force"],
    "parquet": ["export", "--output", "ours.parquet", "--force"],
}


def benchmarks(folder):
    grid = ["--chain", "cycle:d=5|7", "--alpha", "0,0.5", "--length", "1e2:1e4:5"]
    for replicates in (100, 100_000):
        store = sweep("transition-matrix", *grid, "--replicates", replicates, folder=folder)
        for task, (name, *options) in COMMANDS.items():
            ours = partial(command, name, store, *options, folder=folder)
            peer = partial(peer_script, "results_xarray", task, store, folder=folder)
            yield Race(
                f"{name if name == task else f'export {task}'}, {20 * replicates:,} cells", ours, peer, "xarray", 2
            )
    report = partial(command, "report", store, folder=folder)
    yield Figure("report, 2,000,000 cells: seconds", lambda: (best_seconds(report), "no peer"), 10, at_most=True)

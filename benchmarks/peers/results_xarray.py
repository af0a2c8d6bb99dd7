"""Using a store with xarray, pandas and matplotlib: ``results_xarray.py TASK STORE``."""

import io
import sys

import numpy as np
import xarray as xr

ANSWER = ["sample_complexity", "sample_complexity_low", "sample_complexity_high"]
CELLS = ["status", "loss", "real_samples", "states", "pi_min", "start_norm", "lazy_pseudo_gap"]


def picture(array, file, **options):
    import matplotlib.pyplot as plt

    array.plot(x="length", hue="alpha", col="chain", xscale="log").fig.savefig(file, **options)
    plt.close()
    return file


def report(results):
    """The answer, and a figure each for the risk, the loss and the real samples."""
    arrays = results.risk, results.loss_mean, results.real_samples_mean
    figures = [picture(array.squeeze(), io.StringIO(), format="svg").getvalue() for array in arrays]
    with open("peer.html", "w") as page:
        page.write(results[ANSWER].to_dataframe().to_html() + "".join(figures))


def replay(results):
    """One cell of the lazy cycle of 7 states."""
    from quantecon import MarkovChain

    matrix = (np.roll(np.eye(7), 1, 0) + np.roll(np.eye(7), -1, 0)) / 2
    path = MarkovChain((np.eye(7) + matrix) / 2).simulate_indices(1000, init=0, random_state=9)
    counts = np.bincount(path[:-1] * 7 + path[1:], minlength=49).reshape(7, 7)
    estimate = 2 * counts / counts.sum(axis=1, keepdims=True) - np.eye(7)
    print(np.abs(estimate - matrix).sum(axis=1).max(), results.loss[1, 1, 0, -1, 9].item())


def resume(results):
    """Of a finished study: read every cell to see that none is damaged or pending, and print the answer."""
    print((results[CELLS].load().status == 0).sum().item(), results[ANSWER].to_dataframe())


TASKS = {
    "status": lambda results: print(np.bincount(results.status.values.ravel())),
    "query": lambda results: print(results[ANSWER].to_dataframe()),
    "csv": lambda results: results[CELLS].to_dataframe().reset_index().to_csv("peer.csv", index=False),
    "parquet": lambda results: results[CELLS].to_dataframe().reset_index().to_parquet("peer.parquet", index=False),
    "plot": lambda results: picture(results.risk.isel(epsilon=0), "peer.png", dpi=200),
    "report": report,
    "replay": replay,
    "resume": resume,
}
TASKS[sys.argv[1]](xr.open_zarr(sys.argv[2], chunks=None))

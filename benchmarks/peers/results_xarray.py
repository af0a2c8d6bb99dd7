"""Using a store with xarray, pandas and matplotlib: ``results_xarray.py TASK STORE``."""

import io
import sys

import xarray as xr

ANSWER = ["sample_complexity", "sample_complexity_low", "sample_complexity_high"]
CELLS = ["status", "loss", "real_samples", "states", "pi_min", "start_norm", "lazy_pseudo_gap"]
CELLS += ["observed_pi_min", "observed_start_norm", "theory_gap", "accuracy"]


def picture(array: xr.DataArray, file: str | io.StringIO, **options: object) -> str | io.StringIO:
    import matplotlib.pyplot as plt

    array.plot(x="length", hue="alpha", col="chain", xscale="log").fig.savefig(file, **options)
    plt.close()
    return file


def report(results: xr.Dataset) -> None:
    """The answer, and a figure each for the risk, the loss and the real samples."""
    arrays = results.risk, results.loss_mean, results.real_samples_mean
    figures = [picture(array.squeeze(), io.StringIO(), format="svg").getvalue() for array in arrays]
    with open("peer.html", "w") as page:
        page.write(results[ANSWER].reset_coords(drop=True).to_dataframe().to_html() + "".join(figures))


def resume(results: xr.Dataset) -> None:
    """Of a finished study: read every cell to see that none is damaged or pending, and print the answer."""
    print((results[CELLS].load().status == 0).sum().item(), results[ANSWER].reset_coords(drop=True).to_dataframe())


TASKS = {
    "query": lambda results: print(results[ANSWER].reset_coords(drop=True).to_dataframe()),
    "export-csv": lambda results: (
        results[CELLS].reset_coords(drop=True).to_dataframe().reset_index().to_csv("peer.csv", index=False)
    ),
    "export-parquet": lambda results: (
        results[CELLS].reset_coords(drop=True).to_dataframe().reset_index().to_parquet("peer.parquet", index=False)
    ),
    "plot": lambda results: picture(results.risk.isel(epsilon=0), "peer.png", dpi=200),
    "report": report,
    "resume": resume,
}
TASKS[sys.argv[1]](xr.open_zarr(sys.argv[2], chunks=None))

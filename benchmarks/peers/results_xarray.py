"""Reading a store with xarray, pandas and matplotlib: ``results_xarray.py query|csv|parquet|plot STORE``."""

import sys

import xarray as xr

results = xr.open_zarr(sys.argv[2], chunks=None)
if sys.argv[1] == "query":
    print(results[["sample_complexity", "sample_complexity_low", "sample_complexity_high"]].to_dataframe())
elif sys.argv[1] == "plot":
    results.risk.isel(epsilon=0).plot(x="length", hue="alpha", col="chain", xscale="log").fig.savefig(
        "peer.png", dpi=200
    )
else:
    cells = results[["status", "loss", "real_samples", "states", "pi_min", "start_norm", "lazy_pseudo_gap"]]
    getattr(cells.to_dataframe().reset_index(), f"to_{sys.argv[1]}")(f"peer.{sys.argv[1]}", index=False)

"""Exact ties: a distance that equals the threshold, so that noise decides the estimate at every length."""

from typing import TYPE_CHECKING

from studies.protocol import Variable

if TYPE_CHECKING:
    import xarray as xr

TIE_LOSS = Variable(
    "tie_loss",
    "The loss of an estimate that falls on the wrong side of an exact tie; 0 without a tie",
    ("chain", "alpha", "estimator"),
)


def tie_verdicts(results: xr.Dataset) -> dict[str, xr.DataArray]:
    """Where a tie costs ε or more, the verdict names it, and the sample complexity is unknown.

    The plug-in falls on the wrong side at least half of the time, so a length that looks enough is so by luck.
    Another estimator may lean to the right side, and keeps an upper end that it has earned.
    """
    if TIE_LOSS.name not in results:
        return {}
    hopeless = (results.estimator == "plug-in") & (results.delta <= 0.5)
    tied = (results.tie_loss >= results.epsilon) & (hopeless | results.sample_complexity_high.isnull())
    unknown = ("sample_complexity", "sample_complexity_low", "sample_complexity_high")
    verdicts = results.sample_complexity_verdict.where(~tied, "tie")
    return {name: results[name].where(~tied) for name in unknown} | {"sample_complexity_verdict": verdicts}

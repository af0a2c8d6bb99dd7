"""A kind that replaces counting. Its risk is exp(-length / 100), and each cell is an unbiased estimate of that."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import special

from studies import Axis, Kind, Risk, RiskEstimate, Variable, define
from studies.axes import DELTA, LENGTH, REPLICATE
from studies.declaration import declaration, inert_kind
from studies.protocol import DONE
from studies.summaries.summary import summarise


@dataclass(frozen=True)
class Mean(RiskEstimate):
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values, limit, done, failed):
        with np.errstate(all="ignore"):
            count = done.sum(axis=-1)
            mean = np.where(done, values, 0).sum(axis=-1) / count
            return cls(mean, np.sqrt(np.where(done, (values - mean[..., None]) ** 2, 0).sum(axis=-1)) / count)

    def value(self):
        return self.mean

    def error(self):
        return self.spread

    def low(self, tail):
        return self.mean + special.ndtri(tail) * self.spread

    def high(self, tail):
        return self.mean - special.ndtri(tail) * self.spread

    def as_counts(self):
        trials = np.clip(self.mean / np.maximum(self.spread, 1e-100) ** 2, 16, 1e15)
        return self.mean * trials, trials

    @staticmethod
    def counting_delta(delta):
        return 0.5


def compute(block):
    noise = np.array([block.stream().child(length).uniforms(block.replicates) for length in block["length"]])
    return {"chance": 2 * noise * np.exp(-block["length"][:, None] / block["scale"])}


KIND = Kind(
    name="rare",
    help="A risk too small to count.",
    axes=(Axis("scale", "", "single", float, "100"), DELTA, LENGTH, REPLICATE),
    variables=(Variable("chance", "", ("scale", "length", "replicate")),),
    compute=compute,
    risk=Risk(("chance",), threshold=None, independent=True, estimate=Mean),
    answer=("sample_complexity",),
)
TRUTH = 100 * math.log(1e12)


def test_a_grid_takes_its_risk_and_complexity_from_the_kinds_estimate(solve, caplog):
    results = solve(define(KIND, delta=1e-12, length=[2000, 2700, 2800, 4000], replicates=400)).squeeze()
    exact = np.exp(-results.length / 100)
    assert ((results.risk_low < exact * 1.02) & (exact < results.risk_high * 1.02)).all()
    assert (results.risk_high / results.risk_low).values == pytest.approx(1.12, abs=0.02)
    assert (results.sample_complexity_low, results.sample_complexity_high) == (2700, 2800)
    assert results.sample_complexity.item() == pytest.approx(TRUTH, rel=0.005)
    assert not caplog.records


def test_a_search_reaches_a_delta_that_counting_cannot(solve):
    results = solve(define(KIND, delta=1e-12, length="auto:16:2e4")).squeeze()
    assert results.sample_complexity_verdict == "found"
    assert TRUTH / 1.11 < results.sample_complexity_low < TRUTH <= results.sample_complexity_high < TRUTH * 1.11
    assert results.replicates_done.sum() < 50_000


def test_auto_replicates_stop_by_the_estimates_own_error(solve):
    """A cell's standard deviation is its mean over √3: 0.52 at the first length, and 0.004 at the second."""
    results = solve(define(KIND, length=[10, 500], replicates="auto", mc_error=0.03)).squeeze()
    assert results.replicates_done.values.tolist() == [512, 128]


def test_without_its_code_such_a_risk_is_unknown_and_not_counted(evaluate):
    study = define(KIND, length=[10, 500], replicates=80)
    cells = evaluate(study).assign(status=(KIND.dims, np.full(study.shape, DONE)))
    whole = {axis: slice(0, size) for axis, size in cells.status.sizes.items()}
    inert = replace(study, kind=inert_kind("rare", declaration(KIND)))
    results = summarise(inert, lambda name, box: cells[name].isel(box).values, [whole])
    assert results.risk.isnull().all()
    assert results.sample_complexity_high.isnull().all()

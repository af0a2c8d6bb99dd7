import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from estimators.errors import InputError
from studies.registry import find_kind
from studies.risk_estimate import Binomial
from studies.summaries.complexity import grid_complexity
from studies.summaries.risk import VariableRisk, worst_risk
from studies.summaries.scaling import scaling_laws
from studies.summaries.verdicts import TAIL

KIND = find_kind("transition-matrix")


def grid(states=(4, 8, 16), pi_min=(0.1, 0.01, 0.05), alpha=(0, 0.5, 0.9), epsilon=(0.01, 0.03, 0.1)):
    chains = np.array([f"c{k}" for k in range(len(states))], object)
    facts = {"states": ("chain", np.array(states, float)), "pi_min": ("chain", np.array(pi_min))}
    return xr.Dataset(facts, {"chain": chains, "alpha": list(alpha), "epsilon": list(epsilon), "delta": [0.05]})


def measured(results, value, width=1.1):
    value = value.broadcast_like(results.chain).broadcast_like(results.alpha * results.epsilon * results.delta).copy()
    return results.assign(
        sample_complexity=value, sample_complexity_low=value / width, sample_complexity_high=value * width
    )


def censor(results, *, above, **at):
    results.sample_complexity.loc[at] = np.nan
    results["sample_complexity_high" if above else "sample_complexity_low"].loc[at] = np.nan


def pooled(results):
    return {row["factor"]: row for row in scaling_laws(KIND, results)["exponents"] if row["chain"] == "(all)"}


@given(st.lists(st.floats(-3, 3), min_size=4, max_size=4))
def test_an_exact_power_law_is_recovered(powers):
    g = grid()
    law = 7 * g.epsilon ** powers[0] * (1 - g.alpha) ** powers[1] * g.states ** powers[2] * g.pi_min ** powers[3]
    rows = pooled(measured(g, law))
    for name, power in zip(("epsilon", "1-alpha", "states", "pi_min"), powers, strict=True):
        assert rows[name]["exponent"] == pytest.approx(power, abs=1e-9)
        assert rows[name]["low"] < power < rows[name]["high"]
        assert rows[name]["misfit"] == 1


def test_the_interval_of_two_points_joins_their_opposite_bounds():
    g = grid(epsilon=(0.01, 0.1))
    row = pooled(measured(g, g.epsilon**-2, width=10**0.25))["epsilon"]
    assert (row["low"], row["high"]) == pytest.approx((-2.5, -1.5))


def test_a_law_that_bends_has_a_misfit():
    g = grid()
    assert pooled(measured(g, np.maximum(g.epsilon**-4, 0.03**-4)))["epsilon"]["misfit"] > 2


def test_constant_and_collinear_factors_are_unknown():
    g = grid(pi_min=(1 / 4, 1 / 8, 1 / 16), alpha=(0.5,))
    rows = pooled(measured(g, g.states / g.pi_min / g.epsilon**2))
    notes = {name: row["note"] for name, row in rows.items() if np.isnan(row["exponent"])}
    assert notes == {"1-alpha": "does not vary", "states": "collinear with pi_min", "pi_min": "collinear with states"}
    assert rows["states_with_pi_min"]["exponent"] == pytest.approx(2)


def test_censored_points_bias_no_exponent_and_are_not_the_constant():
    g = grid(states=(4, 4, 4), pi_min=(0.1, 0.1, 0.1))
    results = measured(g, xr.DataArray([1, 2, 1000], dims="chain") / g.epsilon**2)
    results["sample_complexity_theory"] = 1 / g.epsilon**2
    censor(results, above=True, chain="c2", epsilon=0.01)
    row = pooled(results)["epsilon"]
    assert (row["exponent"], row["theory"], row["points"], row["left_out"]) == (-2, -2, 24, 3)
    censor(results, above=True, chain="c2")
    (constant,) = scaling_laws(KIND, results)["constant"]
    assert (constant["c"], constant["chain"], constant["high"]) == (pytest.approx(2), "c1", pytest.approx(2.2))
    assert constant["note"] == "a censored point has a ratio above 909"


def test_a_study_without_a_measured_point_has_no_number():
    g = grid()
    results = measured(g, g.epsilon**-2).assign(sample_complexity_theory=g.epsilon**-2)
    censor(results, above=True)
    laws = scaling_laws(KIND, results)
    keys = {"exponents": "exponent", "constant": "c", "best_alpha": "best_alpha"}
    assert all(laws[part] and np.isnan([row[key] for row in laws[part]]).all() for part, key in keys.items())


@pytest.mark.parametrize(
    ("lengths", "censored", "best", "significant"),
    [
        ([1001, 1201, 20001], None, 0.5, True),
        ([1001, 1901, 20001], None, 0.5, False),
        ([1001, 1201, 20001], (0.9, True), 0.5, True),
        ([1001, 1201, 101], (0.9, True), 0.5, False),
        ([1001, 1201, 101], (0.9, False), np.nan, None),
    ],
)
def test_the_best_alpha_counts_real_samples(lengths, censored, best, significant):
    results = measured(grid(), xr.DataArray(np.array(lengths, float), dims="alpha"))
    if censored:
        censor(results, alpha=censored[0], above=censored[1])
    row = scaling_laws(KIND, results)["best_alpha"][0]
    assert (row["best_alpha"], row["significant"]) == (pytest.approx(best, nan_ok=True), significant)
    assert significant is None or row["real_samples"] == 1 + (lengths[1] - 1) / 2


def test_intervals_cover_a_known_law():
    """The loss is |Z|/√n, so the complexity is (1.96/ε)². Every point has the true ratio, the worst case for c."""
    g = grid(states=(2,) * 6, pi_min=(0.5,) * 6, alpha=(0,)).assign_coords(length=np.geomspace(100, 1e5, 400))
    theory, covered, widths = (stats.norm.isf(0.025) / g.epsilon) ** 2, [], []
    for seed in range(60):
        noise = np.sort(np.abs(np.random.default_rng(seed).normal(size=(6, 1000))))
        misses = np.array([1000 - np.searchsorted(row, (g.epsilon * np.sqrt(g.length)).values) for row in noise])
        counts = Binomial(*np.broadcast_arrays(misses[:, None], 1000, 0))
        tallies = [VariableRisk(("chain", "alpha", "epsilon", "length"), counts)]
        results = g.assign(worst_risk(tallies, TAIL))
        results = results.assign(replicates_failed=0, replicates_pending=0, sample_complexity_theory=theory)
        found = grid_complexity(results, "length", tallies, replicates=1000, tail=TAIL)
        laws = scaling_laws(KIND, results.assign(found))
        slope, constant = laws["exponents"][0], laws["constant"][0]
        covered.append([slope["low"] <= -2 <= slope["high"], constant["low"] <= 1 <= constant["high"]])
        widths.append(slope["high"] - slope["low"])
    assert (np.mean(covered, axis=0) >= 0.95).all()
    assert max(widths) < 0.3


def test_a_kind_without_a_risk_is_refused():
    with pytest.raises(InputError, match="no sample complexity"):
        scaling_laws(find_kind("convergence"), xr.Dataset())

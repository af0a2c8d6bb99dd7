"""The search against risks that are known exactly."""

import math

import numpy as np
import pytest
from scipy import stats

from studies.adaptive.crossing import Finding, Tally, search
from studies.adaptive.settings import lattice, search_replicates

LENGTHS = np.array(lattice(16, 10**12))
TRUTH = 1_234_567
RISKS = {
    "exponential": lambda m, delta: delta ** (m / TRUTH),
    "normal": lambda m, delta: 2 * stats.norm.sf(stats.norm.isf(delta / 2) * math.sqrt(m / TRUTH)),
    "heavy tail": lambda m, delta: min(1, delta * (TRUTH / m) ** 1.5),
    "step to a floor": lambda m, delta: 1.0 if m < TRUTH else delta / 2,
}


def find(risk, seed, delta=0.05, precision=0.05, lengths=LENGTHS):
    """The finding, and the replicates that it took."""
    generator, found, spent = np.random.default_rng(seed), Finding(), 0
    searching = search(lengths, delta, precision, search_replicates(delta, precision), found)
    trials = next(searching)
    while True:
        drawn = {t: generator.binomial(len(t.replicates), risk(lengths[t.position], delta)) for t in trials}
        spent += sum(len(trial.replicates) for trial in drawn)
        try:
            trials = searching.send([Tally((drawn[trial],), False) for trial in trials])
        except StopIteration:
            return found, spent


@pytest.mark.parametrize(("delta", "precision"), [(0.05, 0.05), (0.3, 0.2), (0.005, 0.1)])
@pytest.mark.parametrize("name", RISKS)
def test_the_interval_covers_and_is_within_the_precision(name, delta, precision):
    findings = [find(RISKS[name], seed, delta, precision)[0] for seed in range(200)]
    lows, highs = (
        np.array([LENGTHS[getattr(f, end)] if getattr(f, end) else np.nan for f in findings]) for end in ("low", "high")
    )
    assert np.mean(lows >= TRUTH) <= 0.025
    assert np.mean(highs < TRUTH) <= 0.025
    found = np.array([finding.verdict == "found" for finding in findings])
    assert found.mean() >= 0.95
    assert (highs[found] / lows[found] <= (1 + precision) ** 2).all()


def test_a_risk_that_stays_at_delta_is_rarely_shown_to_be_under_it():
    """The hardest case for validity: every test of the longer length is at the boundary of its hypothesis."""
    findings = [find(lambda m, delta: 1.0 if m < 1000 else delta, seed, 0.2, 0.3)[0] for seed in range(600)]
    assert np.mean([finding.high is not None for finding in findings]) <= 0.025


def test_a_target_out_of_reach_is_a_bound_and_costs_little():
    found, spent = find(lambda m, delta: 0.6, 0)
    assert (found.verdict, found.low, found.high) == ("out of reach", len(LENGTHS) - 1, None)
    assert math.isnan(found.guess)
    assert spent < 2000


def test_a_target_below_the_range_is_a_bound():
    found, _ = find(lambda m, delta: 0.0, 0)
    assert (found.verdict, found.low, found.high) == ("below range", None, 0)


def test_a_risk_that_dips_early_is_followed_to_its_last_crossing():
    found, _ = find(lambda m, delta: 0.0 if m < 100 else delta ** (m / TRUTH), 0)
    assert LENGTHS[found.low] < TRUTH <= LENGTHS[found.high]


def test_a_short_answer_is_exact():
    lengths = np.array(lattice(1, 1000))
    found, _ = find(lambda m, delta: float(m < 7), 0, lengths=lengths)
    assert (lengths[found.low], found.guess, lengths[found.high]) == (6, 7, 7)

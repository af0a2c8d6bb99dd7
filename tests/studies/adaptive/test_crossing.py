"""The search against risks that are known exactly."""

import math

import numpy as np
import pytest
from scipy import stats

from studies.adaptive.crossing import Finding, search
from studies.adaptive.lookout import Outlook
from studies.adaptive.trials import Tally
from studies.auto import lattice, search_replicates
from studies.risk_estimate import Binomial

LENGTHS = np.array(lattice(16, 10**12))
TRUTH = 1_234_567
RISKS = {
    "exponential": lambda m, delta: delta ** (m / TRUTH),
    "normal": lambda m, delta: 2 * stats.norm.sf(stats.norm.isf(delta / 2) * math.sqrt(m / TRUTH)),
    "heavy tail": lambda m, delta: min(1, delta * (TRUTH / m) ** 1.5),
    "step to a floor": lambda m, delta: 1.0 if m < TRUTH else delta / 2,
}


def find(risk, seed, delta=0.05, precision=0.05, lengths=LENGTHS, **outlook):
    """The finding, and the replicates that it took. A replicate that is asked for again gives the same answer."""
    generator, found, drawn = np.random.default_rng(seed), Finding(), {}

    def misses(position, replicates):
        ends = [end for end in 2 ** np.arange(4, 27) if replicates.start < end <= replicates.stop]
        for end in ends:
            count = end // 2 if end > 16 else end
            if (position, end) not in drawn:
                drawn[position, end] = generator.binomial(count, risk(lengths[position], delta)), count
        return sum(drawn[position, end][0] for end in ends)

    searching = search(lengths, delta, precision, search_replicates(delta, precision), found, Outlook(**outlook))
    trials = next(searching)
    while True:
        try:
            trials = searching.send(
                [Tally((Binomial(misses(*trial), len(trial.replicates), 0),), False) for trial in trials]
            )
        except StopIteration:
            return found, sum(count for _, count in drawn.values())


def ends(findings, lengths=LENGTHS):
    """The lower and the upper bounds, NaN where there is none."""
    return (
        np.array([np.nan if getattr(f, end) is None else lengths[getattr(f, end)] for f in findings])
        for end in ("low", "high")
    )


@pytest.mark.parametrize(("delta", "precision"), [(0.05, 0.05), (0.3, 0.2), (0.005, 0.1)])
@pytest.mark.parametrize("name", RISKS)
def test_the_interval_covers_and_is_within_the_precision(name, delta, precision):
    findings = [find(RISKS[name], seed, delta, precision)[0] for seed in range(200)]
    lows, highs = ends(findings)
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


def hump(height):
    """A risk that falls at 40, is back at this height from a third of the truth, and falls for good at the truth."""
    return lambda m, delta: 1.0 if m < 40 else 0.0 if m < TRUTH / 3 else min(height, delta ** (m / TRUTH))


@pytest.mark.parametrize("height", [0.07, 0.1, 0.5])
def test_a_lull_is_seen_through_however_low_the_rise_after_it(height):
    findings = [find(hump(height), seed, horizon=TRUTH, affordable=1e12)[0] for seed in range(80)]
    lows, highs = ends(findings)
    assert np.mean(lows >= TRUTH) <= 0.025
    assert np.mean(highs < TRUTH) <= 0.025
    assert np.mean([finding.verdict == "found" for finding in findings]) >= 0.9


def test_a_risk_that_returns_beyond_the_horizon_is_seen_where_looking_is_cheap():
    found, _ = find(lambda m, delta: float(not 100 < m < 1e9), 0, horizon=1000, affordable=1e12)
    assert (found.verdict, found.high) == ("out of reach", None)


@pytest.mark.parametrize("outlook", [{"horizon": 1e7, "affordable": 1e4}, {"horizon": 1e13, "affordable": 1e12}])
def test_a_horizon_that_is_too_costly_or_out_of_range_leaves_the_upper_end_unknown(outlook):
    found, _ = find(lambda m, delta: float(m < 40), 0, **outlook)
    assert (found.verdict, LENGTHS[found.low] < 40, found.high) == ("unconfirmed", True, None)
    assert math.isnan(found.guess)


def test_a_floor_of_half_delta_is_not_taken_for_a_rise():
    findings = [find(RISKS["step to a floor"], seed, horizon=1e9, affordable=1e12)[0] for seed in range(60)]
    lows, highs = ends(findings)
    assert np.mean((lows < TRUTH) & (highs >= TRUTH) & (highs / lows <= 1.05**2)) >= 0.95


@pytest.mark.parametrize(("first", "second"), [(0.05, 0.01), (0.6, 0.4), (0.03, 0.002), (0.3, 0.1)])
def test_the_interval_holds_the_last_crossing_of_a_sawtooth(first, second):
    sizes = np.arange(1, 5000)
    enough = np.floor(sizes / (1 + math.log(first / second) / math.log((1 - second) / (1 - first))) + 1e-9)
    risks = np.maximum(stats.binom.cdf(enough, sizes, first), stats.binom.sf(enough, sizes, second))
    truth, lengths = sizes[risks >= 0.05][-1] + 1, np.array(lattice(16, 4999))
    findings = [find(lambda m, delta: risks[m - 1], seed, lengths=lengths, jagged=np.inf)[0] for seed in range(80)]
    lows, highs = ends(findings, lengths)
    assert np.mean(lows >= truth) <= 0.025
    assert np.mean(highs < truth) <= 0.025
    assert np.mean(highs < 1.5 * truth) >= 0.95

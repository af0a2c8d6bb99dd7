import numpy as np
import pytest

from estimators import InputError, memory, observed, samplers


def simulate(spec, length):
    source = memory.as_source(spec)
    path = samplers.walkers(source.chain(), stream=samplers.Stream(0), replicates=range(1)).path(length)[0]
    return source.contexts()[path] % source.symbols


@pytest.mark.parametrize("order", [0, 1, 3, 5])
def test_bic_finds_the_true_order(order):
    assert memory.estimate_memory(simulate(f"random-order:k={order},concentration=2", 50_000), 2).order == order


def test_bic_keeps_half_the_data_when_runs_are_short():
    runs = simulate("random-order:k=2,concentration=2", 60_000).reshape(-1, 6)
    report = memory.estimate_memory(runs, 2)
    assert [(score.order, score.observations) for score in report.scores] == [(k, 30_000) for k in range(4)]
    assert (report.order, report.counts.total) == (2, 40_000)
    assert np.isnan(report.stationary_radius)


def test_the_lambda_virus_has_order_two(data):
    bases = "".join((data / "sequences" / "lambda_virus.fa").read_text().splitlines()[1:])
    run = np.array(["ACGT".index(base) for base in bases])
    report = memory.estimate_memory(run, 4)
    assert report.order == 2
    assert 2 * (report.scores[2].log_likelihood - report.scores[1].log_likelihood) == pytest.approx(1422.3, abs=2)
    assert report.scores[2].parameters - report.scores[1].parameters == 36


def test_the_radii_hold_the_aggregated_model_once_the_decay_is_given():
    spec = "linear:memory=8,rho=0.2,floor=0.3"
    source = memory.as_source(spec)
    report = memory.estimate_memory(simulate(spec, 200_000), 2, "3", decay="1.5,0.2")
    assert report.decay.tail(3) >= source.decay.tail(3)
    errors = np.abs(report.counts.transitions() - source.aggregated(3).transitions).sum(axis=1)
    assert (errors < report.radius).all()
    assert 2 * report.decay.tail(3) < report.radius.min() < report.radius.max() < 0.1


def test_a_fast_source_gets_a_stationary_bound_and_a_periodic_one_does_not():
    report = memory.estimate_memory(simulate("linear:memory=1,floor=0.3", 100_000), 2, 1)
    assert abs(report.stationary[0] - 0.5) < report.stationary_radius < 0.1
    assert np.isnan(memory.estimate_memory(np.arange(100_000) % 2, 2, 1).stationary_radius)


def test_binary_depth_24_lists_only_the_most_visited_contexts():
    run = np.append(np.random.default_rng(0).integers(2, size=100_000), np.ones(500, int))
    document = memory.estimate_memory(run, 2, 24).document("ab", most=1)
    assert document["contexts"] == ["b" * 24]
    assert document["transition_matrix"].tolist() == [[0, 1]]
    assert 99_000 < document["contexts_seen"] < 100_500
    assert "most visited" in document["notes"][-1]


def test_an_order_that_the_data_contradict_is_noted():
    run = simulate("random-order:k=3,concentration=2", 50_000)
    noted = [any("BIC prefers" in note for note in memory.estimate_memory(run, 2, k).notes) for k in (2, 3)]
    assert noted == [True, False]


def test_one_repeated_symbol_has_order_zero():
    assert memory.estimate_memory(np.zeros(50, int), 1).order == 0


@pytest.mark.parametrize(("order", "cause"), [(5, "at least 6 symbols"), ("two", "whole number"), (-1, "between 0")])
def test_an_impossible_order_is_refused(order, cause):
    with pytest.raises(InputError, match=cause):
        memory.estimate_memory([0, 1, 1], 2, order)


def test_an_order_that_the_data_chose_gives_no_radius_without_a_decay():
    spec = "linear:memory=10,rho=1,floor=0.002"
    run = simulate(spec, 2000)
    chosen = memory.estimate_memory(run, 2)
    assert chosen.order < 10
    assert np.isnan([*chosen.radius, chosen.stationary_radius, chosen.overlap]).all()
    assert "radii are unknown" in chosen.notes[0]
    for assumed in (
        memory.estimate_memory(run, 2, 10),
        memory.estimate_memory(run, 2, decay=memory.as_source(spec).decay),
    ):
        truth = memory.as_source(spec).aggregated(assumed.order, assumed.counts.contexts).transitions
        assert (np.abs(assumed.counts.transitions() - truth).sum(axis=1) <= assumed.radius).all()


def test_a_report_on_observations_prints_their_labels():
    report = observed.estimate(["dry", "dry", "wet"] * 40, order=2)
    (table,) = report.tables()
    assert table.columns[:3] == ("context", "dry", "wet")
    assert [row[:3] for row in table.rows] == [("dry dry", 0, 1), ("dry wet", 1, 0), ("wet dry", 1, 0)]
    assert "dry wet" in repr(report)
    assert report.notes[-1] in repr(report)
    assert report.remarks(2)[-1] == "Only the 2 most visited of 3 contexts are listed."

"""Testing a lazy trajectory against a reference chain (Fried and Wolfer, Example 3.6 and Lemma 4.4)."""

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from estimators import identity
from estimators.errors import InputError
from studies.axes import ALPHA, CHAIN, CHAINS, DELTA, EPSILON, LENGTH, PI_MIN, REPLICATE, SAMPLER, START, STATES
from studies.figures import Figure
from studies.protocol import Axis, Input, Kind, Option, Risk, Values, Variable
from studies.simulation import Design, chain_facts, check_chains, lazy_chain
from studies.theory import (
    LAZY_MIXING_TIME,
    THEORY_MIXING_TIME,
    mixing_times,
    theory_scale,
)

if TYPE_CHECKING:
    import xarray as xr

    from estimators.chains import Chain, ChainLike, Reading
    from studies.block import Block
    from studies.study import Study

_HARDEST = "hardest"
_GENERATED = (_HARDEST, "rarest-row", "every-row")


def _load(source: ChainLike, reading: Reading) -> list[Input]:
    name = source.strip().lower().replace("_", "-") if isinstance(source, str) else None
    return [Input(name, name, details={"generated": name})] if name in _GENERATED else CHAINS.load(source, reading)


def _restore(value: Input) -> Chain | str:
    return value.details.get("generated") or CHAINS.restore(value)


def _aligned(alternative: Chain, reference: Chain) -> Chain:
    """The alternative with its states in the reference's order, where both name them."""
    if alternative.size != reference.size:
        raise InputError(
            f"{alternative.name} has {alternative.size} states, but {reference.name} has {reference.size}."
        )
    if None in (alternative.labels, reference.labels) or alternative.labels == reference.labels:
        return alternative
    order = [alternative.index(state) for state in reference.states]
    return alternative.from_matrix(alternative.sparse[order][:, order], name=alternative.name)


@lru_cache(maxsize=64)
def _alternative(
    given: Chain | str, labels: Hashable, reference: Chain, epsilon: float, alpha: float
) -> tuple[Chain, float]:
    """The lazy alternative, and the distance before laziness. ``labels`` is there for the cache."""
    if isinstance(given, str):
        chain = identity.perturb(reference, epsilon, every_row=given == "every-row")
    else:
        chain = _aligned(given, reference)
    return chain.lazy(alpha), identity.chain_distance(chain, reference)


@lru_cache(maxsize=256)
def _hardest(
    reference: Chain, labels: Hashable, epsilon: float, alpha: float, test: identity.Tester, start: str | None
) -> Chain:
    """The lazy alternative. ``labels`` is there for the cache."""
    return identity.hardest_alternative(reference, epsilon, alpha=alpha, test=test, start=start).lazy(alpha)


def _alternatives(block: Block) -> tuple[list[tuple[identity.Tester, Chain]], list[float]]:
    """Each test with its lazy alternative at each ε, and the distance at each ε."""
    chain, given, alpha, epsilons = block["chain"], block["alternative"], block["alpha"], block["epsilon"].tolist()
    tests = block.methods("test").values()
    if given == _HARDEST:
        pairs = [
            (test, _hardest(chain, chain.labels, epsilon, alpha, test, block["start"]))
            for test in tests
            for epsilon in epsilons
        ]
        return pairs, [epsilon * identity.JUST_OVER for epsilon in epsilons]
    labels = chain.labels, getattr(given, "labels", None)
    others = [_alternative(given, labels, chain, epsilon, alpha) for epsilon in epsilons]
    return [(test, other) for test in tests for other, _ in others], [distance for _, distance in others]


def compute(block: Block) -> Values:
    lazy, design, simulations = lazy_chain(block), Design.of(block), block["simulations"]
    lengths, stream = design.lengths, block.stream("chain", "alpha")
    trials = identity.Trials(lazy, tuple(block.methods("test").values()), stream, design.start, design.sampler)
    group = max(1, min(32, simulations // 31)) if block.edition == 1 else identity.group_size(simulations)
    earlier = block.replicates.start % group  # A replicate's null sample depends on those before it in its group.
    replicates = range(block.replicates.start - earlier, block.replicates.stop)
    pairs, distances = _alternatives(block)
    null = trials.observe(lazy, lengths, trials.stream, replicates)
    others = dict.fromkeys(other for _, other in pairs)
    seen = {other: trials.observe(other, lengths, block.stream(), replicates) for other in others}
    decisions = identity.decide(
        [*null.values(), *(seen[other][test] for test, other in pairs)],
        trials,
        lengths=lengths,
        replicates=replicates,
        levels=(block["level_share"] * block["delta"]).tolist(),
        simulations=simulations,
        group=group,
        close_calls_apart=block.edition > 1,
    )
    p_values, rejected = (np.array(arrays)[..., earlier:] for arrays in zip(*decisions, strict=True))
    tests = len(trials.tests)
    return {
        "null_p_value": p_values[:tests],
        "p_value": p_values[tests:].reshape(block.shape("p_value")),
        "false_rejection": rejected[:tests],
        "false_acceptance": ~rejected[tests:].reshape(block.shape("false_acceptance")),
        "distance": distances,
        "divergence_rate": np.reshape([identity.divergence_rate(other, lazy) for _, other in pairs], (tests, -1)),
        **chain_facts(block["chain"]),
        **mixing_times(lazy),
    }


def check(study: Study) -> None:
    check_chains(study)
    for reference in study.objects("chain"):
        for given in study.objects("alternative"):
            if not isinstance(given, str) and identity.chain_distance(_aligned(given, reference), reference) == 0:
                raise InputError(f"the alternative {given.name} is the reference {reference.name} itself.")
    if any(test.simulated for test in study.methods("test").values()):
        identity.simulations_for(study.options["level_share"] * study.axes["delta"][0], study.options["simulations"])


def _check_share(share: float) -> None:
    if not 0 < share <= 1:
        raise InputError(f"level_share must be above 0 and at most 1, not {share:g}.")


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    time, remark = theory_scale(results, THEORY_MIXING_TIME, results.lazy_mixing_time)
    length = identity.identity_sample_complexity(
        states=results.states,
        pi_min=results.pi_min,
        lazy_mixing_time=time,
        alpha=results.alpha,
        epsilon=results.distance,
        delta=results.delta,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name=f"Lemma 4.4's length, with c = 1{remark}")}


_TESTS = ("monte-carlo", "per-row", "e-value")
_TAIL = ("length", "replicate")

KIND = Kind(
    name="identity-test",
    help="How long a lazy trajectory tells a reference chain from one that is ε away, with both error rates.",
    axes=(
        replace(CHAIN, help=f"The reference. {CHAIN.help}"),
        Axis(
            "alternative",
            "A chain; hardest, for the chain just over ε away that the test is found to need longest for; "
            "or rarest-row or every-row, for the reference with those rows moved just over ε.",
            "single",
            str,
            _HARDEST,
            inputs=replace(CHAINS, load=_load, restore=_restore),
            formerly={1: "rarest-row"},
        ),
        ALPHA,
        Axis(
            "test",
            "Tests, which see the same trajectories of the same chain.",
            "shared",
            str,
            _TESTS[0],
            choices=_TESTS,
            built_in=lambda: identity.TESTS,
        ),
        replace(EPSILON, help="Distance ε of a generated alternative."),
        replace(DELTA, role="shared", help="Confidence δ: the chance allowed for each kind of error."),
        LENGTH,
        REPLICATE,
    ),
    options=(
        START,
        SAMPLER,
        Option("simulations", "Null draws among which a statistic is ranked.", int, 999),
        Option("level_share", "Tests run at this share of δ, to be seen to stay below δ.", float, 0.5, _check_share),
    ),
    variables=(
        Variable(
            "false_rejection",
            "Whether the test rejects a trajectory of the reference",
            ("chain", "alpha", "test", "delta", *_TAIL),
            "bool",
            "rate",
        ),
        Variable(
            "false_acceptance",
            "Whether the test accepts a trajectory of the alternative",
            ("chain", "alternative", "alpha", "test", "epsilon", "delta", *_TAIL),
            "bool",
            "rate",
        ),
        Variable("null_p_value", "p-value under the reference", ("chain", "alpha", "test", *_TAIL)),
        Variable(
            "p_value", "p-value under the alternative", ("chain", "alternative", "alpha", "test", "epsilon", *_TAIL)
        ),
        Variable("distance", "Largest ℓ1 distance between rows of the two chains", ("chain", "alternative", "epsilon")),
        Variable(
            "divergence_rate",
            "Divergence of the lazy alternative from the lazy reference, in nats a step",
            ("chain", "alternative", "alpha", "test", "epsilon"),
        ),
        STATES,
        PI_MIN,
        LAZY_MIXING_TIME,
        THEORY_MIXING_TIME,
    ),
    compute=compute,
    check=check,
    risk=Risk(("false_rejection", "false_acceptance"), threshold=None),
    conclude=conclude,
    answer=("sample_complexity",),
    figures=(
        Figure(
            "errors",
            "Both error rates of each test.",
            "false_acceptance_rate",
            "Error rate",
            ("length",),
            ("test",),
            {"false_rejection_rate": "False rejection"},
            "False acceptance",
            level="delta",
            limits=(0, 1),
        ),
    ),
    grain=128,
)

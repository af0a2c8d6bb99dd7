"""Testing a lazy trajectory against a reference chain (Fried and Wolfer, Example 3.6 and Lemma 4.4)."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators import exact, identity, samplers
from estimators.errors import InputError
from studies.axes import ALPHA, CHAIN, CHAINS, DELTA, EPSILON, LENGTH, PI_MIN, REPLICATE, SAMPLER, START, STATES
from studies.figures import Figure
from studies.inference import LAZY_MIXING_TIME
from studies.protocol import Axis, Input, Kind, Option, Risk, Variable
from studies.simulation import check_chains, lazy_chain, start_of

if TYPE_CHECKING:
    import xarray as xr

    from estimators.chains import Chain, Reading
    from studies.block import Block
    from studies.study import Study

_GENERATED = ("rarest-row", "every-row")
_GROUP = 32


def _load(source: Any, reading: Reading) -> list[Input]:
    name = source.strip().lower().replace("_", "-") if isinstance(source, str) else None
    return [Input(name, name, details={"generated": name})] if name in _GENERATED else CHAINS.load(source, reading)


def _restore(value: Input) -> Any:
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
def _alternative(given: Any, labels: Any, reference: Chain, epsilon: float, alpha: float) -> tuple[Chain, float]:
    """The lazy alternative, and the distance before laziness. ``labels`` is there for the cache."""
    generated = isinstance(given, str)
    chain = (
        identity.perturb(reference, epsilon, every_row=given == "every-row")
        if generated
        else _aligned(given, reference)
    )
    return chain.lazy(alpha), identity.chain_distance(chain, reference)


def _group_size(block: Block) -> int:
    """So many replicates are ranked in one null sample. With more, its luck would make the error bars too narrow."""
    return max(1, min(_GROUP, block["simulations"] // 31))


def _p_values(block: Block, chain: Chain, stream: samplers.Stream, calibrations: dict[Any, Any]) -> np.ndarray:
    """Of the trajectories of ``chain``, shaped ``(test, length, replicate)``."""
    reference, p_values = lazy_chain(block), block.empty("null_p_value")
    counts = partial(samplers.iter_counts, start=start_of(block), method=block["sampler"])
    for batch in counts(chain, block["length"], stream=stream, replicates=block.replicates):
        by_edge, forbidden = identity.on_reference_edges(batch.by_edge, chain, reference)
        groups = np.array(batch.replicates) // _group_size(block)
        for group in np.unique(groups).tolist():
            rows = np.flatnonzero(groups == group)
            for index, name in enumerate(block["test"]):
                found = identity.TESTS[name].p_values(
                    by_edge[rows], reference, calibrations[name, batch.length_index, group]
                )
                p_values[index, batch.length_index, batch.rows.start + rows] = np.where(forbidden[rows], 0, found)
    return p_values


def _calibrations(block: Block) -> dict[Any, Any]:
    """For each test, length and group of replicates, the sorted null statistics."""
    reference, simulations = lazy_chain(block), block["simulations"]
    simulated = [name for name in block["test"] if identity.TESTS[name].simulated]
    groups = range(block.replicates[0] // _group_size(block), block.replicates[-1] // _group_size(block) + 1)
    found: dict[tuple[str, int, int], list[Any]] = {
        (name, length, group): []
        for name in block["test"]
        for length in range(len(block["length"]))
        for group in groups
    }
    for group in groups if simulated else ():
        for batch in samplers.iter_counts(
            reference,
            block["length"],
            stream=block.stream("chain", "alpha").child("null", group),
            replicates=range(simulations),
            start=start_of(block),
            method=block["sampler"],
        ):
            for name in simulated:
                found[name, batch.length_index, group].append(identity.TESTS[name].statistics(batch.by_edge, reference))
    return {key: identity.TESTS[key[0]].calibrate(parts) for key, parts in found.items()}


def compute(block: Block) -> dict[str, Any]:
    chain, lazy, given, calibrations = block["chain"], lazy_chain(block), block["alternative"], _calibrations(block)
    labels = chain.labels, getattr(given, "labels", None)
    others = [_alternative(given, labels, chain, epsilon, block["alpha"]) for epsilon in block["epsilon"].tolist()]
    null = _p_values(block, lazy, block.stream("chain", "alpha"), calibrations)
    by_chain = {other: _p_values(block, other, block.stream(), calibrations) for other in dict(others)}
    p_values = np.stack([by_chain[other] for other, _ in others], axis=1)
    levels = block["level_share"] * block["delta"][:, None, None]
    return {
        "null_p_value": null,
        "p_value": p_values,
        "false_rejection": null[:, None] <= levels,
        "false_acceptance": p_values[:, :, None] > levels,
        "distance": [distance for _, distance in others],
        "states": chain.size,
        "pi_min": exact.stationary_law(chain).min(),
        "lazy_mixing_time": exact.mixing_time(lazy),
    }


def check(study: Study) -> None:
    check_chains(study)
    for reference in study.objects("chain"):
        for given in study.objects("alternative"):
            if not isinstance(given, str) and identity.chain_distance(_aligned(given, reference), reference) == 0:
                raise InputError(f"the alternative {given.name} is the reference {reference.name} itself.")
    if any(identity.TESTS[str(name)].simulated for name in study.axes["test"]):
        identity.simulations_for(study.options["level_share"] * study.axes["delta"][0], study.options["simulations"])


def _check_share(share: float) -> None:
    if not 0 < share <= 1:
        raise InputError(f"level_share must be above 0 and at most 1, not {share:g}.")


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    length = identity.identity_sample_complexity(
        states=results.states,
        pi_min=results.pi_min,
        lazy_mixing_time=results.lazy_mixing_time,
        alpha=results.alpha,
        epsilon=results.distance,
        delta=results.delta,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name="Lemma 4.4's length, with c = 1")}


_TESTS = ("monte-carlo", "per-row", "e-value")
_TAIL = ("length", "replicate")

KIND = Kind(
    name="identity-test",
    help="How long a lazy trajectory tells a reference chain from one that is ε away, with both error rates.",
    axes=(
        replace(CHAIN, help=f"The reference. {CHAIN.help}"),
        Axis(
            "alternative",
            "A chain, or rarest-row or every-row for the reference with those rows moved just over ε.",
            "single",
            str,
            _GENERATED[0],
            inputs=replace(CHAINS, load=_load, restore=_restore),
        ),
        ALPHA,
        Axis("test", "Tests, which see the same trajectories.", "shared", str, _TESTS[0], choices=_TESTS),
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
        STATES,
        PI_MIN,
        LAZY_MIXING_TIME,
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
    grain=_GROUP,
)

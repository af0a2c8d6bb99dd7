"""The axes, options and variables that kinds have in common. Adapt one with ``dataclasses.replace``."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from estimators import chains
from estimators.numbers import check_alpha, check_fraction, check_length
from studies.protocol import Axis, Input, InputType, Option, Variable

if TYPE_CHECKING:
    from estimators.chains import Chain, ChainLike, Reading
    from estimators.specs import Families


def chain_input(chain: Chain) -> Input:
    """A chain as plain data."""
    arrays = {"row_starts": chain.row_starts, "targets": chain.targets, "probabilities": chain.probabilities}
    details = {"states": chain.labels, "spec": chain.spec, "notes": chain.notes}
    return Input(chain.name, chain.identity, arrays, details)


def _load_chains(source: ChainLike, reading: Reading) -> list[Input]:
    return [chain_input(chain) for chain in chains.load_chains(source, reading)]


def _restore_chain(value: Input) -> Chain:
    states = value.details["states"]
    labels = tuple(states) if states else None
    row_starts, targets, probabilities = (value.arrays[name] for name in ("row_starts", "targets", "probabilities"))
    return chains.Chain(row_starts, targets, probabilities, labels, value.label, value.details["spec"])


def _families() -> Families:
    return chains.FAMILIES


CHAINS = InputType(_load_chains, _restore_chain, _families)

CHAIN = Axis(
    "chain",
    "A file, or a spec such as cycle:d=8|16; `lazychain list` has the families.",
    "single",
    str,
    inputs=CHAINS,
)
ALPHA = Axis("alpha", "Laziness α in [0, 1); 0 is the chain itself.", "single", float, "0", check_alpha)
EPSILON = Axis("epsilon", "Accuracy ε.", "shared", float, "0.1", partial(check_fraction, "epsilon"))
DELTA = Axis(
    "delta",
    "Confidence δ: the chance of a miss that is allowed.",
    "summary",
    float,
    "0.05",
    partial(check_fraction, "delta"),
)
LENGTH = Axis("length", "States in the lazy trajectory.", "shared", int, "1e2:1e6:9", check_length)
REPLICATE = Axis("replicate", "Independent trajectories for each point of the grid.", "replicate", int, "1000")

START = Option("start", 'A state\'s label, or "stationary". By default, the first state.', str | None, None)
SAMPLER = Option("sampler", "How counts are drawn; the law is the same.", Literal["auto", "step", "leap"], "auto")

PI_MIN = Variable("pi_min", "Least stationary probability", ("chain",))
STATES = Variable("states", "Number of states", ("chain",), "int64")

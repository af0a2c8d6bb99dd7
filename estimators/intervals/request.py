"""What is asked of an interval method, and what it answers."""

from dataclasses import dataclass, field

from estimators.arrays import FloatArray
from estimators.estimation.problems import Tuning
from estimators.samplers.streams import Stream

QUANTITIES = ("pi_min", "absolute_gap", "pseudo_spectral_gap", "mixing_time", "average_mixing_time")
TIMES = ("mixing_time", "average_mixing_time")
_STREAM = Stream(0, "posterior")

type Bounds = dict[str, tuple[FloatArray, FloatArray]]
"""For some quantities, the lower and upper ends for each trajectory. NaN stands for no bound."""


@dataclass(frozen=True)
class Request:
    quantities: tuple[str, ...] = QUANTITIES
    delta: float = 0.05
    tuning: Tuning = field(default_factory=Tuning)
    alpha: float = 0.0
    """The gaps and times are wanted for the α-lazy version of the chain that was observed."""
    draws: int | None = None
    stream: Stream = _STREAM
    """For posterior draws."""
    first: int = 0
    """The replicate number, in that stream, of the sample's first trajectory."""
    bottlenecks: bool = True
    """Whether the posterior allows for them. Only stores that release 0.1.0 started go on without."""

"""How a kind of study declares its figures. They are plain data: ``Figure(**asdict(figure))`` survives JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from studies.protocol import Kind

SYMBOLS = {"alpha": "α", "epsilon": "ε", "delta": "δ", "time": "t", "visits": "k"}
"""How a legend names an axis."""
LABELS = {
    "alpha": "Laziness α",
    "epsilon": "Accuracy ε",
    "delta": "Confidence δ",
    "length": "Trajectory length",
    "time": "Time t",
    "samples": "Samples n",
    "visits": "Visits k",
    "states": "States d",
    "pi_min": "Least stationary probability",
}
"""How a side of a panel names an axis or a variable, where its own name will not do."""


@dataclass(frozen=True)
class Figure:
    """One variable against an axis. Its interval, or its standard error, is drawn with it.

    The axes that are not named here become colours and panels, by their sizes.
    """

    name: str
    caption: str
    variable: str
    label: str = ""
    x: Sequence[str] = ()
    """Axes or variables. The first that takes several values is used, or else any axis that does."""
    colour: Sequence[str] = ()
    """Axes, likewise. On a heat map this is the vertical axis."""
    beside: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Variables to draw in broken lines, such as bounds, with their labels. An empty one is the ``long_name``."""
    legend: str = "Measured"
    """What tells ``variable`` from those beside it."""
    level: Literal["delta", "1-delta"] | float | None = None
    """A horizontal line."""
    log: bool = False
    limits: Sequence[float] | None = None
    """The widest range of values worth showing."""
    heat: bool = False


def risk_figures(along: str = "length") -> tuple[Figure, ...]:
    """The figures of every kind with a risk, whose sample sizes lie ``along`` this axis."""
    return (
        Figure("risk", "The probability of a miss.", "risk", "Risk", (along,), level="delta", limits=(0, 1)),
        Figure(
            "complexity",
            "The least sample size from which the risk stays under δ.",
            "sample_complexity",
            "Sample complexity",
            ("epsilon", "alpha", "visits", "time"),
            beside={"sample_complexity_theory": ""},
            log=True,
        ),
        Figure("risk-map", "The probability of a miss.", "risk", "Risk", (along,), limits=(0, 1), heat=True),
        Figure("loss", "A quantile of the loss, over replicates.", "loss_quantile", "Loss", (along,), log=True),
    )


INTERVAL_FIGURES = (
    *risk_figures(),
    Figure(
        "coverage",
        "How often each interval holds the true value.",
        "coverage_rate",
        "Coverage",
        ("length",),
        ("interval",),
        level="1-delta",
    ),
    Figure(
        "width",
        "The width of each interval.",
        "width_quantile",
        "Width of the interval",
        ("length",),
        ("interval",),
        log=True,
    ),
)
"""The figures of a kind that has a risk, and judges confidence intervals too."""


def figures_of(kind: Kind) -> tuple[Figure, ...]:
    """Those that a kind declares, then those of its risk. A kind with neither gets one for each answer."""
    figures = (*kind.figures, *(risk_figures(kind.risk.along) if kind.risk else ()))
    first: dict[str, Figure] = {}
    for figure in figures or (Figure(name.replace("_", "-"), "", name) for name in kind.answer):
        first.setdefault(figure.name, figure)
    return tuple(first.values())

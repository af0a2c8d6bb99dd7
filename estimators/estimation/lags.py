"""How far an estimator that skips must look on a known chain. Short of that lag, no length makes it right."""

from estimators import exact
from estimators.chains.chain import Chain
from estimators.countable.families import CountableChain
from estimators.estimation.gaps import best_dilation
from estimators.estimation.mixing import best_contraction, contraction_time

TIE = 1e-9
"""A distance within this part of the threshold ties with it, since no length that can be drawn tells them apart."""


def estimator_lag(quantity: str, estimator: str, chain: Chain | CountableChain, threshold: float) -> float | None:
    """The lag at which the estimator's target is attained. ``None`` for an estimator that needs no longest lag."""
    match quantity, estimator:
        case "pseudo_spectral_gap", "skipped":
            return exact.pseudo_spectral_gap(chain).k
        case "pseudo_spectral_gap", "dilation":
            return best_dilation(chain).lag
        case "mixing_time", "contraction" if isinstance(chain, Chain):
            return best_contraction(chain).lag
        case "average_mixing_time", "skipped" | "overlapping":
            return average_time(chain, threshold * (1 - TIE))
    return None


def interval_lag(quantity: str, method: str, chain: Chain | CountableChain) -> float | None:
    """The same for an interval method. That of ``contraction`` is vacuous until 1/K is below the rate."""
    match quantity, method:
        case "pseudo_spectral_gap", "wolfer-kontorovich":
            return exact.pseudo_spectral_gap(chain).k
        case "mixing_time", "contraction" if isinstance(chain, Chain):
            return contraction_time(chain)
    return None


def average_time(chain: Chain | CountableChain, threshold: float) -> float:
    """t#(ξ) of a finite or a countable chain."""
    if isinstance(chain, CountableChain):
        return chain.average_mixing_time(threshold)
    return exact.average_mixing_time(chain, threshold)

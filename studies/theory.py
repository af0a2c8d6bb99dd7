"""The gaps and mixing times on which the theory's lengths rest.

A periodic chain never mixes, but a trajectory of it can be turned into a longer one of its ½-lazy version. So the
theory takes that version's gap or time in its place.
"""

from typing import TYPE_CHECKING

from estimators import exact
from studies.protocol import Values, Variable

if TYPE_CHECKING:
    import xarray as xr

    from estimators.chains import Chain

_LAZY, _OR_HALF = ("chain", "alpha"), "of the observed chain, or of its ½-lazy version if it is periodic"

LAZY_PSEUDO_GAP = Variable("lazy_pseudo_gap", "Pseudo-spectral gap of the lazy chain", _LAZY)
LAZY_MIXING_TIME = Variable("lazy_mixing_time", "Mixing time of the lazy chain", _LAZY)
THEORY_GAP = Variable("theory_gap", f"The gap in the theory: that {_OR_HALF}", _LAZY)
THEORY_MIXING_TIME = Variable("theory_mixing_time", f"The mixing time in the theory: that {_OR_HALF}", _LAZY)


def aperiodic(chain: Chain) -> Chain:
    """This chain, or its ½-lazy version if it is periodic."""
    return chain.lazy(0.5) if exact.is_irreducible(chain) and exact.period(chain) > 1 else chain


def pseudo_gaps(lazy: Chain) -> Values:
    """``LAZY_PSEUDO_GAP`` and ``THEORY_GAP``."""
    gap, used = (exact.pseudo_spectral_gap(chain).value for chain in (lazy, aperiodic(lazy)))
    return {LAZY_PSEUDO_GAP.name: gap, THEORY_GAP.name: used}


def mixing_times(lazy: Chain) -> Values:
    """``LAZY_MIXING_TIME`` and ``THEORY_MIXING_TIME``."""
    return {LAZY_MIXING_TIME.name: exact.mixing_time(lazy), THEORY_MIXING_TIME.name: exact.mixing_time(aperiodic(lazy))}


def theory_scale(results: xr.Dataset, variable: Variable, lazy: xr.DataArray) -> tuple[xr.DataArray, str]:
    """What the theory takes in place of the lazy chain's gap or time, and words that say so where the two differ."""
    used = results.get(variable.name, lazy)
    periodic = bool(((used != lazy) & used.notnull() & lazy.notnull()).any())
    return used, ", from the ½-lazy chain where periodic" if periodic else ""

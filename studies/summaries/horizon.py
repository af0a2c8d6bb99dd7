"""The horizon: the length that a study must reach before it calls any length enough, and what reaching it costs.

Both are fixed functions of the study's chains, α and settings. They are found from the kind's axes, so users' kinds
have them too.
"""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from estimators import countable, memory
from estimators.chains import Chain
from estimators.errors import InputError
from studies.axes import CHAINS
from studies.declaration import is_inert
from studies.grid import Axes
from studies.protocol import Input, Kind
from studies.study import Study
from studies.summaries.time_scale import time_scale

TIME_SCALES = 4
"""By so many of its mean waits, nearly every trajectory has seen a rare event."""
_COUNTABLE_MIXING_TIMES = 100
_MOST_CONTEXTS = 4096
_MOST_WALKED_STEPS = 2**22
_MOST_NANOSECONDS = 2e7
_UNWALKABLE_LENGTH = 10**12

type Point = Mapping[str, int]
"""A position along each axis that :func:`horizon_axes` names."""


def horizon_axes(kind: Kind) -> list[str]:
    """The axes on which the horizon depends. There are none where the samples are not a trajectory."""
    assert kind.risk is not None
    if kind.risk.independent or all(axis.inputs is None for axis in kind.axes):
        return []
    return [axis.name for axis in kind.cell_axes if axis.inputs is not None or axis.name in ("alpha", "depth")]


def horizon_at(study: Study, point: Point) -> float:
    """Rounded up to two digits. It is 0 without a chain, and infinite where a time scale cannot be found."""
    if not all(map(_has_content, _inputs(study, point).values())):
        return math.inf
    alpha, scales = _alpha(study.axes, point), [0.0]
    for chain in _chains(study, point):
        if isinstance(chain, Chain):
            scales.append(time_scale(chain, alpha))
        else:  # It has no rarest state.
            scales.append(_COUNTABLE_MIXING_TIMES * chain.lazy(alpha).average_mixing_time())
    length = TIME_SCALES * np.max(scales)
    if not length < 1e300:
        return math.inf
    unit = 10.0 ** max(0, len(str(int(length))) - 2)
    return math.ceil(length / unit - 1e-6) * unit


def longest_affordable(study: Study, point: Point, lengths: np.ndarray, horizon: float) -> float:
    """How far along these lengths a search may look for a risk that climbs back, by nominal costs."""
    if "depth" in point:  # Every depth is simulated at each length.
        point = {**point, "depth": len(study.axes["depth"]) - 1}
    chains = list(_chains(study, point))
    if not chains:
        return 0.0
    finite = [chain for chain in chains if isinstance(chain, Chain)]
    if _walks(study, point) or len(finite) < len(chains):
        return min(horizon, _MOST_WALKED_STEPS)
    lazy = [chain.lazy(_alpha(study.axes, point)) for chain in finite]
    for length in lengths[lengths > _MOST_WALKED_STEPS][::-1].tolist():
        if all(_leaps_cheaply(chain, length) for chain in lazy):
            return length
    return _MOST_WALKED_STEPS


def _leaps_cheaply(chain: Chain, length: int) -> bool:
    from estimators.samplers.counts import cheapest_route  # It loads Numba, which reading a grid can do without.

    return cheapest_route(chain, length - 1, _MOST_NANOSECONDS) != "step"


def _walks(study: Study, point: Point) -> bool:
    """Whether a cell may cost as much as its length.

    The built-in kinds refuse lengths that they would have to walk. A user's kind leaps if it lets the sampler choose.
    """
    assert study.kind.risk is not None
    if study.options.get("sampler") == "step" or ("kind" in study.code and "sampler" not in study.options):
        return True
    if study.kind.check is None:
        return False
    inputs = {axis: (value,) for axis, value in _inputs(study, point).items()}
    axes = {axis: study.axes[axis][at : at + 1] for axis, at in point.items()}
    axes[study.kind.risk.along] = np.array([_UNWALKABLE_LENGTH])
    log, silence = logging.getLogger("lazychain"), logging.Filter("nothing")
    log.addFilter(silence)  # What the check has to say, it said when the study was defined.
    try:
        study.kind.check(replace(study, inputs=inputs, axes={**study.axes, **axes}))
    except InputError:
        return True
    finally:
        log.removeFilter(silence)
    return False


def _alpha(axes: Axes, point: Point) -> float:
    """A user's kind may mean something else by alpha."""
    alpha = axes["alpha"][point["alpha"]] if "alpha" in point else 0.0
    return float(alpha) if isinstance(alpha, float) and 0 <= alpha < 1 else 0.0


def _inputs(study: Study, point: Point) -> dict[str, Input]:
    return {axis: values[point[axis]] for axis, values in study.inputs.items() if axis in point}


def _has_content(value: Input) -> bool:
    """An input has none if the store's copy of it is damaged."""
    return bool(value.arrays or value.details)


def _chains(study: Study, point: Point) -> Iterator[Chain | countable.CountableChain]:
    """The finite and countable chains among the inputs. A source stands for its chain of contexts at the depth."""
    for axis, value in _inputs(study, point).items():
        inputs = study.kind.axis(axis).inputs
        if "row_starts" in value.arrays and "probabilities" in value.arrays:
            yield CHAINS.restore(value)
        elif inputs is not None and _has_content(value) and not is_inert(study.kind):
            restored = inputs.restore(value)
            if isinstance(restored, memory.Source):
                depth = int(study.axes["depth"][point["depth"]]) if "depth" in point else 0
                yield restored.chain(min(depth, int(math.log(_MOST_CONTEXTS + 0.5, restored.symbols))))
            elif isinstance(restored, Chain | countable.CountableChain):
                yield restored

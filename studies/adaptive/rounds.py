"""The rounds of an adaptive study. All its searches advance together, to keep a cluster full.

Each decision is a function of its own cells at fixed replicate numbers. So going through the rounds
again on a store asks for the same cells, finds them done, and carries on where the last run stopped.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

import numpy as np

from studies.adaptive.crossing import Asking, Finding, search
from studies.adaptive.lookout import Outlook
from studies.adaptive.trials import Tally, Trial
from studies.auto import first_look, ladder
from studies.grid import Axes, Box
from studies.protocol import DONE, Kind, Risk
from studies.study import Study
from studies.summaries.horizon import Point, horizon_at, horizon_axes, longest_affordable
from studies.summaries.risk import Read, VariableRisk, complexity_axes, estimate_risk, outcomes, risk_axes

_JAGGED_LENGTH = 4096
_JAGGED_HORIZONS = 64


@dataclass(frozen=True)
class Round:
    wanted: list[Box]
    """Cells to compute before the next round is asked for. The last round wants none."""
    open_questions: int
    complexities: list[list] | None = None
    """Of a search so far: the estimates, lower bounds, upper bounds and verdicts, flattened."""


def rounds(study: Study, read: Read) -> Iterator[Round]:
    assert study.adaptive is not None
    assert study.kind.risk is not None
    mode = _search_rounds if study.adaptive.mode == "search" else _replicate_rounds
    return mode(study, study.kind.risk, study.adaptive.tolerance, read)


def _search_rounds(study: Study, risk: Risk, precision: float, read: Read) -> Iterator[Round]:
    axes, singles = complexity_axes(study.kind), study.kind.singles
    lengths, most = np.asarray(study.axes[risk.along]), len(study.axes["replicate"])
    targets = [dict(zip(axes, at, strict=True)) for at in np.ndindex(*(len(study.axes[axis]) for axis in axes))]
    findings = [Finding() for _ in targets]
    active: dict[int, tuple[Asking[None], list[Trial]]] = {}
    scaled = horizon_axes(study.kind)

    @cache
    def outlook(*at: int) -> Outlook:
        return _outlook(study, risk, dict(zip(scaled, at, strict=True)))

    for number, target in enumerate(targets):
        delta, known = float(study.axes["delta"][target["delta"]]), outlook(*(target.get(axis, 0) for axis in scaled))
        searching = search(lengths, delta, precision, most, findings[number], known, risk.estimate)
        active[number] = searching, next(searching)

    def group(number: int) -> tuple[int, ...]:
        return tuple(targets[number].get(axis, 0) for axis in singles)

    def box(at: tuple[int, ...], trial: Trial) -> Box:
        return _box(singles, at, trial.replicates) | {risk.along: slice(trial.position, trial.position + 1)}

    @cache
    def tallied(at: tuple[int, ...], trial: Trial) -> tuple[list[VariableRisk], bool]:
        return _risks(study.kind, study.axes, read, box(at, trial))

    def tally(number: int, trial: Trial) -> Tally:
        risks, failed = tallied(group(number), trial)
        shared = {axis: position for axis, position in targets[number].items() if axis not in singles}
        return Tally(tuple(r.estimate.map(itemgetter(tuple(shared.get(a, 0) for a in r.axes))) for r in risks), failed)

    while active:
        wanted = dict.fromkeys((group(number), trial) for number, (_, trials) in active.items() for trial in trials)
        yield Round([box(*item) for item in wanted], len(active), _complexities(lengths, findings))
        for number, (searching, trials) in list(active.items()):
            try:
                active[number] = searching, searching.send([tally(number, trial) for trial in trials])
            except StopIteration:
                del active[number]
        tallied.cache_clear()
    yield Round([], 0, _complexities(lengths, findings))


def _outlook(study: Study, risk: Risk, point: Point) -> Outlook:
    """A risk is a sawtooth where a few counts decide a miss: on short trajectories, and with rare states."""
    if risk.independent:
        return Outlook(jagged=math.inf)
    lengths, horizon = np.asarray(study.axes[risk.along]), horizon_at(study, point)
    affordable = longest_affordable(study, point, lengths[ladder(lengths, octaves=2)], horizon)
    return Outlook(horizon, affordable, jagged=max(_JAGGED_LENGTH, min(_JAGGED_HORIZONS * horizon, affordable)))


def _complexities(lengths: np.ndarray, findings: list[Finding]) -> list[list]:
    def length(position: int | None) -> float | None:
        return None if position is None else float(lengths[position])

    rows = (
        (None if math.isnan(f.guess) else float(f.guess), length(f.low), length(f.high), f.verdict) for f in findings
    )
    return [list(column) for column in zip(*rows, strict=True)]


def _replicate_rounds(study: Study, risk: Risk, error: float, read: Read) -> Iterator[Round]:
    """Double the replicates at each length until every risk there has a small enough standard error."""
    singles, lengths = study.kind.singles, len(study.axes[risk.along])
    groups = itertools.product(*(range(len(study.axes[axis])) for axis in singles))
    unsettled = dict.fromkeys(groups, np.arange(lengths))
    count = first_look(risk.budget_delta(study.axes["delta"]))
    while unsettled:
        boxes = {
            (at, int(k)): _box(singles, at, range(count)) | {risk.along: slice(int(k), int(k) + 1)}
            for at, positions in unsettled.items()
            for k in positions
        }
        yield Round(list(boxes.values()), len(boxes))
        for at, positions in unsettled.items():
            risks, _ = _risks(study.kind, study.axes, read, _box(singles, at, range(count)))
            errors = np.zeros(lengths)
            for part in risks:
                by_length = np.moveaxis(part.estimate.error(), part.axes.index(risk.along), 0)
                errors = np.maximum(errors, by_length.reshape(lengths, -1).max(axis=1))
            unsettled[at] = positions[errors[positions] > error]
        count *= 2
        unsettled = {at: left for at, left in unsettled.items() if len(left) and count <= len(study.axes["replicate"])}
    yield Round([], 0)


def _box(singles: tuple[str, ...], at: tuple[int, ...], replicates: range) -> Box:
    spans = {axis: slice(position, position + 1) for axis, position in zip(singles, at, strict=True)}
    return spans | {"replicate": slice(replicates.start, replicates.stop)}


def _risks(kind: Kind, axes: Axes, read: Read, box: Box) -> tuple[list[VariableRisk], bool]:
    """The risk of each of the risk's variables in a box, and whether any of its cells is not done."""
    assert kind.risk is not None
    status, risks = read("status", box), []
    for variable in map(kind.variable, kind.risk.variables):
        done, failed = outcomes(status, kind.lacking(variable))
        estimate = estimate_risk(kind.risk, variable, axes, box, read(variable.name, box), done, failed)
        risks.append(VariableRisk(risk_axes(kind.risk, variable), estimate))
    return risks, not (status == DONE).all()

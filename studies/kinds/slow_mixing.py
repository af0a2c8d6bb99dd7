"""Naive estimates of the aggregated model of a source with long memory, and their bounds (Asadi et al.)."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from estimators import exact, memory
from estimators.errors import InputError
from estimators.numbers import MAX_LENGTH
from studies.axes import DELTA, EPSILON, LENGTH, REPLICATE, SAMPLER
from studies.figures import Figure, risk_figures
from studies.protocol import Axis, Input, InputType, Kind, Option, Risk, Values, Variable

if TYPE_CHECKING:
    from estimators.chains import Reading
    from estimators.memory.load import SourceLike
    from studies.block import Block
    from studies.study import Study

AUTO = 0
_FIRST_EDITION_CONTEXTS = 256  # How far auto went past a source's memory.
_MOST_TIMED_CONTEXTS = 2048  # Past this, the mixing time costs more than the study.
_ERRORS = ("transition", "stationary", "good-transition", "good-stationary")
_BOUNDS = ("provable", "heuristic-transition", "heuristic-stationary")


def _assessing(names: tuple[str, ...], suffix: str = "") -> dict[str, object]:
    """The methods of an ``Assessment`` that these names stand for."""
    return {name: getattr(memory.Assessment, name.replace("-", "_") + suffix) for name in names}


def compute(block: Block) -> Values:
    source, lengths = block["source"], block["length"].tolist()
    decay = source.decay if block["decay"] is None else memory.Decay.parse(block["decay"])
    values, errors, bounds = block.empty_over("depth"), block.methods("quantity"), block.methods("bound")
    places: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for row, column in np.ndindex(block.shape("depth_used")):
        depth = _depth(source, int(block["depth"][row]), lengths[column], block.edition)
        values["depth_used"][row, column] = depth
        places.setdefault((lengths[column], depth), []).append((row, column))
    for sample in memory.sample_contexts(
        source,
        list(places),
        stream=block.stream(),
        replicates=block.replicates,
        stationary=block["start"] == "stationary",
        method=block["sampler"],
    ):
        setting = memory.Setting(sample.length, source.symbols, sample.depth, decay)
        assessment = memory.Assessment(sample.counts, sample.truth, setting)
        verdicts = [[bound(assessment, delta) for delta in block["delta"]] for bound in bounds.values()]
        found = {
            "loss": [error(assessment) for error in errors.values()],
            "good_mass": assessment.good_mass(),
        }
        for name in ("width", "covered", "vacuous"):
            found[name] = [[getattr(verdict, name) for verdict in row] for row in verdicts]
        for row, column in places[sample.length, sample.depth]:
            values["memory_tail"][row, column] = decay.tail(sample.depth)
            for name, array in found.items():
                values[name][..., row, column, sample.rows] = array
    mixing_time = exact.mixing_time(source.chain()) if source.chain().size <= _MOST_TIMED_CONTEXTS else np.nan
    return {**values, "mixing_time": mixing_time, "memory": source.memory}


def _depth(source: memory.Source, depth: int, length: int, edition: int) -> int:
    """``auto`` stops at the source's memory. A longer context removes no bias, and adds noise and work."""
    if depth != AUTO:
        return depth
    deepest = source.memory
    if edition == 1:
        deepest = max(deepest, math.floor(math.log(_FIRST_EDITION_CONTEXTS + 0.5, source.symbols)))
    return min(memory.default_depth(length, source.symbols), deepest)


def check(study: Study) -> None:
    length = int(study.axes["length"][-1])
    if length >= MAX_LENGTH:
        raise InputError(f"length must be below {MAX_LENGTH:.0e} here, since the past counts as a state.")
    for source in study.objects("source"):
        source.chain()
        for depth in study.axes["depth"]:
            used = _depth(source, int(depth), length, study.edition)
            memory.check_sample(source, length, used, study.options["sampler"])


def _check_depth(depth: int) -> None:
    if depth < 0:
        raise InputError(f"depth must be auto or at least 1, not {depth}.")


def _load_sources(given: SourceLike, reading: Reading) -> list[Input]:
    return [
        Input(
            source.name,
            source.identity,
            {"table": source.table.ravel()},
            {"symbols": source.symbols, "spec": source.spec, "notes": source.notes},
        )
        for source in memory.load_sources(given, reading)
    ]


def _restore_source(value: Input) -> memory.Source:
    table = value.arrays["table"].reshape(-1, value.details["symbols"])
    return memory.Source(table, value.label, value.details["spec"])


SOURCE = Axis(
    "source",
    "A context tree in a file, or a spec such as linear:floor=0.1|0.001; `lazychain list` has the families.",
    "single",
    str,
    inputs=InputType(_load_sources, _restore_source, families=lambda: memory.FAMILIES),
)
QUANTITY = Axis(
    "quantity",
    "Which estimates the loss is about.",
    "shared",
    str,
    "transition,stationary",
    choices=_ERRORS,
    built_in=partial(_assessing, _ERRORS, "_error"),
)
BOUND = Axis(
    "bound",
    "Which deviation bound is assessed.",
    "shared",
    str,
    "provable",
    choices=_BOUNDS,
    built_in=partial(_assessing, _BOUNDS),
)
DEPTH = Axis(
    "depth",
    "Symbols k in a context; auto (stored as 0) grows as log n, up to the source's memory.",
    "shared",
    int,
    "auto",
    _check_depth,
    words={"auto": AUTO},
)
START = Option(
    "start",
    "The past before the sample: the first context that recurs, or one drawn from the stationary law.",
    Literal["first", "stationary"],
    "first",
)
DECAY = Option(
    "decay",
    "c,rho makes the bounds assume d(i) = c·rho^i. By default they are told the source's own decay.",
    str | None,
    None,
    lambda text: memory.Decay.parse(text),
)
_SAMPLE = ("depth", "length", "replicate")
_BOUND = ("source", "bound", "delta", *_SAMPLE)

KIND = Kind(
    name="slow-mixing",
    help="How well transition and stationary probabilities are estimated under long memory and slow mixing.",
    axes=(
        *(SOURCE, QUANTITY, BOUND, replace(EPSILON, role="summary"), replace(DELTA, role="shared"), DEPTH),
        *(replace(LENGTH, help="Symbols n observed after the given past."), REPLICATE),
    ),
    options=(START, DECAY, SAMPLER),
    variables=(
        Variable(
            "loss", "Error of the naive estimates", ("source", "quantity", *_SAMPLE), summary="spread", optional=True
        ),
        Variable("covered", "Whether the bound holds for every context that it speaks of", _BOUND, "bool", "rate"),
        Variable(
            "width", "Width of the interval that the bound gives one probability", _BOUND, summary="mean", optional=True
        ),
        Variable("vacuous", "Whether the bound says nothing", _BOUND, "bool", "rate"),
        Variable("good_mass", "Stationary probability of the good contexts", ("source", *_SAMPLE), summary="mean"),
        Variable("depth_used", "Symbols in a context", ("source", "depth", "length"), "int64"),
        Variable("memory_tail", "δ_k, the dependence beyond that depth", ("source", "depth", "length")),
        Variable("mixing_time", "Mixing time of the source's chain of contexts", ("source",)),
        Variable("memory", "Symbols that the source looks back", ("source",), "int64"),
    ),
    compute=compute,
    check=check,
    risk=Risk(),
    answer=("sample_complexity",),
    figures=(
        *risk_figures(),
        Figure(
            "mixing",
            "The sample complexity of each estimate, against the source's mixing time.",
            "sample_complexity",
            "Sample complexity",
            ("mixing_time",),
            ("quantity",),
            log=True,
        ),
        Figure(
            "coverage",
            "How often each bound holds.",
            "covered_rate",
            "Coverage",
            ("length",),
            ("bound",),
            level="1-delta",
        ),
    ),
    grain=16,
)

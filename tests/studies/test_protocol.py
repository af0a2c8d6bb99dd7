"""Kinds of a user's own that plug in methods and sampling designs."""

import numpy as np
import pytest
import xarray as xr

from estimators import InputError
from studies import Axis, Kind, Option, Variable, define
from studies.axes import ALPHA, CHAIN, LENGTH, REPLICATE, START
from studies.registry import find_kind, kind_names
from studies.simulation import Design, lazy_counts

LOSSES = {"absolute": np.abs, "square": np.square}


def score(block):
    signed = block.method("sign")(block["x"])
    return {"loss": [loss(block.method("scale")(signed)) for loss in block.methods("metric").values()]}


SCORES = Kind(
    name="scores",
    help="Losses of a number.",
    axes=(
        Axis("sign", "", "single", str, "minus", choices=("minus",), built_in=lambda: {"minus": np.negative}),
        Axis(
            "metric",
            "",
            "shared",
            str,
            choices=tuple(LOSSES),
            plugins="losses",
            built_in=lambda: LOSSES,
            adapt=np.vectorize,
        ),
        Axis("x", "", "shared", float, "1,3"),
    ),
    options=(Option("scale", "", str, "twice", built_in=lambda: {"twice": lambda x: 2 * x}),),
    variables=(Variable("loss", "", ("sign", "metric", "x")),),
    compute=score,
    answer=("loss",),
)


def capped(error):
    return min(abs(error), 5)


def test_built_in_methods_and_a_users_function_are_looked_up_alike(evaluate):
    study = define(SCORES, metric=["square", capped, "absolute"])
    assert evaluate(study).loss.squeeze().values.tolist() == [[4, 36], [2, 5], [2, 6]]
    assert list(study.methods("metric")) == ["square", "capped", "absolute"]


@pytest.mark.parametrize("name", kind_names())
def test_every_choice_on_an_axis_of_methods_has_its_method(name):
    for axis in find_kind(name).axes:
        if axis.plugins or axis.built_in is not dict:
            assert tuple(axis.resolve(axis.choices, {})) == axis.choices


def observe(block):
    values = block.empty_over("replicate")
    for batch in lazy_counts(block, design=Design.of(block, runs=block["runs"])):
        at = batch.length_index, batch.rows
        values["moves"][at], values["visits"][at] = batch.matrices[:, 0, 1], batch.visits.sum(axis=1)
    return values


BY_REPLICATE = ("chain", "alpha", "runs", "length", "replicate")
PANEL = Kind(
    name="panel",
    help="Many short runs.",
    axes=(CHAIN, ALPHA, Axis("runs", "", "single", int, "1"), LENGTH, REPLICATE),
    options=(START,),
    variables=(Variable("moves", "", BY_REPLICATE, "int64"), Variable("visits", "", BY_REPLICATE, "int64")),
    compute=observe,
    answer=("moves",),
)


def test_the_runs_of_a_design_are_independent_and_each_begins_at_the_start(evaluate):
    """A run of two states moves from the first with chance 0.3, so the moves of 20 runs are binomial."""
    cells = evaluate(define(PANEL, chain="two-state:p=0.3,q=0.1", runs=[1, 20], length=[2, 7], replicates=5000))
    moves = cells.moves.sel(runs=20, length=2)
    assert (moves.mean().item(), moves.var().item()) == (pytest.approx(6, abs=0.1), pytest.approx(4.2, abs=0.3))
    assert (cells.visits == cells.runs * cells.length).all()
    assert (cells.moves.sel(runs=20) >= cells.moves.sel(runs=1)).all()


def test_a_cell_of_many_runs_is_the_same_alone_as_in_a_block(evaluate):
    study = define(PANEL, chain="m2", alpha=0.5, runs=3, length=[5, 40, 10**9], replicates=4)
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


def test_a_design_needs_a_run():
    with pytest.raises(InputError, match="runs must be at least 1"):
        Design(0, [10], 0)

"""A kind of study whose risk is known exactly, and whose cells can be told to raise, to linger or to kill."""

import os
import time

import numpy as np

from studies import Axis, Kind, Option, Risk, Variable
from studies.axes import DELTA, EPSILON, LENGTH, REPLICATE


def compute(block):
    """The loss is exponential with mean scale / length, so the risk is exp(-ε length / scale)."""
    time.sleep(block["pause"] * len(block.replicates))
    if block["scale"] == 13 and 100 in block["length"] and 5 in block.replicates:
        if block["trouble"] == "kill":
            os._exit(1)
        if os.path.exists(block["trouble"]):
            raise ArithmeticError("unlucky")
    if block["trouble"] == "always":
        raise ArithmeticError("broken")
    draws = [block.stream().child(length).uniforms(block.replicates) for length in block["length"]]
    return {
        "loss": -np.log1p(-np.array(draws)) * block["scale"] / block["length"][:, None],
        "twice": 2 * block["scale"],
    }


KIND = Kind(
    name="coin",
    help="A test of the orchestrator.",
    axes=(Axis("scale", "The mean loss at length 1.", "single", int, "1"), EPSILON, DELTA, LENGTH, REPLICATE),
    options=(Option("pause", "Seconds a replicate.", float, 0.0), Option("trouble", "What goes wrong.", str, "")),
    variables=(
        Variable("loss", "Loss", ("scale", "length", "replicate"), summary="mean"),
        Variable("twice", "Twice the scale", ("scale",), "int64"),
    ),
    compute=compute,
    risk=Risk(),
    answer=("sample_complexity",),
)

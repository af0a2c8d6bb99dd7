import contextlib

import numpy as np
import pytest
from pyarrow import parquet

import orchestrator
from orchestrator.errors import UnfinishedError
from orchestrator.export import export
from orchestrator.results import Results
from orchestrator.store.location import locate
from orchestrator.tidy import rows
from studies import Axis, Kind, Variable, define
from studies.axes import REPLICATE


@pytest.fixture(scope="module")
def results(tmp_path_factory, client):
    """Every cell at site 2 fails, and so does the first replicate at site 1."""

    def compute(block):
        if block["site"] == 2 or (block["site"] == 1 and 0 in block.replicates):
            raise ArithmeticError("broken")
        return {"offset": -1, "step": np.array(block.replicates) - 1, "agreed": -1}

    kind = Kind(
        name="signed",
        help="Whole numbers that may be -1.",
        axes=(Axis("site", "A site.", "single", int, "0,1,2"), REPLICATE),
        variables=(
            Variable("offset", "Offset", ("site",), "int64"),
            Variable("step", "Step", ("site", "replicate"), "int64"),
            Variable("agreed", "Agreed", ("site",), "bool", optional=True),
        ),
        compute=compute,
        answer=("offset",),
    )
    path = tmp_path_factory.mktemp("tidy") / "signed.zarr"
    with contextlib.suppress(UnfinishedError):
        orchestrator.run(define(kind, replicates=2), path, client)
    return Results.open(locate(path))


def test_only_the_status_says_that_a_whole_number_is_missing(results, tmp_path):
    assert list(rows(results, ["offset", "agreed"])) == [(0, -1, None), (1, -1, None), (2, None, None)]
    steps = [-1, 0, None, 0, None, None]
    assert [row[-1] for row in rows(results, ["step"])] == steps
    exported = export(str(results.store.location), tmp_path / "steps.parquet", "step")
    assert parquet.read_table(exported)["step"].to_pylist() == steps


def test_a_value_is_known_from_a_cell_that_is_out_of_view(results):
    assert list(rows(results.where(["site>0", "replicate=0"]), ["offset"])) == [(1, -1), (2, None)]

"""``lazychain test``."""

from typing import Annotated

import typer

from estimators import observed
from estimators.chains.reading import Reading
from estimators.observed.options import DataReading
from orchestrator.cli.estimate import Files, Seed
from orchestrator.cli.options import option_group
from orchestrator.cli.output import FormatOption, one_row, print_result


@option_group("reading", Reading, "Reading the reference")
@option_group("data_reading", DataReading, "Reading observations")
def command(
    files: Files,
    reference: Annotated[str, typer.Option(metavar="CHAIN", help="A file, an estimate's JSON, or a spec such as m1.")],
    reading: Reading,
    data_reading: DataReading,
    delta: Annotated[float, typer.Option(help="The level: the most chance of rejecting a true reference.")] = 0.05,
    method: Annotated[str, typer.Option(help="The test: monte-carlo, per-row or e-value.")] = "monte-carlo",
    simulations: Annotated[int | None, typer.Option(help="The number of data sets drawn from the reference.")] = None,
    epsilon: Annotated[float | None, typer.Option(help="Certify that every row is within this ℓ1 distance.")] = None,
    lag: Annotated[
        int | None,
        typer.Option(help="A step of the reference spans this many observations: 1, or an estimate's own lag."),
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Take an estimate or a table of counts as the truth, not as a sample.")
    ] = False,
    seed: Seed = 0,
    output: FormatOption = "table",
) -> None:
    """Test whether observed trajectories follow a reference chain. The exit status is 0 whatever the verdict."""
    result = observed.test(
        files,
        reference,
        delta=delta,
        lag=lag,
        method=method,
        simulations=simulations,
        epsilon=epsilon,
        seed=seed,
        exact=exact,
        **vars(reading),
        **vars(data_reading),
    )
    print_result(result, output, document=result.document(), tidy=one_row(result.facts()))

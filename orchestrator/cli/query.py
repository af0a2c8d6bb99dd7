"""``lazychain query``."""

from typing import Annotated

import typer

from estimators.display import Table
from estimators.errors import InputError
from orchestrator.cli.output import FormatOption, emit, print_result
from orchestrator.cli.run_options import StoreArgument, WhereOption

VariablesArgument = Annotated[list[str] | None, typer.Argument(help="Variables; `query --variables` lists them.")]


def command(
    store: StoreArgument,
    variable: VariablesArgument = None,
    where: WhereOption = None,
    variables: Annotated[bool, typer.Option("--variables", help="List the variables and their axes.")] = False,
    fit: Annotated[
        bool, typer.Option("--fit", help="Fit the sample complexity: its exponents, the constant c, and the best α.")
    ] = False,
    output: FormatOption = "table",
) -> None:
    """Print results with their intervals; by default, the study's answer. It works during a run."""
    from orchestrator import queries
    from orchestrator.cli.variables import print_variables
    from orchestrator.results import Results
    from orchestrator.selection import with_companions
    from orchestrator.store.location import locate

    if fit:
        if variables or (variable or ["sample_complexity"]) != ["sample_complexity"]:
            raise InputError("--fit is about the sample complexity, so it takes no other variable.")
        laws = queries.fit(store, where=where or ())
        print_result(laws, output, document=vars(laws), tidy=laws.tidy())
        return
    results = Results.open(locate(store)).warn_if_unfinished().where(where or ())
    if variables:
        rows = [(name, ", ".join(axes), results.meaning(name)) for name, axes in results.variables.items()]
        table = Table(["variable", "axes", "meaning"], rows)
        emit(output, document=[dict(zip(table.columns, row, strict=True)) for row in rows], tables=[table])
    else:
        names = with_companions(results.variables, variable or results.store.study.kind.answer)
        print_variables(results, names, output)

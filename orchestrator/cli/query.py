"""``lazychain query``."""

from typing import Annotated

import typer

from estimators.errors import InputError
from orchestrator.cli.output import FormatOption, Table, emit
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
    from orchestrator.cli.selected import open_selection
    from orchestrator.cli.tables import print_variables
    from orchestrator.selection import with_companions

    if fit and (variables or (variable or ["sample_complexity"]) != ["sample_complexity"]):
        raise InputError("--fit is about the sample complexity, so it takes no other variable.")
    kind, results = open_selection(store, where)
    if fit:
        from orchestrator.cli.fits import print_laws
        from studies.summaries.scaling import scaling_laws

        print_laws(scaling_laws(kind, results), output)
    elif variables:
        rows = [(name, ", ".join(map(str, v.dims)), v.attrs.get("long_name", "")) for name, v in results.items()]
        table = Table(["variable", "axes", "meaning"], rows)
        emit(output, document=[dict(zip(table.columns, row, strict=True)) for row in rows], tables=[table])
    else:
        print_variables(results, with_companions(results, variable or kind.answer), output)

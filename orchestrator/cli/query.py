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
    results = open_selection(store, where)
    kind = results.store.study.kind
    if fit:
        from orchestrator.cli.fits import print_laws
        from orchestrator.dataset import as_dataset
        from studies.summaries.scaling import scaling_laws

        print_laws(scaling_laws(kind, as_dataset(results)), output)
    elif variables:
        rows = [(name, ", ".join(axes), results.meaning(name)) for name, axes in results.variables.items()]
        table = Table(["variable", "axes", "meaning"], rows)
        emit(output, document=[dict(zip(table.columns, row, strict=True)) for row in rows], tables=[table])
    else:
        print_variables(results, with_companions(results.variables, variable or kind.answer), output)

"""Printing a study's variables."""

import json
import sys
from collections.abc import Sequence

from estimators.display import render
from orchestrator.cli.output import Format, note, strict, write_csv
from orchestrator.results import Results
from orchestrator.tables import readable_tables, table_notes, tidy_table


def print_variables(results: Results, names: Sequence[str], output: Format, *, most_rows: int = 2000) -> None:
    """JSON and CSV have one row for each combination of axes. For reading, variables are grouped by their axes."""
    table = tidy_table(results, names)
    if output == "csv":
        write_csv(table, sys.stdout)
    elif output == "json":
        print("[", end="")
        for index, row in enumerate(table.rows):
            record = json.dumps(strict(dict(zip(table.columns, row, strict=True))), ensure_ascii=False)
            sys.stdout.write(f",\n {record}" if index else record)
        print("]")
    else:
        print("\n\n".join(map(render, readable_tables(results, names, most_rows))), flush=True)
        for line in table_notes(results, names, most_rows):
            note(line)

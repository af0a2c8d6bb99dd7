"""Scaling laws as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from orchestrator.cli.output import Format, Table, emit, note

type Laws = Mapping[str, Sequence[Mapping[str, Any]]]

_TITLES = {
    "exponents": "Exponents of the sample complexity, with 95% intervals",
    "constant": "The constant c: the largest measured ratio to the theory's length, and where it is attained",
    "best_alpha": "The best α, in states of the original chain used",
}
_ROUNDED = ("exponent", "low", "high", "theory", "misfit", "c", "real_samples")


def print_laws(laws: Laws, output: Format) -> None:
    records = [{"result": part, **row} for part, rows in laws.items() for row in rows]
    columns = list(dict.fromkeys(key for record in records for key in record))
    tidy = Table(columns, [[record.get(key) for key in columns] for record in records])
    emit(output, document=laws, tables=law_tables(laws), tidy=tidy)
    for line in law_notes(laws):
        note(line)


def law_tables(laws: Laws) -> list[Table]:
    """For reading, with four digits. Factors that never vary are left to :func:`law_notes`."""
    tables = []
    for part, rows in laws.items():
        if shown := [row for row in rows if row["note"] != "does not vary"]:
            columns = [key for key in shown[0] if key != "note" or any(row["note"] for row in shown)]
            cells = [[float(f"{row[key]:.4g}") if key in _ROUNDED else row[key] for key in columns] for row in shown]
            tables.append(Table(columns, cells, _TITLES[part]))
    return tables


def law_notes(laws: Laws) -> list[str]:
    rows = laws["exponents"]
    still = dict.fromkeys(row["factor"] for row in rows if row["note"] == "does not vary")
    lines = []
    if still:
        lines.append(f"No exponent is known for what does not vary: {', '.join(still)}.")
    if any(row["left_out"] for part in ("exponents", "constant") for row in laws[part]):
        lines.append("left_out: points that are censored, or lack a bound. Add lengths or replicates to use them.")
    if any(row["misfit"] > 1.5 for row in rows):
        lines.append(
            "misfit: the factor by which the power law misses a point's interval. "
            "Where it is well above 1, the exponent is only an average slope over this grid."
        )
    return lines if rows or laws["constant"] else ["This study has no factor to fit."]

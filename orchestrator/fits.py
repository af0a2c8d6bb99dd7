"""Scaling laws as tables."""

from dataclasses import dataclass

from estimators.display import Printable, Table
from studies.summaries.measured import Row

_TITLES = {
    "exponents": "Exponents of the sample complexity, with 95% intervals",
    "constant": "The constant c: the largest measured ratio to the theory's length, and where it is attained",
    "best_alpha": "The best α, in states of the original chain used",
}
_ROUNDED = ("exponent", "low", "high", "theory", "misfit", "c", "real_samples")


@dataclass(frozen=True, repr=False)
class ScalingLaws(Printable):
    """A part that does not apply to the study is empty."""

    exponents: list[Row]
    constant: list[Row]
    best_alpha: list[Row]

    def tidy(self) -> Table:
        records = [{"result": part, **row} for part, rows in vars(self).items() for row in rows]
        columns = list(dict.fromkeys(key for record in records for key in record))
        return Table(columns, [[record.get(key) for key in columns] for record in records])

    def tables(self) -> list[Table]:
        """With four digits. Factors that never vary are left to the remarks."""
        tables = []
        for part, rows in vars(self).items():
            if shown := [row for row in rows if row["note"] != "does not vary"]:
                columns = [key for key in shown[0] if key != "note" or any(row["note"] for row in shown)]
                cells = [[float(f"{row[k]:.4g}") if k in _ROUNDED else row[k] for k in columns] for row in shown]
                tables.append(Table(columns, cells, _TITLES[part]))
        return tables

    def remarks(self) -> list[str]:
        if not (self.exponents or self.constant):
            return ["This study has no factor to fit."]
        lines = []
        if still := dict.fromkeys(row["factor"] for row in self.exponents if row["note"] == "does not vary"):
            lines.append(f"No exponent is known for what does not vary: {', '.join(still)}.")
        if any(row["left_out"] for row in (*self.exponents, *self.constant)):
            lines.append("left_out: points that are censored, or lack a bound. Add lengths or replicates to use them.")
        if any(row["misfit"] > 1.5 for row in self.exponents):
            lines.append(
                "misfit: the factor by which the power law misses a point's interval. "
                "Where it is well above 1, the exponent is only an average slope over this grid."
            )
        return lines

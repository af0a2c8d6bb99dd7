"""The choices that settle an ambiguous file of observations. Each field is an option of ``estimate`` and ``test``."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from estimators.errors import unknown_name

Layout = Literal["auto", "rows", "columns", "tokens", "characters"]


def _option(text: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class DataReading:
    column: str | None = _option("The column of states, by name or by number from 1; or several, as a,b or a..z.")
    id: str | None = _option("The column that tells runs apart in a long table, or `none`.")
    time: str | None = _option("The column that orders the rows, or `none` for the file's order.")
    layout: Layout = _option(
        "A run in each row, a run in each column, one run of all tokens, or a state in each character.", "auto"
    )
    header: Literal["auto", "yes", "no"] = _option("Whether the first row names the columns.", "auto")
    states: str | None = _option("Every state, seen or not, in order: a,b,c or 0..99.")
    missing: str | None = _option(
        "What marks a missing value besides an empty cell. By default NA, NaN, null, -1 and the like."
    )
    separator: str | None = _option("One character, `tab`, `space` or `none`.")
    sheet: str | None = _option("The sheet of a workbook, or the array of a .npz file.")

    def __post_init__(self) -> None:
        for name, choices in (("layout", get_args(Layout)), ("header", ("auto", "yes", "no"))):
            if getattr(self, name) not in choices:
                raise unknown_name(name, str(getattr(self, name)), choices)

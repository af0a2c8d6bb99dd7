"""The choices that settle an ambiguous file of observations. Each field is an option of ``estimate`` and ``test``."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from estimators.errors import InputError, unknown_name

Layout = Literal["auto", "rows", "columns", "tokens", "characters"]
Header = Literal["auto", "yes", "no"]
Case = Literal["ask", "merge", "keep"]
Gaps = Literal["auto", "missed", "break", "ignore", "hold"]


def _help(text: str) -> dict[str, str]:
    return {"help": text}


@dataclass(frozen=True)
class DataReading:
    column: str | None = field(
        default=None, metadata=_help("The column of states, by name or number from 1; or several, as a,b or a..z.")
    )
    id: str | None = field(default=None, metadata=_help("The column that tells runs apart in a long table, or `none`."))
    time: str | None = field(default=None, metadata=_help("The column that orders the rows, or `none`."))
    gaps: Gaps = field(
        default="auto",
        metadata=_help(
            "What a gap in the times is: missed steps, a break in the run, nothing, or a time in which the state holds."
        ),
    )
    step: str | None = field(
        default=None, metadata=_help("The time that one step takes: a number, or for dates 6h, 1d, 2w, 3mo, 1y.")
    )
    layout: Layout = field(
        default="auto",
        metadata=_help("A run in each row, in each column, one run of all tokens, or a state a character."),
    )
    header: Header = field(default="auto", metadata=_help("Whether the first row names the columns."))
    states: str | None = field(default=None, metadata=_help("Every state, seen or not, in order: a,b,c or 0..99."))
    missing: str | None = field(
        default=None, metadata=_help("Marks of a missing value besides NA, NaN and the like. By default, -1.")
    )
    case: Case = field(default="ask", metadata=_help("What to do with labels that differ only in letter case."))
    separator: str | None = field(default=None, metadata=_help("One character, `tab`, `space` or `none`."))
    sheet: str | None = field(default=None, metadata=_help("The sheet of a workbook, or the array of a .npz file."))

    def __post_init__(self) -> None:
        for name, choices in (("layout", Layout), ("header", Header), ("case", Case), ("gaps", Gaps)):
            if getattr(self, name) not in get_args(choices):
                raise unknown_name(name, str(getattr(self, name)), get_args(choices))
        if self.gaps == "hold" and self.step is None:
            raise InputError("--gaps hold needs --step, the time from one look at the state to the next.")
        if self.gaps == "ignore" and self.step is not None:
            raise InputError("--gaps ignore takes each row for one step, so it cannot be combined with --step.")

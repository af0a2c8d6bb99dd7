"""The choices that settle an ambiguous matrix. Each field is an option of every command that reads a chain."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Reading:
    normalize: bool = field(default=False, metadata={"help": "Rescale rows whose sums rounding cannot explain."})
    transpose: bool = field(default=False, metadata={"help": "The columns, not the rows, sum to 1."})
    zero_rows: Literal["refuse", "absorbing", "uniform"] = field(
        default="refuse", metadata={"help": "What a state does whose row is all zero, or absent."}
    )
    edge_list: bool = field(default=False, metadata={"help": "The file lists a graph's edges: take its random walk."})
    matrix_name: str | None = field(
        default=None, metadata={"help": "The sheet, array or JSON key that holds the matrix, if there are several."}
    )

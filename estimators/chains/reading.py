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
    directed: bool = field(default=False, metadata={"help": "An edge list's rows lead one way, from source to target."})
    weight: str | None = field(default=None, metadata={"help": "The column or attribute that holds a graph's weights."})
    unweighted: bool = field(default=False, metadata={"help": "Give every edge of a graph weight 1."})
    edge_header: bool = field(default=False, metadata={"help": "The first row of an edge list names its columns."})
    matrix_name: str | None = field(
        default=None, metadata={"help": "The sheet, array or JSON key that holds the matrix, if there are several."}
    )

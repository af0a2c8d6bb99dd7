"""The choices that settle an ambiguous matrix. Each field is an option of every command that reads a chain."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reading:
    normalize: bool = field(default=False, metadata={"help": "Rescale rows whose sums rounding cannot explain."})
    transpose: bool = field(default=False, metadata={"help": "The columns, not the rows, sum to 1."})

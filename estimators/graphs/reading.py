"""The choices that settle an ambiguous graph. Each field is an option of ``lazychain communities``."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from estimators.errors import InputError, unknown_name

WEIGHT_NAMES = ("weight", "weights", "value", "w", "count", "strength")


@dataclass(frozen=True)
class GraphReading:
    weight: str | None = field(default=None, metadata={"help": "The column or attribute that holds the weights."})
    unweighted: bool = field(default=False, metadata={"help": "Give every edge weight 1."})
    directed: bool = field(default=False, metadata={"help": "The rows of an edge list are arcs from source to target."})
    edge_header: bool = field(default=False, metadata={"help": "The first row of an edge list names its columns."})

    def __post_init__(self) -> None:
        if self.weight is not None and self.unweighted:
            raise InputError("pass --weight or --unweighted, not both.")


def choose_weight(names: Sequence[str], reading: GraphReading, graph_name: str) -> tuple[str | None, list[str]]:
    """Which of the edges' columns or attributes holds the weights, and the notes that say so."""
    by_lower_case = {str(name).strip().lower(): name for name in names}
    if reading.unweighted:
        return None, []
    if reading.weight is not None:
        if reading.weight.strip().lower() not in by_lower_case:
            raise unknown_name(f"edge attribute of {graph_name}", reading.weight, map(str, names))
        return by_lower_case[reading.weight.strip().lower()], []
    for known in WEIGHT_NAMES:
        if known in by_lower_case:
            return by_lower_case[known], [] if known == "weight" else [f'Weights are from "{by_lower_case[known]}".']
    unused = [f'"{name}"' for lower, name in by_lower_case.items() if lower not in ("", "id", "key", "label", "type")]
    return None, [f"No weights are taken from {', '.join(unused[:5])}; --weight NAME would."] if unused else []

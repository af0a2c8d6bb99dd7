"""The names of the methods and costs, which commands and studies declare without loading any kernel."""

from typing import Literal, get_args

from estimators.errors import InputError, unknown_name

Method = Literal["consensus", "poster", "spectral", "louvain", "walks", "moves"]
CostName = Literal["description", "modularity", "j"]

METHOD_HELP = (
    "consensus: coalescing walks, then local moves; poster: that of Asadi et al.; spectral: the walk's eigenvectors; "
    "louvain: networkx's; walks, moves: one stage of consensus alone."
)
COST_HELP = (
    "What is minimised. By default, description length; but modularity for poster and louvain, and on a graph that "
    "proves to be geometric."
)
MAX_GROUPS_HELP = "The most communities that spectral tries in a component. By default, as many as lower the cost."

_MAX_NODES = {"poster": 2**17, "spectral": 2**17}


def usual_cost(method: str) -> CostName:
    """A method's cost where none is given, unless the graph proves to be geometric."""
    return "modularity" if method in ("poster", "louvain") else "description"


def check_max_groups(most: int | None) -> None:
    if most is not None and most < 1:
        raise InputError(f"max_groups must be at least 1, not {most}.")


def check_method(method: str, *, name: str, nodes: int) -> None:
    """Refuse an unknown method, or a graph that is too large for it."""
    if method not in get_args(Method):
        raise unknown_name("method", method, get_args(Method))
    if nodes > _MAX_NODES.get(method, nodes):
        raise InputError(
            f"{name} has {nodes:,} nodes; the limit for {method} is {_MAX_NODES[method]:,}. Use consensus."
        )

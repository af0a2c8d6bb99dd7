"""What a function that takes a graph accepts."""

import os
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from estimators.graphs.graph import Graph

if TYPE_CHECKING:
    import networkx
    from scipy.sparse import sparray, spmatrix

type GraphLike = Graph | str | os.PathLike[str] | networkx.Graph | ArrayLike | sparray | spmatrix
"""A graph, a spec, a file, a networkx graph, or a dense or sparse matrix of weights."""

"""A finite Markov chain: a validated row-stochastic matrix with labelled states."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError, unknown_name
from estimators.numbers import check_alpha

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray

MAX_STATES = 2**22
MAX_EDGES = 2**26
MAX_DENSE_STATES = 2**13
ROW_SUM_TOLERANCE = 1e-9
_SHARED_EDGES = 2**12


@dataclass(frozen=True, eq=False, repr=False)
class Chain:
    """A finite Markov chain: a checked transition matrix with labelled states.

    Build one with :func:`as_chain` or :meth:`from_matrix`. It is held by its positive entries, its *edges*, in
    row-major order. Chains are equal, and hash alike, when their matrices are, so results can be cached by chain.

    Parameters
    ----------
    row_starts, targets, probabilities : numpy.ndarray
        The edges, in compressed sparse row form. The constructor does not check them.
    labels : tuple of str, optional
        The names of the states.
    name : str
        What messages and titles call the chain.

    Returns
    -------
    Chain
        ``matrix`` and ``sparse`` are its transition matrix, ``states`` are its labels, ``size`` is their number, and
        ``notes`` say what was repaired or assumed when it was read. ``lazy(alpha)`` is its α-lazy version.

    Examples
    --------
    >>> chain = lazychain.Chain.from_matrix([[0, 1], [0.5, 0.5]], states=["dry", "wet"], name="weather")
    >>> chain
    <Chain weather: 2 states, 3 edges>
    >>> chain.lazy(0.5).matrix
    array([[0.5 , 0.5 ],
           [0.25, 0.75]])
    """

    row_starts: IntArray
    """The edges that leave state ``i`` are ``row_starts[i]:row_starts[i + 1]``."""
    targets: IntArray
    probabilities: FloatArray
    labels: tuple[str, ...] | None = None
    """Names of the states, or ``None`` for 0, 1, 2, ..."""
    name: str = "chain"
    spec: str | None = None
    """The canonical spec of a member of a family."""
    notes: tuple[str, ...] = ()
    """What was repaired or assumed when the chain was read."""
    lag: int = 1
    """For an estimate: the number of observations that one step spans."""
    counts: IntArray | None = None
    """For an estimate or a table of counts: the transitions that it rests on, shaped ``(d, d)``."""

    @classmethod
    def from_matrix(
        cls,
        matrix: ArrayLike | sparray,
        *,
        states: Iterable[object] | None = None,
        name: str = "chain",
        notes: Iterable[str] = (),
    ) -> Chain:
        """Validate a dense or SciPy sparse matrix whose rows sum to 1 within 1e-9."""
        size, sources, targets, values = entries(matrix, name)
        labels = None if states is None else _labels(states, size, name)
        shared = len(values) == size**2 <= _SHARED_EDGES
        row_starts = _every_edge(size)[0] if shared else sources.searchsorted(np.arange(size + 1))
        sums = np.bincount(sources, values, size)
        errors = np.abs(sums - 1)
        if not (errors.max() <= ROW_SUM_TOLERANCE and values.min() > 0):
            raise _fault(name, labels or range(size), sources, targets, values, sums)
        # Rows within rounding error of 1 keep their bits, so that rebuilding a chain changes nothing.
        sums[errors <= (row_starts[1:] - row_starts[:-1]) * sys.float_info.epsilon] = 1
        return cls(row_starts, targets, values / sums[sources], labels, name, notes=tuple(notes))

    def __post_init__(self) -> None:
        for array in (self.row_starts, self.targets, self.probabilities):
            array.setflags(write=False)

    @property
    def size(self) -> int:
        """The number of states, d."""
        return len(self.row_starts) - 1

    @property
    def edges(self) -> int:
        """The number of positive entries."""
        return len(self.targets)

    @cached_property
    def states(self) -> tuple[str, ...]:
        return self.labels or tuple(map(str, range(self.size)))

    @cached_property
    def sources(self) -> IntArray:
        """The state that each edge leaves."""
        return np.repeat(np.arange(self.size), np.diff(self.row_starts))

    @cached_property
    def matrix(self) -> FloatArray:
        """The dense, read-only transition matrix."""
        matrix = self.to_dense(self.probabilities)
        matrix.setflags(write=False)
        return matrix

    @cached_property
    def sparse(self) -> csr_array:
        from scipy.sparse import csr_array

        arrays = (self.probabilities, self.targets, self.row_starts)
        return csr_array(arrays, shape=(self.size, self.size), copy=True)

    @cached_property
    def digest(self) -> str:
        """A hash of the matrix."""
        digest = hashlib.sha256()
        for array in (self.row_starts, self.targets, self.probabilities):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]

    @property
    def identity(self) -> str:
        """What keys the chain's random streams: its canonical spec, or else the hash of its matrix."""
        return self.spec or f"sha256:{self.digest}"

    def index(self, state: object) -> int:
        """The position of the state with this label."""
        try:
            return self.states.index(str(state))
        except ValueError:
            raise unknown_name(f"state of {self.name}", str(state), self.states) from None

    def to_dense(self, by_edge: np.ndarray) -> np.ndarray:
        """Spread values shaped ``(..., edges)`` over matrices shaped ``(..., d, d)``."""
        shape = (*by_edge.shape[:-1], self.size, self.size)
        if self.edges == self.size**2:
            return by_edge.reshape(shape)
        if self.size > MAX_DENSE_STATES:
            raise InputError(
                f"{self.name} has {self.size:,} states, and this needs a dense matrix, "
                f"which is limited to {MAX_DENSE_STATES:,}."
            )
        dense = np.zeros(shape, by_edge.dtype)
        dense[..., self.sources, self.targets] = by_edge
        return dense

    def lazy(self, alpha: float) -> Chain:
        """The α-lazy version, ``αI + (1 - α)M``."""
        alpha = check_alpha(alpha)
        if alpha == 0:
            return self
        size, diagonal = self.size, np.arange(self.size)
        positions = self.sources * size + self.targets
        loops = diagonal * (size + 1)
        absent = loops[~np.isin(loops, positions[self.sources == self.targets])]
        before = np.searchsorted(positions, absent)
        sources, targets = np.divmod(np.insert(positions, before, absent), size)
        values = np.insert((1 - alpha) * self.probabilities, before, 0.0)
        values[sources == targets] += alpha
        row_starts = np.searchsorted(sources, np.arange(size + 1))
        return Chain(row_starts, targets, values, self.labels, f"{self.name} (alpha={alpha:g})", lag=self.lag)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chain) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Chain {self.name}: {self.size:,} states, {self.edges:,} edges>"


def check_size(name: str, *, states: float, edges: float = 0) -> None:
    """Refuse a chain past the limits of size, before it is built."""
    if states > MAX_STATES:
        raise InputError(f"{name} has {states:.4g} states; the limit is {MAX_STATES:,}.")
    if edges > MAX_EDGES:
        raise InputError(f"{name} has {edges:.4g} positive entries; the limit is {MAX_EDGES:,}.")


def entries(matrix: Any, name: str) -> tuple[int, IntArray, IntArray, FloatArray]:
    """The size of a square matrix, and the rows, columns and values of its non-zero entries."""
    sparse = hasattr(matrix, "tocsr")
    if not sparse:
        try:
            matrix = np.asarray(matrix, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not a matrix of numbers: {error}") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.shape[0] == 0:
        raise InputError(f"{name} must be a square matrix, but has shape {matrix.shape}.")
    edges = matrix.nnz if sparse else int(np.count_nonzero(matrix))
    check_size(name, states=matrix.shape[0], edges=edges)
    if sparse:
        rows = matrix.astype(float).tocsr()
        rows.sum_duplicates()
        rows.eliminate_zeros()
        listed = rows.tocoo()
        return matrix.shape[0], listed.row.astype(np.int64), listed.col.astype(np.int64), listed.data
    if edges == matrix.size <= _SHARED_EDGES:
        return len(matrix), *_every_edge(len(matrix))[1:], matrix.flatten()
    positions = matrix.ravel().nonzero()[0]
    sources, targets = np.divmod(positions, len(matrix))
    return len(matrix), sources, targets, matrix.ravel()[positions]


@lru_cache(maxsize=16)
def _every_edge(size: int) -> tuple[IntArray, IntArray, IntArray]:
    """Row starts, sources and targets. Small, full chains come by the thousand, and all share these."""
    arrays = np.arange(size + 1) * size, *np.divmod(np.arange(size**2), size)
    for array in arrays:
        array.setflags(write=False)
    return arrays


def _fault(
    name: str, states: Sequence[object], sources: IntArray, targets: IntArray, values: FloatArray, sums: np.ndarray
) -> InputError:
    for edge in np.flatnonzero(~(np.isfinite(values) & (values > 0))):
        row, column = states[sources[edge]], states[targets[edge]]
        fault = "negative" if values[edge] < 0 else "not a finite number"
        return InputError(f'{name}: row "{row}", column "{column}" is {fault} ({values[edge]:g}).')
    state = int(np.argmax(np.abs(sums - 1) > ROW_SUM_TOLERANCE))
    return InputError(f'{name}: row "{states[state]}" sums to {sums[state]:.12g}, not 1.')


def _labels(states: Iterable[object], size: int, name: str) -> tuple[str, ...]:
    labels = tuple(map(str, states))
    if len(labels) != size:
        raise InputError(f"{name} has {size} states but {len(labels)} labels.")
    if len(set(labels)) < size:
        raise InputError(f'{name}: two states are labelled "{Counter(labels).most_common(1)[0][0]}".')
    return labels

"""A source of finite memory, and its true aggregated model at any depth."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array

from estimators import exact
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import ROW_SUM_TOLERANCE, Chain
from estimators.errors import InputError
from estimators.exact.support import components
from estimators.memory.codes import check_depth, context_labels
from estimators.memory.decay import Decay

MAX_CONTEXTS = 2**16
MAX_WORDS = 2**22


class AggregatedModel(NamedTuple):
    """The order-k chain that has the source's law on words of k + 1 symbols."""

    contexts: IntArray
    stationary: FloatArray
    """μ(w)."""
    transitions: FloatArray
    """``μ(wa) / μ(w)``, shaped ``(contexts, symbols)``; NaN where μ(w) = 0."""


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """The law of the next symbol after each context. Sources are equal, and hash alike, when their tables are."""

    table: FloatArray
    """Shaped ``(|A|^memory, |A|)``, by the code of the context."""
    name: str = "source"
    spec: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def from_table(cls, table: ArrayLike, *, name: str = "source") -> Source:
        """Validate a row of probabilities for each context of some length, in the order of their codes."""
        try:
            rows = np.array(table, float)
        except TypeError, ValueError:
            raise InputError(f"{name} is not a table of probabilities.") from None
        if rows.ndim != 2 or rows.shape[1] < 2 or len(rows) == 0:
            raise InputError(f"{name} needs a row for each context and at least two columns, not shape {rows.shape}.")
        source = cls(rows if len(rows) > 1 else np.tile(rows, (rows.shape[1], 1)), name)
        if len(source.table) != source.symbols**source.memory:
            raise InputError(f"{name} has {len(rows)} rows, which is not a power of its {source.symbols} columns.")
        check_memory(source.symbols, source.memory)
        _check_rows(source.table, name, lambda row: source.labels(np.array([row]), source.memory)[0])
        return source

    @classmethod
    def from_tree(
        cls, leaves: Mapping[str, Sequence[float]], *, alphabet: Sequence[str] | None = None, name: str = "source"
    ) -> Source:
        """A context tree, such as ``{"1": [0.7, 0.3], "10": [0.2, 0.8], "00": [0.9, 0.1]}``.

        Contexts are written oldest symbol first, and every past must end in exactly one. Symbols are the digits
        unless ``alphabet`` names them; spaces must part those of several characters.
        """
        if len({len(law) for law in leaves.values()}) != 1:
            raise InputError(f"{name}: every context needs one probability for each symbol.")
        laws = np.array(list(leaves.values()), float)
        labels = list(map(str, range(laws.shape[1]))) if alphabet is None else list(alphabet)
        _check_rows(laws, name, list(leaves).__getitem__)
        spelt = [_spell(context, labels, name) for context in leaves]
        symbols, memory = len(labels), max(1, *map(len, spelt))
        owners = np.full(check_memory(symbols, memory), -1)
        for leaf, digits in enumerate(spelt):
            code = sum(digit * symbols**age for age, digit in enumerate(reversed(digits)))
            pasts = owners[code :: symbols ** len(digits)]
            if pasts.max() >= 0:
                both = f'"{list(leaves)[pasts.max()]}" and "{list(leaves)[leaf]}"'
                raise InputError(f"{name}: a past can end in both {both}. Write contexts oldest symbol first.")
            pasts[:] = leaf
        if owners.min() < 0:
            past = context_labels(np.flatnonzero(owners < 0)[:1], labels, memory)[0]
            raise InputError(f'{name}: no context fits a past that ends in "{past}" (oldest symbol first).')
        return cls.from_table(laws[owners], name=name)

    @property
    def symbols(self) -> int:
        return self.table.shape[1]

    @cached_property
    def memory(self) -> int:
        """How many past symbols the table looks at; at least 1."""
        return round(np.log(len(self.table)) / np.log(self.symbols))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.symbols}:".encode() + self.table.tobytes()).hexdigest()[:32]

    @property
    def identity(self) -> str:
        """What keys the source's random streams."""
        return self.spec or f"sha256:{self.digest}"

    @cached_property
    def decay(self) -> Decay:
        """The least d that holds for any two pasts; infinite where one rules out a symbol that the other allows."""
        head = []
        for shared in range(self.memory):
            pasts = self.table.reshape(-1, self.symbols**shared, self.symbols)
            most, least = pasts.max(axis=0), pasts.min(axis=0)
            with np.errstate(divide="ignore"):
                head.append(float(np.max(most[most > 0] / least[most > 0]) - 1))
        return Decay(tuple(head))

    def labels(self, contexts: IntArray, depth: int) -> list[str]:
        return context_labels(contexts, [str(symbol) for symbol in range(self.symbols)], depth)

    def contexts(self, depth: int = 0) -> IntArray:
        """The codes of the contexts that recur, at ``depth`` or at the memory if that is longer."""
        return _context_chain(self, max(depth, self.memory))[0]

    def chain(self, depth: int = 0) -> Chain:
        """The first-order chain on :meth:`contexts`, which the samplers and exact quantities take."""
        return _context_chain(self, max(depth, self.memory))[1]

    def aggregated(self, depth: int, contexts: IntArray | None = None) -> AggregatedModel:
        """The aggregated model at ``depth``: on the given contexts, or on all of them."""
        symbols, size = self.symbols, len(self.table)
        check_depth(symbols, depth)
        contexts = np.arange(check_memory(symbols, depth)) if contexts is None else contexts
        law = np.zeros(size)
        law[self.contexts()] = exact.stationary_law(self.chain())
        if depth < self.memory:
            words = (law[:, None] * self.table).reshape(-1, symbols**depth, symbols).sum(axis=0)[contexts]
            stationary = words.sum(axis=-1)
            with np.errstate(invalid="ignore"):
                return AggregatedModel(contexts, stationary, words / stationary[:, None])
        stationary = law[contexts // symbols ** (depth - self.memory)]
        for later in range(depth - self.memory - 1, -1, -1):
            stationary *= self.table.ravel()[contexts // symbols**later % (size * symbols)]
        transitions = np.where(stationary[:, None] > 0, self.table[contexts % size], np.nan)
        return AggregatedModel(contexts, stationary, transitions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Source {self.name}: {self.symbols} symbols, memory {self.memory}>"


def check_memory(symbols: int, memory: int) -> int:
    """The number of contexts, unless a table of them all would be too large."""
    if symbols < 2 or memory < 0:
        raise InputError(f"a source needs 2 or more symbols and a memory of 0 or more, not {symbols} and {memory}.")
    if memory > 62 or symbols**memory > MAX_CONTEXTS or symbols ** (max(memory, 1) + 1) > MAX_WORDS:
        raise InputError(
            f"{symbols:,} symbols at depth {memory:,} are too many: a table is limited to {MAX_CONTEXTS:,} "
            f"contexts and {MAX_WORDS:,} entries."
        )
    return symbols**memory


def _check_rows(rows: FloatArray, name: str, label: Callable[[int], str]) -> None:
    for row in np.flatnonzero(~(rows.min(axis=1) >= 0))[:1]:
        raise InputError(f'{name}: context "{label(row)}" has a probability that is negative or not a number.')
    for row in np.flatnonzero(np.abs(rows.sum(axis=1) - 1) > ROW_SUM_TOLERANCE)[:1]:
        raise InputError(f'{name}: the probabilities after "{label(row)}" sum to {rows[row].sum():.12g}, not 1.')


def _spell(context: str, labels: list[str], name: str) -> list[int]:
    parts = context.split() if max(map(len, labels)) > 1 else list("".join(context.split()))
    for part in parts:
        if part not in labels:
            raise InputError(f'{name}: context "{context}" has "{part}", which is not among {", ".join(labels)}.')
    return [labels.index(part) for part in parts]


@lru_cache(maxsize=16)
def _context_chain(source: Source, depth: int) -> tuple[IntArray, Chain]:
    size = check_memory(source.symbols, depth)
    weights = np.tile(source.table, (size // len(source.table), 1)).ravel()
    words = np.flatnonzero(weights)
    before, after = words // source.symbols, words % size
    matrix = coo_array((weights[words], (before, after)), shape=(size, size)).tocsr()
    found = components(size, before, after)
    closed = np.flatnonzero(found.closed)
    if len(closed) > 1:
        first, second = source.labels(found.firsts[closed[:2]], depth)
        raise InputError(f'{source.name} is not ergodic: contexts "{first}" and "{second}" never lead to each other.')
    contexts = np.flatnonzero(found.membership == closed[0])
    states = source.labels(contexts, depth)
    return contexts, Chain.from_matrix(matrix[contexts][:, contexts], states=states, name=source.name)

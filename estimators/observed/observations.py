"""Observed runs of labelled states, with their transition counts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.files.cells import quoted
from estimators.keywords import with_keywords
from estimators.numbers import parse_whole
from estimators.observed.alphabet import Alphabet, Codes, minus_one_is_ambiguous
from estimators.observed.counting import count_pairs
from estimators.observed.options import DataReading
from estimators.observed.sources import DataLike, Source, open_sources
from estimators.observed.timeline import GapPairs, Timeline

MAX_LAG = 10**8


class Observations:
    """Runs of states. Missing values, gaps in time and the ends of files split runs, and no transition spans two.

    Build one with :func:`read_observations`. Only the counts are kept of a .npy file, which is read again as needed.
    """

    def __init__(self, name: str, sources: Sequence[Source], alphabet: Alphabet, notes: Iterable[str] = ()):
        self.name, self._sources, self._alphabet = name, sources, alphabet
        self.pairs = self._count(sources, lag=1)
        """How often each code follows each, where code 0 is a break."""
        occurs = self.pairs.sum(axis=0)
        self.labels_seen = [label for label, code in alphabet.codes.items() if code < len(occurs) and occurs[code]]
        self.states = tuple(alphabet.states(self.labels_seen, name))
        self.notes = tuple(notes)
        """What was assumed in reading."""
        self._codes = np.array([alphabet.codes[label] for label in self.labels_seen], np.int64)
        position = {label: k for k, label in enumerate(self.states)}
        self._positions = np.array([position[label] for label in self.labels_seen], np.int64)

    def chunks(self) -> Iterator[Codes]:
        """All observations as codes, with a break after each run."""
        for source in self._sources:
            yield from source.chunks()

    @cached_property
    def counts(self) -> IntArray:
        """The transition counts, shaped ``(d, d)`` in the order of ``states``."""
        return self._by_state(self.pairs)

    @cached_property
    def visits(self) -> IntArray:
        """How often each state occurs."""
        return np.bincount(self._positions, self.pairs.sum(axis=0)[self._codes], len(self.states)).astype(np.int64)

    @property
    def length(self) -> int:
        """The number of observations that are not missing."""
        return int(self.pairs[:, 1:].sum())

    @property
    def run_count(self) -> int:
        return int(self.pairs[0, 1:].sum())

    def skipped(self, lag: int) -> Observations:
        """The first state of each run, and every ``lag``-th after it."""
        lag = check_lag(lag)
        if lag == 1:
            return self
        return Observations(self.name, [source.skipped(lag) for source in self._sources], self._alphabet, self.notes)

    def positions_in(self, states: Sequence[str]) -> IntArray:
        """Where each of our states stands among more of them."""
        position = {label: k for k, label in enumerate(states)}
        return np.array([position[label] for label in self.states], np.int64)

    def counts_over(self, states: Sequence[str]) -> IntArray:
        """The transition counts in the order of ``states``, which must include ours."""
        counts, positions = np.zeros((len(states),) * 2, np.int64), self.positions_in(states)
        counts[np.ix_(positions, positions)] = self.counts
        return counts

    def sliding_counts(self, lag: int) -> IntArray:
        """The counts of all pairs ``lag`` apart within a run. They overlap, so they are not a chain's counts."""
        lag = check_lag(lag)
        whole = [source for source in self._sources if source.timeline is None]
        timed = [Source.of_timeline(self.name, timeline.sliding(lag)) for timeline in self._timelines()]
        return self._by_state(self._count(whole, lag)) + self._by_state(self._count(timed, 1))

    def pairs_across_gaps(self, lag: int = 1) -> GapPairs:
        """The successive observations with missed steps between them. With ``lag``, those that sliding counts miss."""
        pairs = [(timeline if lag == 1 else timeline.sliding(lag)).across_gaps() for timeline in self._timelines()]
        for found in pairs:
            found[1:] = self._lookup[found[1:]]
        return GapPairs.tally(pairs, len(self.states))

    def run_starts(self) -> tuple[IntArray, IntArray]:
        """The position in ``states`` of each run's first state, and each run's length."""
        firsts, _, lengths = self.run_spans()
        return firsts, lengths

    def run_spans(self) -> tuple[IntArray, IntArray, IntArray]:
        """As :meth:`run_starts`, with each run's offset in the stream of chunks between the two."""
        firsts, starts, ends, previous, offset = [], [], [], False, 0
        for codes in filter(len, self.chunks()):
            present = codes > 0
            if not (previous and present.all()):
                turns = np.flatnonzero(np.diff(present, prepend=previous))
                firsts.append(codes[turns[int(previous) :: 2]])
                starts.append(offset + turns[int(previous) :: 2])
                ends.append(offset + turns[int(not previous) :: 2])
            previous, offset = bool(present[-1]), offset + len(codes)
        offsets = np.concatenate(starts)
        return self._lookup[np.concatenate(firsts)].astype(np.int64), offsets, np.concatenate(ends) - offsets

    def positions(self) -> Iterator[np.ndarray]:
        """All observations, chunk after chunk, as positions in ``states``, with -1 at each break."""
        in_order = np.array_equal(self._codes - 1, self._positions)
        for codes in self.chunks():
            yield codes.view(np.int16) - 1 if in_order else self._lookup.take(codes)

    @cached_property
    def _lookup(self) -> np.ndarray:
        lookup = np.full(len(self.pairs), -1, np.int16)
        lookup[self._codes] = self._positions
        return lookup

    def _timelines(self) -> list[Timeline]:
        return [source.timeline for source in self._sources if source.timeline is not None]

    def _count(self, sources: Iterable[Source], lag: int) -> IntArray:
        chunks = (codes for source in sources for codes in source.chunks())
        return count_pairs(((codes, len(self._alphabet.codes) + 1) for codes in chunks), lag)

    def _by_state(self, pairs: IntArray) -> IntArray:
        counts = np.zeros((len(self.states),) * 2, np.int64)
        if len(pairs) > 1:
            counts[np.ix_(self._positions, self._positions)] = pairs[np.ix_(self._codes, self._codes)]
        return counts

    def __repr__(self) -> str:
        return f"<Observations of {len(self.states):,} states: {self.length:,} in {self.run_count:,} runs>"


def read_observations(data: DataLike | Observations, **options: object) -> Observations:
    """Read and count a path or several, a DataFrame, an array, a sequence of labels, or a list of such sequences.

    ``options`` are fields of :class:`DataReading`, such as ``column="rain"`` or ``states=["a", "b"]``.
    """
    reading = with_keywords(DataReading(), options)
    if isinstance(data, Observations):
        return data
    alphabet = Alphabet(reading)
    sources = open_sources(data, reading, alphabet)
    names = list(dict.fromkeys(source.name for source in sources))
    name = names[0] if len(names) == 1 else f"{names[0]} with {len(names) - 1:,} more"
    if reading.step is not None and (untimed := [source.name for source in sources if not source.timed]):
        raise InputError(f"--step needs times, and none were found in {untimed[0]}. Name their column with --time.")
    found = Observations(name, sources, alphabet)
    if found.length == 0:
        raise InputError(f"{name} holds no observations.")
    if alphabet.declared is None:
        if found.visits.max() == 1 or (len(found.states) > 100 and 10 * len(found.states) > 9 * found.length):
            raise InputError(
                f"{name}: hardly a value occurs twice ({quoted(found.states, 4)}), so these are not states. Choose "
                "another --column, bin measurements first, or pass --layout characters if each letter is a state."
            )
        signs = set(found.states) == {"0", "1"} and 3 * alphabet.missing["-1"] > found.length
        if signs and alphabet.markers is None:
            raise minus_one_is_ambiguous(name)
    notes = dict.fromkeys(note for source in sources for note in source.notes)
    found.notes = (*notes, *alphabet.notes(found.labels_seen))
    return found


def check_lag(lag: object) -> int:
    steps = parse_whole(lag)
    if not 1 <= steps <= MAX_LAG:
        raise InputError(f"lag must lie between 1 and {MAX_LAG:.0e}, not {steps:g}.")
    return steps

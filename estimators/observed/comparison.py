"""Observed runs against a reference chain: matching their states, and the identity test."""

# ruff: noqa: PT028, since the function `test` is not one of pytest's.

from dataclasses import asdict, dataclass, fields, replace

import numpy as np

from estimators import identity
from estimators.arrays import IntArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.chains.reading import Reading
from estimators.chains.repair import EmptyRowError
from estimators.display import Printable, Table, show
from estimators.errors import InputError, unknown_name
from estimators.files.cells import as_label, quoted
from estimators.identity import Verdict
from estimators.keywords import with_keywords
from estimators.numbers import parse_real, parse_whole
from estimators.observed.alphabet import MAX_STATES, Alphabet
from estimators.observed.observations import Observations, check_lag, read_observations
from estimators.observed.options import DataReading
from estimators.observed.sources import DataLike
from estimators.observed.two_sample import two_sample_test

_SHOWN = (
    *("reference", "transitions", "runs", "method", "statistic_name", "statistic", "simulations"),
    *("p_value", "delta", "reject", "distance", "distance_bound"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """The verdict on observed runs, with the data and the reference that it rests on."""

    verdict: Verdict
    reference: Chain
    states: tuple[str, ...]
    """The data's label for each state of the reference, then any state that only the data hold."""
    counts: IntArray
    runs: int
    delta: float
    lag: int
    reference_transitions: int | None
    """The size of the sample that the reference was estimated from. None if it was taken as exact."""
    notes: tuple[str, ...]

    @property
    def p_value(self) -> float:
        return self.verdict.p_value

    @property
    def reject(self) -> bool:
        return self.verdict.reject

    def document(self) -> dict[str, object]:
        """The result as dicts, arrays and numbers."""
        forbidden = [[self.states[i], self.states[j]] for i, j in self.verdict.forbidden]
        named = {"reference": self.reference.name, "forbidden": forbidden, "transitions": int(self.counts.sum())}
        return asdict(self.verdict) | {name: value for name, value in vars(self).items() if name != "verdict"} | named

    def facts(self) -> dict[str, object]:
        """The parts of the document that the command's table shows."""
        document, keys = self.document(), list(_SHOWN)
        if self.verdict.certified is not None:
            keys.append("certified")
        if self.reference_transitions is not None:
            keys.append("reference_transitions")
        if self.lag > 1:
            keys.append("lag")
        return {key: document[key] for key in keys}

    def tables(self) -> list[Table]:
        return [Table(("test", "value"), [(key, show(value)) for key, value in self.facts().items()])]

    def remarks(self) -> tuple[str, ...]:
        return self.notes


def test(
    data: DataLike | Observations,
    reference: ChainLike,
    *,
    delta: float | str = 0.05,
    lag: int | str | None = None,
    method: str = "monte-carlo",
    simulations: int | str | None = None,
    epsilon: float | str | None = None,
    seed: int | str = 0,
    exact: bool = False,
    **reading: object,
) -> Comparison:
    """Test whether observed trajectories follow a reference chain, as ``lazychain test`` does.

    Parameters
    ----------
    data : path, array, DataFrame or sequence
        As for :func:`estimate`. States are matched to the reference's by label, or else by their order in ``states``.
    reference : ChainLike
        A spec, a file, a matrix, or the result of :func:`estimate`. An estimate, or a table of counts, has noise of its
        own, and the test is then of two samples, which must be independent.
    delta : float
        The level: the most chance of rejecting a true reference.
    lag : int, optional
        A step of the reference spans this many observations: by default 1, or the lag that it was estimated at.
    method : {"monte-carlo", "per-row", "e-value"}
        The test. The e-value needs no simulation and holds under any stopping rule, but has less power.
    simulations : int, optional
        The number of data sets drawn from the reference. By default it is 999, or more if ``delta`` needs more.
    epsilon : float, optional
        Also try to certify that every row is within this ℓ1 distance of the reference's.
    seed : int
        Keys every random draw.
    exact : bool
        Take an estimate or a table of counts as the truth, not as a sample.
    **reading
        How to read the data, as for :func:`estimate`, and the reference, as for :func:`as_chain`.

    Returns
    -------
    Comparison
        A record with ``p_value``, ``reject`` and the whole ``verdict``. It prints as the command's table and notes,
        and its ``document()`` is the command's JSON.

    Examples
    --------
    >>> walk = lazychain.simulate("two-state:p=0.1,q=0.3", 2000, seed=1)
    >>> lazychain.test(walk, "two-state:p=0.1,q=0.3").reject
    False
    >>> lazychain.test(walk, [[0.8, 0.2], [0.3, 0.7]]).p_value
    0.001
    """
    delta, seed = parse_real(delta), parse_whole(seed)
    simulations = None if simulations is None else parse_whole(simulations)
    epsilon = None if epsilon is None else parse_real(epsilon)
    reading, reference_reading = _split_reading(reading)
    chain = _read_reference(reference, reference_reading, exact=exact)
    sample, lag = None if exact else chain.counts, chain.lag if lag is None else check_lag(lag)
    if chain.size > MAX_STATES:
        raise InputError(f"{chain.name} has {chain.size:,} states, and the test is limited to {MAX_STATES:,}.")
    if sample is not None and not sample.any():
        raise InputError(
            f"{chain.name} holds no counts of single steps that do not overlap, so its noise is unknown. Estimate it "
            "again, or pass --exact to take its matrix as the truth."
        )
    labels = tuple(map(as_label, chain.states))
    if reading.get("states") is None and chain.labels and any(map(Alphabet(DataReading()).is_missing, labels)):
        reading["states"] = labels  # A state of the reference is no missing value.
    found = read_observations(data, **reading)
    notes = [*(f"{chain.name}: {note}" for note in chain.notes), *found.notes]
    if chain.lag not in (1, lag):
        notes.append(f"A step of the reference is taken to span {lag:,} of these observations, as asked.")
    declared = reading.get("states") is not None
    states = _matched_states(found, chain, labels, declared=declared, may_grow=sample is not None, notes=notes)
    skipped = found.skipped(lag)
    counts, (firsts, lengths) = skipped.counts_over(states), skipped.run_starts()
    if not counts.any():
        raise InputError(f"{found.name} holds no transition of one step, so there is nothing to test.")
    starts = skipped.positions_in(states)[firsts]
    if sample is None:
        verdict = identity.identity_test(
            counts,
            chain,
            starts=starts,
            lengths=lengths,
            delta=delta,
            method=method,
            simulations=simulations,
            epsilon=epsilon,
            seed=seed,
        )
    else:
        padded = np.pad(sample, (0, len(states) - chain.size))
        verdict = two_sample_test(
            counts,
            padded,
            (starts, lengths),
            delta=delta,
            method=method,
            simulations=simulations,
            epsilon=epsilon,
            seed=seed,
        )
        notes.append(
            f"The reference is an estimate from {sample.sum():,} transitions, so this is a test of two samples, which "
            "must be independent. To take its matrix as the truth, pass --exact."
        )
    notes += verdict.remarks(states)
    size = None if sample is None else int(sample.sum())
    return Comparison(verdict, chain, states, counts, len(lengths), delta, lag, size, tuple(notes))


test.__test__ = False  # type: ignore[attr-defined]  # Or pytest would run it wherever it is imported.
compare_to_chain = test


def _split_reading(options: dict[str, object]) -> tuple[dict[str, object], Reading]:
    """The options for the data, and those for the reference."""
    of_data, of_reference = ([field.name for field in fields(group)] for group in (DataReading, Reading))
    for name in options:
        if name not in of_data + of_reference:
            raise unknown_name("option", name, of_data + of_reference)
    return (
        {name: value for name, value in options.items() if name in of_data},
        with_keywords(Reading(), {name: value for name, value in options.items() if name in of_reference}),
    )


def _read_reference(source: ChainLike, reading: Reading, *, exact: bool) -> Chain:
    """A test of two samples reads only the counts, so there a row without any needs no rule."""
    try:
        return as_chain(source, reading)
    except EmptyRowError:
        chain = as_chain(source, replace(reading, zero_rows="absorbing"))
        if exact or chain.counts is None:
            raise
        return replace(chain, notes=chain.notes[:-1])  # The last tells of the rows that were filled.


def _matched_states(
    found: Observations, chain: Chain, labels: tuple[str, ...], *, declared: bool, may_grow: bool, notes: list[str]
) -> tuple[str, ...]:
    """With ``may_grow`` the reference is a sample, which may have missed some of the data's states."""
    known, whole = set(labels), len(found.states) == chain.size
    numbered = labels == tuple(map(str, range(chain.size)))
    if declared and whole and (chain.labels is None or not known.issuperset(found.states)):
        if found.states != labels:
            notes.append("Matched the states to the reference's by their order in --states.")
        return found.states
    if known.issuperset(found.states):
        if chain.labels is None and not declared and "0" not in found.states:
            notes.append(
                f"The reference's states are numbered from 0. If yours are from 1, pass --states 1..{chain.size}."
            )
        return labels
    strangers = [state for state in found.states if state not in known]
    if may_grow and chain.labels is not None and len(strangers) < len(found.states):
        notes.append(f"The data hold {quoted(strangers)}, which the reference's sample never reached.")
        return (*labels, *strangers)
    from_one = tuple(str(k + 1) for k in range(chain.size))
    if numbered and found.states == from_one:
        notes.append(f"Matched the states 1 to {chain.size} to the reference's 0 to {chain.size - 1}.")
        return from_one
    raise InputError(
        f"{found.name} holds {quoted(strangers)}, but the states of {chain.name} are {quoted(labels)}. If the names "
        "differ, list yours in the reference's order with --states; if one marks a missing value, name it in --missing."
    )

"""Observed runs against a reference chain: matching their states, and the identity test."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from estimators import identity
from estimators.arrays import IntArray
from estimators.chains.chain import Chain
from estimators.chains.load import as_chain
from estimators.chains.reading import Reading
from estimators.chains.repair import EmptyRowError
from estimators.errors import InputError
from estimators.files.cells import as_label, quoted
from estimators.identity import Verdict
from estimators.numbers import parse_real, parse_whole
from estimators.observed.alphabet import MAX_STATES, Alphabet
from estimators.observed.observations import Observations, check_lag, read_observations
from estimators.observed.options import DataReading
from estimators.observed.two_sample import two_sample_test


@dataclass(frozen=True, eq=False)
class Comparison:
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

    def document(self) -> dict[str, Any]:
        """The result as dicts, arrays and numbers."""
        forbidden = [[self.states[i], self.states[j]] for i, j in self.verdict.forbidden]
        own = {"reference": self.reference.name, "forbidden": forbidden, "transitions": int(self.counts.sum())}
        return asdict(self.verdict) | {name: value for name, value in vars(self).items() if name != "verdict"} | own


def compare_to_chain(
    data: Any,
    reference: Any,
    *,
    delta: float | str = 0.05,
    lag: int | str | None = None,
    method: str = "monte-carlo",
    simulations: int | str | None = None,
    epsilon: float | str | None = None,
    seed: int | str = 0,
    exact: bool = False,
    reference_reading: Reading | None = None,
    **reading: Any,
) -> Comparison:
    """Test, at level δ, whether anything that :func:`read_observations` takes follows ``reference``.

    A reference that is an estimate, or a table of counts, has noise of its own. The test is then of two samples, unless
    ``exact``. States are matched by label, or else by their order in ``states``. A step of the reference spans ``lag``
    observations: by default 1, or the lag that it was estimated at.
    """
    chain = _read_reference(reference, reference_reading or Reading(), exact=exact)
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
    starts, delta = skipped.positions_in(states)[firsts], parse_real(delta)
    options: dict[str, Any] = {
        "delta": delta,
        "method": method,
        "simulations": None if simulations is None else parse_whole(simulations),
        "epsilon": None if epsilon is None else parse_real(epsilon),
        "seed": parse_whole(seed),
    }
    if sample is None:
        verdict = identity.identity_test(counts, chain, starts=starts, lengths=lengths, **options)
    else:
        verdict = two_sample_test(counts, np.pad(sample, (0, len(states) - chain.size)), (starts, lengths), **options)
        notes.append(
            f"The reference is an estimate from {sample.sum():,} transitions, so this is a test of two samples, which "
            "must be independent. To take its matrix as the truth, pass --exact."
        )
    if verdict.forbidden:
        moves = quoted(f"{states[i]} → {states[j]}" for i, j in verdict.forbidden)
        notes.append(f"The reference rules out {moves}, which the data hold.")
    if not verdict.reject:
        notes.append("Not rejecting does not show that the chains are close; distance_bound says how far they may be.")
    size = None if sample is None else int(sample.sum())
    return Comparison(verdict, chain, states, counts, len(lengths), delta, lag, size, tuple(notes))


def _read_reference(source: Any, reading: Reading, *, exact: bool) -> Chain:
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
        notes += ["Matched the states to the reference's by their order in --states."] * (found.states != labels)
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

"""Observed runs against a reference chain: matching their states, and the identity test."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from estimators import identity
from estimators.arrays import IntArray
from estimators.chains.chain import Chain
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.files.cells import as_label, quoted
from estimators.observed.alphabet import MAX_STATES, Alphabet
from estimators.observed.observations import Observations, check_lag, read_observations
from estimators.observed.options import DataReading

if TYPE_CHECKING:
    from estimators.identity.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Comparison:
    verdict: Verdict
    reference: Chain
    states: tuple[str, ...]
    """The data's label for each state of the reference."""
    counts: IntArray
    runs: int
    delta: float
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
    delta: float = 0.05,
    lag: int = 1,
    method: str = "monte-carlo",
    simulations: int | None = None,
    epsilon: float | None = None,
    seed: int = 0,
    **reading: Any,
) -> Comparison:
    """Test, at level δ, whether anything that :func:`read_observations` takes follows ``reference``.

    States are matched by label, or else by their order in ``states``. With ``lag``, a step of the reference
    spans that many observations.
    """
    chain, lag = as_chain(reference), check_lag(lag)
    if chain.size > MAX_STATES:
        raise InputError(f"{chain.name} has {chain.size:,} states, and the test is limited to {MAX_STATES:,}.")
    labels = tuple(map(as_label, chain.states))
    if reading.get("states") is None and chain.labels and any(map(Alphabet(DataReading()).is_missing, labels)):
        reading["states"] = labels  # A state of the reference is no missing value.
    found = read_observations(data, **reading)
    notes = [*(f"{chain.name}: {note}" for note in chain.notes), *found.notes]
    states = _matched_states(found, chain, labels, declared=reading.get("states") is not None, notes=notes)
    skipped = found.skipped(lag)
    counts, (firsts, lengths) = skipped.counts_over(states), skipped.run_starts()
    starts = skipped.positions_in(states)[firsts]
    options: dict[str, Any] = {"method": method, "simulations": simulations, "epsilon": epsilon, "seed": seed}
    verdict = identity.identity_test(counts, chain, starts=starts, lengths=lengths, delta=delta, **options)
    if verdict.forbidden:
        moves = quoted(f"{states[i]} → {states[j]}" for i, j in verdict.forbidden)
        notes.append(f"The reference rules out {moves}, which the data hold.")
    if not verdict.reject:
        notes.append("Not rejecting does not show that the chains are close; distance_bound says how far they may be.")
    return Comparison(verdict, chain, states, counts, len(lengths), delta, tuple(notes))


def _matched_states(
    found: Observations, chain: Chain, labels: tuple[str, ...], *, declared: bool, notes: list[str]
) -> tuple[str, ...]:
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
    from_one = tuple(str(k + 1) for k in range(chain.size))
    if numbered and found.states == from_one:
        notes.append(f"Matched the states 1 to {chain.size} to the reference's 0 to {chain.size - 1}.")
        return from_one
    strangers = quoted(state for state in found.states if state not in known)
    raise InputError(
        f"{found.name} holds {strangers}, but the states of {chain.name} are {quoted(labels)}. If the names differ, "
        "list yours in the reference's order with --states; if one marks a missing value, name it in --missing."
    )

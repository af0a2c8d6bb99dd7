"""What the kinds that estimate one number refuse, or warn of, before a run."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from estimators import intervals
from estimators.errors import InputError
from studies.inference import MAX_STATES
from studies.lags import MAX_TABLE_ENTRIES, Lags
from studies.simulation import check_chains

if TYPE_CHECKING:
    from estimators.chains import Chain
    from studies.study import Study

MAX_PATH_LENGTH = 10**10
_FORESIGHT = 2**30
"""The sum of d³ over the chains that are solved before a run."""


def check_inference(study: Study, quantity: str) -> None:
    """Every check, for a kind whose chains are all finite."""
    check_chains(study)
    tables = check_lengths_and_draws(study, quantity)
    if quantity != "pi_min" or list(study.axes["estimator"]) != ["frequency"]:
        for chain in study.objects("chain"):
            check_states(chain, tables)
    check_posterior_states(study)
    warn_of_short_lags(study, quantity)


def check_states(chain: Chain, tables: int) -> None:
    if chain.size > MAX_STATES:
        raise InputError(f"{chain.name} has {chain.size:,} states; these estimators take at most {MAX_STATES:,}.")
    if tables * chain.size**2 > MAX_TABLE_ENTRIES:
        raise InputError(f"{chain.name} is too large for {tables:,} tables of skipped counts. Lower max_lag.")


def check_posterior_states(study: Study) -> None:
    if "posterior" not in study.axes["interval"]:
        return
    limit = study.methods("interval")["posterior"].max_states
    for chain in study.objects("chain"):
        if chain.size > limit:
            raise InputError(
                f"{chain.name} has {chain.size:,} states, and the posterior interval takes at most {limit:,}. "
                "Use the anytime interval."
            )


def foreseeable(study: Study) -> Iterator[tuple[str, Chain]]:
    """The lazy chains that a check has time to solve before the run, each with its name."""
    budget = _FORESIGHT
    for chain in study.objects("chain"):
        for alpha in study.axes["alpha"]:
            if (cost := max(chain.size, 100) ** 3) <= budget:
                budget -= cost
                yield f"{chain.name} at α = {alpha:g}", chain.lazy(alpha)


def warn_of_short_lags(study: Study, quantity: str) -> None:
    skipping = [name for name, estimator in study.methods("estimator").items() if estimator.tables]
    if not skipping:
        return
    for label, lazy in foreseeable(study):
        lags = Lags.of(study, quantity, lazy)
        for name in skipping:
            needed, last = lags.needed(name), lags.of_estimator(name).max_lag
            if needed is not None and last < needed < np.inf:
                remedy = "Use plug-in." if study.options["max_lag"] is None else "Leave max_lag out, or use plug-in."
                logging.getLogger("lazychain").warning(
                    f"{label}: {name} stops at lag {last:,}, but needs lag {needed:,.0f} to converge. {remedy}"
                )


def check_lengths_and_draws(study: Study, quantity: str) -> int:
    """Refuse a length that cannot be walked, and too few draws. Return the most tables of skipped counts needed."""
    tables = Lags.of(study, quantity).tables()
    if tables and study.axes["length"][-1] > MAX_PATH_LENGTH:
        axis = study.kind.axis("estimator")
        known = axis.resolve(axis.choices, {}) | study.methods("estimator")
        quick = ", ".join(name for name, estimator in known.items() if estimator.tables is None)
        raise InputError(
            f"estimators and intervals that skip walk the whole trajectory, so its length is limited to "
            f"{MAX_PATH_LENGTH:.0e}. These take any length: {quick}."
        )
    if "posterior" in study.axes["interval"]:
        intervals.draws_for(study.axes["delta"][0], 1, study.options["draws"])
    return tables

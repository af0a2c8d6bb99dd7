"""The level of the intervals, and what each verdict on a sample complexity means but ``bracketed`` and ``found``."""

import math

TAIL = 0.025
"""Each end of an interval is wrong with at most this probability, so intervals have level 95%."""

VERDICTS = {
    "above grid": "the risk is not under δ at the longest length, so only a lower bound is known. Add longer lengths.",
    "below grid": "the risk is under δ at every length, so only an upper bound is known. Add shorter lengths.",
    "too few replicates": "even without a miss, these replicates cannot show a risk under δ. Use at least 3.7/δ.",
    "out of reach": "the risk is at least δ at the longest length searched. Try a range: auto:SHORTEST:LONGEST.",
    "below range": "the risk is under δ at the shortest length searched. Try a range: auto:SHORTEST:LONGEST.",
    "precision not reached": "the replicates ran out, as the risk stays near δ. The bounds hold. Raise --replicates.",
    "not monotone": "the risk fell under δ and rose again. This is its last crossing.",
    "unconfirmed": (
        "the risk is under δ as far as the study looked, but it may rise again within the chain's own time scales. "
        "`query STORE horizon` gives the length to reach. Extend the grid or the range to it, or resume a search of an "
        "earlier release. Where a search finds that length too costly, run a grid."
    ),
    "tie": (
        "the chain's distance equals the threshold exactly at some step, so an estimate falls on either side at any "
        "length. Move --threshold a little."
    ),
    "exact": "the simulation did not settle it, so this is the exact figure.",
    "failed cells": "cells that this search needed have failed.",
    "incomplete": "cells that this needs are not finished yet.",
    "so far": "some replicates are pending or failed. Intervals count each failed one both ways.",
}


def replicates_to_show(delta: float) -> float:
    """The fewest replicates that show a risk under δ, if none of them misses. It is about 3.7/δ."""
    return math.log(TAIL) / math.log1p(-delta) // 1 + 1

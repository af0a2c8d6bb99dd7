"""What each verdict on a sample complexity means, other than ``bracketed`` and ``found``."""

VERDICTS = {
    "above grid": "the risk is not under δ at the longest length, so only a lower bound is known. Add longer lengths.",
    "below grid": "the risk is under δ at every length, so only an upper bound is known. Add shorter lengths.",
    "too few replicates": "even without a miss, these replicates cannot show a risk under δ. Use at least 3.7/δ.",
    "out of reach": "the risk is at least δ at the longest length searched. Try a range: auto:SHORTEST:LONGEST.",
    "below range": "the risk is under δ at the shortest length searched. Try a range: auto:SHORTEST:LONGEST.",
    "precision not reached": "the replicates ran out, as the risk stays near δ. The bounds hold. Raise --replicates.",
    "not monotone": "the risk fell under δ and rose again. This is the last crossing that the search saw.",
    "failed cells": "cells that this search needed have failed.",
    "incomplete": "cells that this needs are not finished yet.",
    "so far": "some replicates are pending or failed. Intervals count each failed one both ways.",
}

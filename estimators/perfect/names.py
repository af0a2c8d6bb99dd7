"""The choices that commands and studies declare without loading any kernel."""

from typing import Literal

from estimators.errors import InputError
from estimators.numbers import MAX_LENGTH, parse_whole

Coupling = Literal["independent", "shared"]
MAX_LOOK_BACK = 2**30


def check_cap(steps: object) -> int:
    cap = parse_whole(steps)
    if not 1 <= cap <= MAX_LENGTH:
        raise InputError(f"the cap on the look-back must lie between 1 and {MAX_LENGTH:.0e}, not {cap:g}.")
    return cap

"""The error that every kind of bad input raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message says what is wrong, where, and what to do."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """Describe a misspelt name, with the nearest known one and the first few choices."""
    choices = list(known)
    nearest = difflib.get_close_matches(name, choices, n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    listed = ", ".join(choices[:40]) + (", ..." if len(choices) > 40 else "")
    return InputError(f'unknown {what} "{name}".{hint} Choose from: {listed or "(none)"}.')

"""Numbers as people type them, and the canonical forms that label cells and key random streams."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

from estimators.errors import InputError

MAX_LIST = 100_000
MAX_LENGTH = 10**15  # Counts stay exact in double precision.

_GROUPED = re.compile(r"(?:(?<![\w.])|(?<=\.\.))(?<![eE][+-])[1-9]\d{0,2}(?:,\d{3})+(?!\w)")
"""Digits that commas part as they would part thousands."""
_STRAY_GROUP = re.compile(r"(?<![\w.])(?:0|[1-9]\d*),0\d+")
_LEAST_LIKELY_SIZE = 10


def canonical(value: float) -> float:
    """Round to 15 significant digits, so that ``3 * 0.1`` and ``0.3`` are one value."""
    return float(f"{value:.15g}") + 0.0


def ungrouped(text: str) -> str:
    """Drop the commas between thousands, from text in which a comma cannot part a list."""
    return _GROUPED.sub(lambda match: match[0].replace(",", ""), text)


def parse_real(value: object) -> float:
    """Read a finite number, written as a decimal or as a fraction such as ``1/3``."""
    numerator, slash, denominator = ungrouped(str(value)).partition("/")
    try:
        number = float(numerator) / (float(denominator) if slash else 1.0)
    except ValueError, ZeroDivisionError:
        number = math.nan
    if not math.isfinite(canonical(number)):
        raise InputError(f'"{value}" is not a finite number.')
    return canonical(number)


def parse_whole(value: object) -> int:
    """Read a whole number exactly, such as ``1000``, ``1,000`` or ``1e12``."""
    try:
        number = Decimal(ungrouped(str(value)))
    except InvalidOperation:
        raise InputError(f'"{value}" is not a number.') from None
    if not number.is_finite() or number != number.to_integral_value():
        raise InputError(f'"{value}" is not a whole number.')
    if number.adjusted() > 40:
        raise InputError(f'"{value}" is too large.')
    return int(number)


def parse_span(text: str) -> range | None:
    """Read ``a..b``, the whole numbers from a to b. Return ``None`` for any other text."""
    match = re.fullmatch(r"\s*(\w+)\s*\.\.\s*(\w+)\s*", text)
    if match is None:
        return None
    first, last = map(parse_whole, match.groups())
    if not 0 <= last - first < MAX_LIST:
        raise InputError(f'"{text}" must ascend and hold at most {MAX_LIST:,} values.')
    return range(first, last + 1)


def split_list(text: str, *, sizes: bool = False) -> list[str]:
    """The items of a list of numbers. A comma before a space always parts two.

    Digits with a group such as ``000`` are one number, and ``100,500`` is two. Text that could well mean either is
    refused. Among ``sizes`` of samples, which are seldom under 10, ``2,500`` is such text.
    """
    joined = _GROUPED.sub(lambda match: _read_commas(match, sizes=sizes), text)
    if stray := _STRAY_GROUP.search(joined):
        raise InputError(
            f'"{stray[0]}" is neither a number nor a list. Write decimals with a point, and thousands as 1000 or 1,000.'
        )
    return [item.strip() for item in joined.split(",") if item.strip()]


def _read_commas(match: re.Match[str], *, sizes: bool) -> str:
    """The digits without their commas if they are one number, and as they stand if they are several."""
    groups, before = match[0].split(","), match.string[max(0, match.start() - 64) : match.start()]
    padded = [index for index, group in enumerate(groups) if group.startswith("0")]
    if padded:
        heads = [index for index in range(padded[0], padded[-1]) if index not in padded]
        if not heads:
            return "".join(groups)
        several = ["".join(groups[: heads[0]]), "".join(groups[heads[0] :])]
    elif sizes and _is_unlikely_size(int(groups[0]), before):
        several = groups
    else:
        return match[0]
    raise InputError(
        f'is "{match[0]}" one number or several? For one, write {"".join(groups)}. '
        f'For several, put a space after each comma between them: "{", ".join(several)}".'
    )


def _is_unlikely_size(size: int, before: str) -> bool:
    """Whether a list would start with a tiny size, or would fall back to a small one after this text."""
    if before.rstrip().endswith(":"):  # It is part of a range.
        return False
    previous = re.search(r"(?<![\w.])(\d{1,20})\s*,\s*$", ungrouped(before))
    if size < _LEAST_LIKELY_SIZE:
        return previous is None or int(previous[1]) > size
    return re.search(r",0\d\d\s*,\s*$", before) is not None


def join_list(items: Iterable[str]) -> str:
    """The text that :func:`split_list` parts into these items. It has spaces only where they are needed."""
    spaced = ", ".join(items)
    tight = spaced.replace(", ", ",")
    try:
        return tight if split_list(tight, sizes=True) == split_list(spaced) else spaced
    except InputError:
        return spaced


def parse_list(text: str, *, whole: bool = False, sizes: bool = False) -> list[float]:
    """Read comma-separated numbers, spans ``a..b`` and geometric ranges ``a:b:n``, in the order given."""
    values: list[float] = []
    for item in split_list(text, sizes=sizes):
        if ":" in item:
            values += _geometric(item, whole=whole)
        else:
            values += parse_span(item) or [parse_whole(item) if whole else parse_real(item)]
        if len(values) > MAX_LIST:
            raise InputError(f"a list holds at most {MAX_LIST:,} values.")
    if not values:
        raise InputError("the list is empty.")
    return values


def _geometric(item: str, *, whole: bool) -> list[float]:
    parts = item.split(":")
    if len(parts) != 3:
        raise InputError(f'"{item}" is not a range. Write first:last:count, such as 1e3:1e9:13.')
    first, last, count = parse_real(parts[0]), parse_real(parts[1]), parse_whole(parts[2])
    if min(first, last) <= 0:
        raise InputError(f'"{item}" is spaced geometrically, so both ends must be positive.')
    if not 2 <= count <= MAX_LIST:
        raise InputError(f'"{item}" must have between 2 and {MAX_LIST:,} values.')
    # Decimal arithmetic gives a point shared by two ranges the same value in both, on every machine.
    start, ratio = Decimal(repr(first)), Decimal(repr(last)) / Decimal(repr(first))
    factor = ratio ** (Decimal(1) / (count - 1))
    points = (start * factor**index for index in range(count))
    return [round(point) if whole else canonical(float(point)) for point in points]


def check_alpha(alpha: float) -> float:
    """Return a laziness in canonical form, or refuse one outside [0, 1)."""
    if not 0 <= canonical(alpha) < 1:
        raise InputError(f"alpha must lie in [0, 1), not {alpha:g}: it is the chance of staying put.")
    return canonical(alpha)


def check_fraction(name: str, value: float) -> float:
    """Return a number strictly between 0 and 1, or refuse it."""
    if not 0 < value < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value:g}.")
    return float(value)


def check_length(length: object) -> int:
    """Return a trajectory's number of states, or refuse one out of range."""
    states = parse_whole(length)
    if not 1 <= states <= MAX_LENGTH:
        raise InputError(f"length must lie between 1 and {MAX_LENGTH:.0e}, not {states:g}.")
    return states

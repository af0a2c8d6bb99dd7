"""The cells of a time column as numbers or dates."""

import re
import warnings
from contextlib import suppress
from datetime import datetime
from itertools import product

import numpy as np

from estimators.arrays import BoolArray, IntArray

_DATE_FORMS = (
    *(mark.join(order) for mark in "/.-" for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d"))),
    *(form.replace("%b", month) for form in ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y") for month in ("%b", "%B")),
)
_TIME_FORMS = ("", " %H:%M", " %H:%M:%S")
_NUMBER_OR_ISO_DATE = re.compile(r"[-+]?\d+(\.\d*)?|\d{4}-\d\d-\d\d([ T][\d:.]+)?")


def as_times(stamps: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """Numbers as floats, or dates as whole microseconds; and where there is neither."""
    if stamps.dtype.kind == "U":
        stamps = np.where(np.isin(stamps, ("", "NA")), "nan", stamps)
    if stamps.dtype.kind != "M":
        with suppress(ValueError, TypeError):
            numbers = stamps.astype(float)
            known = np.isfinite(numbers)
            dates = _compact_dates(numbers) if known.all() else None
            return numbers if dates is None else dates, ~known
    with suppress(ValueError, TypeError), warnings.catch_warnings(action="ignore"):  # Zones are converted to UTC.
        dates = (np.where(stamps == "nan", "NaT", stamps) if stamps.dtype.kind == "U" else stamps).astype(
            "datetime64[us]"
        )
        return dates.view(np.int64), np.isnat(dates)
    return _written_dates(stamps.astype(str))


def stray_stamp(stamps: np.ndarray) -> str | None:
    """A cell that is no time, in a column whose cells are mostly numbers or dates like 2024-12-31."""
    texts, counts = np.unique(stamps.astype(str), return_counts=True)
    plain = np.array([_NUMBER_OR_ISO_DATE.fullmatch(text) is not None for text in texts], bool)
    strays = texts[~plain & ~np.isin(texts, ("", "NA", "nan", "None"))]
    return str(strays[0]) if len(strays) and 2 * counts[plain].sum() > len(stamps) else None


def _written_dates(stamps: np.ndarray) -> tuple[IntArray | None, BoolArray]:
    """Dates such as 31/12/2024, if every form that fits them all gives the same dates. 01/02/2024 alone fits two."""
    absent = np.isin(stamps, ("nan", "None"))
    texts, positions = np.unique(stamps[~absent], return_inverse=True)
    readings = set()
    for date, time in product(_DATE_FORMS, _TIME_FORMS):
        with suppress(ValueError):
            readings.add(tuple(datetime.strptime(text, date + time) for text in texts))
    if len(readings) != 1:
        return None, absent
    times = np.zeros(len(stamps), np.int64)
    times[~absent] = np.array(readings.pop(), "datetime64[us]").view(np.int64)[positions]
    return times, absent


def _compact_dates(numbers: np.ndarray) -> IntArray | None:
    """Dates written like 20241231 or 202412, which as numbers would have a gap at each turn of the calendar."""
    if numbers.min() > 1800_00 and numbers.max() < 2200_00:
        numbers = 100 * numbers + 1
    if numbers.min() < 1800_00_00 or numbers.max() > 2200_00_00 or (numbers % 1).any():
        return None
    whole = numbers.astype(np.int64)
    year, month, day = whole // 10_000, whole // 100 % 100, whole % 100
    if not ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
        return None
    days = (12 * (year - 1970) + month - 1).astype("datetime64[M]").astype("datetime64[D]") + (day - 1).astype(
        "timedelta64[D]"
    )
    return days.astype("datetime64[us]").view(np.int64)

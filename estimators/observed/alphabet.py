"""Labels and their codes. Code 0 is a break: a missing value or the end of a run."""

import csv
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from estimators.errors import InputError
from estimators.files.cells import as_label, is_number, quoted
from estimators.files.columns import Coded
from estimators.numbers import parse_span
from estimators.observed.counting import recode, shift_codes
from estimators.observed.options import DataReading

MAX_STATES = 2**12
type Codes = NDArray[np.uint16]

_MISSING = re.compile(r"n/a|nan|null|(?-i:NA|NaT)|<na>|#n/a|#(div/0|value|ref|num|null)!|#name\?", re.IGNORECASE)
_PERHAPS_MISSING = re.compile(r"none|na|missing|unknown|\?|\.|-+|-?9{3,}|-99?|-?inf(inity)?", re.IGNORECASE)


class Alphabet:
    """Gives each label a code when it first appears. While it can, it gives the whole number k the code k + 1."""

    def __init__(self, reading: DataReading) -> None:
        self.declared = None if reading.states is None else parse_labels(reading.states)
        self.markers = None if reading.missing is None else set(parse_labels(reading.missing))
        """The user's marks. They add to the usual ones, except that -1 is then missing only if it is among them."""
        self._case, self._spellings = reading.case, {label.casefold(): label for label in self.declared or ()}
        self.codes: dict[str, int] = {}
        self.missing: Counter[str] = Counter()
        """How often each mark of a missing value was met."""
        self._numbered = 0
        self._declared = set(self.declared or ())
        if self.declared is not None and not 0 < len(self._declared) == len(self.declared) <= MAX_STATES:
            raise InputError(f"states must be between 1 and {MAX_STATES:,} distinct labels.")

    def is_missing(self, label: str) -> bool:
        if not label or label in (self.markers or ()):
            return True
        usual = _MISSING.fullmatch(label) is not None or (label == "-1" and self.markers is None)
        return usual and label not in self._declared

    def encode(self, coded: Coded, name: str) -> Codes:
        if len(coded.values) > 4 * MAX_STATES:
            raise _too_many(name)
        labels = list(map(as_label, coded.values))
        absent = [k for k, label in enumerate(labels) if self.is_missing(label)]
        for k in absent:
            self.missing[labels[k]] += int(np.count_nonzero(coded.codes == k))
        lookup = [0 if k in absent else self._code(label, name) for k, label in enumerate(labels)]
        codes = np.empty(len(coded.codes), np.uint16)
        recode(coded.codes, np.array([*lookup, 0], np.uint16), codes)
        return codes

    def encode_array(self, values: np.ndarray, name: str) -> Codes:
        """The codes of a flat array. Small whole numbers, the usual case, need no search."""
        plain = values.dtype.kind in "iuf" and values.dtype != np.float16 and values.dtype.isnative
        if plain and not any(map(str.isdecimal, self.markers or ())):
            codes = np.empty(len(values), np.uint16)
            view = np.ascontiguousarray(values).view()
            view.flags.writeable = False  # One compiled form serves files and arrays.
            highest, negatives, unknown, others = shift_codes(view, codes, MAX_STATES)
            if not others and (not negatives or self.is_missing("-1")) and self._number_up_to(highest):
                self.missing.update({"-1": negatives, "nan": unknown})
                return codes
        if values.dtype.kind == "O":
            return self.encode(Coded.of(map(as_label, values)), name)
        distinct = np.unique(values)
        return self.encode(Coded(np.searchsorted(distinct, values), list(distinct[: 4 * MAX_STATES + 1])), name)

    def states(self, seen: list[str], name: str) -> list[str]:
        """The states in order, given the labels that occur."""
        if self.declared is None:
            if len(seen) > MAX_STATES:
                raise _too_many(name)
            self._check_minus_one(seen, name)
            self._check_case(seen, name)
            return sorted(seen, key=natural_order)
        if strangers := [label for label in seen if label not in self._declared]:
            raise InputError(
                f"{name} holds {quoted(strangers)}, not among the states {quoted(self.declared)}. "
                "If it marks a missing value, name it in --missing."
            )
        return self.declared

    def notes(self, seen: list[str]) -> list[str]:
        notes = []
        if total := self.missing.total():
            notes.append(
                f"No transition is counted across a missing value: {total:,}, marked {quoted(+self.missing)} "
                "(see --missing)."
            )
        odd = [label for label in seen if _PERHAPS_MISSING.fullmatch(label) and label[:-1] + "8" not in seen]
        if odd and self.declared is None and self.markers is None:
            notes.append(f"Read {quoted(odd)} as a state. If it marks a missing value, name it in --missing.")
        return notes

    def _code(self, label: str, name: str) -> int:
        if self._case == "merge":
            label = self._spellings.get(label.casefold(), label.casefold())
        if label not in self.codes and len(self.codes) - self._numbered >= MAX_STATES:
            raise _too_many(name)
        return self.codes.setdefault(label, len(self.codes) + 1)

    def _number_up_to(self, highest: int) -> bool:
        if highest > self._numbered == len(self.codes):
            self.codes.update((str(code - 1), code) for code in range(self._numbered + 1, highest + 1))
            self._numbered = highest
        return highest <= self._numbered

    def _check_case(self, seen: list[str], name: str) -> None:
        """Labels of one or two letters, such as the genotypes Aa and aa, differ in case on purpose."""
        spellings = Counter(label.casefold() for label in seen if len(label) > 2)
        if self._case == "ask" and (twins := [label for label in seen if spellings[label.casefold()] > 1]):
            raise InputError(f"{name}: {quoted(twins)} differ only in case. Pass --case merge, or --case keep.")

    def _check_minus_one(self, seen: list[str], name: str) -> None:
        signed = seen == ["1"] or any(label[0] == "-" and is_number(label) for label in seen)
        if self.markers is None and self.missing["-1"] and signed:
            raise minus_one_is_ambiguous(name)


def minus_one_is_ambiguous(name: str) -> InputError:
    return InputError(
        f"{name}: -1 may be a state or a missing value. Pass --missing NA if it is a state, or else --missing=-1."
    )


def parse_labels(labels: str | Iterable[object]) -> list[str]:
    """Labels separated by commas, quoted as in CSV, where ``a..b`` stands for whole numbers."""
    if not isinstance(labels, str):
        return list(map(as_label, labels))
    items = next(csv.reader([labels.replace("\n", " ")], skipinitialspace=True), [])
    spans = [parse_span(item) if re.fullmatch(r"\d+\.\.\d+", item.strip()) else None for item in items]
    return [as_label(label) for item, span in zip(items, spans, strict=True) for label in span or [item] if label != ""]


def natural_order(label: str) -> tuple[int, float | list[int | str], str]:
    """Numbers by value, then text with its digits by value: 2 before 10, and s2 before s10."""
    if re.fullmatch(r"-?\d+(\.\d+)?(e[+-]?\d+)?", label):
        return 0, float(label), label
    parts = re.split(r"(\d{1,18})", label.casefold())
    return 1, [int(part) if k % 2 else part for k, part in enumerate(parts)], label


def _too_many(name: str) -> InputError:
    return InputError(
        f"{name} holds over {MAX_STATES:,} distinct values, the limit of states. "
        "Is this the right column? Measurements must first be binned into states."
    )

"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+|\d{1,3}(?:,\d{3})+(?:\.\d*)?)(?:[eE][+-]?\d+)?"
_NUMBER = re.compile(rf"[+−-]?{_DECIMAL}(?:\s*%|\s*/\s*{_DECIMAL})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_FLOAT_FORM = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d+(?:[eE][+-]?\d\d?)?|[eE][+-]\d\d?)")
_PLAIN_FORMS = {0xA0: " "} | {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}  # Full-width characters.
_TOTAL = re.compile(r"((row|column|col|grand)[ _.]?)?(totals?|sums?):?|all", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Whether a cell is a decimal, a fraction or a percentage."""
    return _NUMBER.fullmatch(cell) is not None


def groups_thousands(cell: str) -> bool:
    """Whether the commas of a number could mark its thousands."""
    return _THOUSANDS.fullmatch(cell) is not None


def is_total(cell: str) -> bool:
    """Whether a cell heads a table's margin."""
    return _TOTAL.fullmatch(cell) is not None


def as_label(value: object) -> str:
    """A state's name. ``3``, ``3.0`` and ``3.0e+00`` are one state, and ``None`` is the empty name."""
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else "" if value is None else str(value)
    text = unicodedata.normalize("NFC", text.strip()).translate(_PLAIN_FORMS)
    if _FLOAT_FORM.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    if text[:2] in ("'=", "'+", "'-", "'@"):  # A spreadsheet's mark for text that looks like a formula.
        return text[1:]
    return text


def quoted(labels: Iterable[object], most: int = 8) -> str:
    """The first few labels, for a message."""
    texts = [str(label) for label in labels]
    shown = ", ".join(f'"{text[:60]}"' for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")

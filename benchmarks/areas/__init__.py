"""Long runs that are asked for by name. Each module has ``figures()``, and may write in the current folder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

type Measured = tuple[float, str]
"""A number, with a few words on what lies behind it."""


@dataclass(frozen=True)
class Figure:
    name: str
    measure: Callable[[], Measured]
    target: float
    at_most: bool = False


def report(figures: Iterable[Figure]) -> bool:
    """Print a table, and say whether every target is met."""
    all_met = True
    print("| Figure | Measured | Target | Behind it |\n|---|---|---|---|")
    for figure in figures:
        value, detail = figure.measure()
        shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        met = value <= figure.target if figure.at_most else value >= figure.target
        if not met:
            shown, all_met = f"{shown}, missed", False
        print(
            f"| {figure.name} | {shown} | {'≤' if figure.at_most else '≥'} {figure.target:,g} | {detail} |", flush=True
        )
    return all_met

"""How a kind of study declares its figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str

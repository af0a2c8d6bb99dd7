"""The type of the arguments of formulas that act entry by entry."""

from typing import Any

type Numbers = Any
"""A number, a NumPy array or an xarray one. This package cannot import xarray, and NumPy has no type for all three."""
